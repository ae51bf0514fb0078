/* A line on stderr that says how far slow work has come. Only on a terminal. */
#pragma once

#include <stddef.h>

/* Cheap enough to call for every item. Work that ends within a moment shows nothing. */
void progress_show(const char *activity, size_t done, size_t total);
void progress_clear(void);
