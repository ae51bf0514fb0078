/* Samples in Chrome's trace event JSON: a profile for each thread, as V8 streams it. */
#pragma once

#include "user/export/sample_tracks.h"

/* Comes after the other events, if `has_events` says that there are any. */
void chrome_write_samples(const struct export_job *job, const struct sample_tracks *tracks,
			  bool has_events);
