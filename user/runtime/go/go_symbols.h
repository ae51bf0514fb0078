/* The symbols of a stripped Go file, from the table that its runtime keeps. */
#pragma once

#include "user/binary/symtab.h"

/* Adds nothing unless the file has Go's table of functions. */
void go_symbols_add(struct symtab *symtab, const struct binary *binary);
