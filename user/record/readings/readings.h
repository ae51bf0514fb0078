/* A source without hits, which sets BPF up for the read= trigger and for --watch. */
#pragma once

#include "user/record/source/source.h"

extern const struct source_ops readings_source_ops;

/* Before the load, and after sampling has chosen its programs. */
void readings_configure(const struct plan *plan, struct tracer_bpf *bpf);
