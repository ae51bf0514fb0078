/* Gives the functions that share a name the shortest places that tell them apart. */
#pragma once

#include "user/trace/read/reader.h"

struct labels;

struct labels *labels_new(void);
/* Ends the life of every place and label that it gave out. */
void labels_free(struct labels *labels);
/* Takes each distinct function once. It may change the place of an earlier one. */
void labels_add(struct labels *labels, struct trace_function *function, const char *module);
