/* Tells the sampler's BPF which processes run Go. Their frames need no names of their own. */
#pragma once

#include "user/runtime/namer/namer_ops.h"

extern const struct frame_namer_ops go_namer;
