/* Samples in Perfetto's protobuf, as its own profiler writes them, and sleeps as slices. */
#pragma once

#include "user/export/sample_tracks.h"

/* Comes after the start of the sequence of events, and after the tracks of the reader's tasks. */
void perfetto_write_samples(const struct export_job *job, const struct sample_tracks *tracks);
