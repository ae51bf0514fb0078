/* The source that places the plan's probes as uprobes, counts their hits and mutes them. */
#pragma once

#include "user/record/source/source.h"

extern const struct source_ops uprobe_source_ops;
