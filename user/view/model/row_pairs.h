/* Puts the rows of two traces side by side. */
#pragma once

#include "user/view/model/function_stats.h"

/* One of the two is NULL if that trace has no such function. */
struct row_pair {
	const struct function_row *base;
	const struct function_row *other;
};

/* A new array of struct row_pair that has every row once. `other` may be NULL. */
GArray *row_pairs_new(const struct function_stats *base, const struct function_stats *other);
