/* For the few functions on the path of every event that the compiler finds too large to inline. */
#pragma once

#define ALWAYS_INLINE __attribute__((always_inline)) inline
