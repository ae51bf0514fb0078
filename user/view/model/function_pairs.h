/*
 * Finds each function of one trace in another, which may be of a different build. Addresses, lines,
 * the path of the checkout and the name of the program may all have changed.
 */
#pragma once

#include "user/trace/common/model.h"

/*
 * Takes each trace's functions, with no two of one function_identity(). Returns a new table from
 * each function that has a partner, of either trace, to that partner.
 */
GHashTable *function_pairs_new(const GPtrArray *base, const GPtrArray *other);
