/* The named constants among the arguments of system calls, by their letters in a signature. */
#pragma once

#include <glib.h>

/* Appends a line "enum NAME {...}" for a trace, and returns NAME. */
const char *syscall_constants_describe(char letter, GString *enums);
