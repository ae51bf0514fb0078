/* The source that attaches, through libbpf, to the USDT probes that -E chose. */
#pragma once

#include "user/record/source/source.h"

extern const struct source_ops usdt_source_ops;
