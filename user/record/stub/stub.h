/*
 * The source that patches a launched program, so that its probes report to shared memory without a
 * trap. It comes before the uprobe source, which takes the probes that it leaves.
 */
#pragma once

#include "user/record/source/source.h"

extern const struct source_ops stub_source_ops;
