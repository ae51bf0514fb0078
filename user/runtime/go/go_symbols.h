/* The symbols of a stripped Go file, under the names that its symbol table had. */
#pragma once

#include "user/binary/symtab.h"

/* Adds nothing unless the file has Go's table of functions. */
void go_symbols_add(struct symtab *symtab, const struct binary *binary);
