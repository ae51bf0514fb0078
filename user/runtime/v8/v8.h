/* V8, the JavaScript engine of node and Chromium. */
#pragma once

#include "user/code/runtime_ops.h"

extern const struct runtime_ops runtime_v8;
