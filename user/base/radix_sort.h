/* A sort that is much faster than comparing, for the likes of node's 78,000 symbols. */
#pragma once

#include <glib.h>

/* Replaces the array, whose elements begin with a 64-bit key. Equal keys keep their order. */
void radix_sort(GArray **array);
