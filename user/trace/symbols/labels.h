/* Gives functions that share a name the shortest labels that differ, such as "worker [a.c:3]". */
#pragma once

#include "user/trace/common/model.h"

struct labels;

struct labels *labels_new(void);
/* Also frees every place and label that it gave out. */
void labels_free(struct labels *labels);
/* Takes each distinct function once. It may change the place of an earlier one. */
void labels_add(struct labels *labels, struct trace_function *function, const char *module);
