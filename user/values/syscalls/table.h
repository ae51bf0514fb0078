/* The system calls of the CPU that bputrace runs on: their names, and the values worth showing. */
#pragma once

#include <stdbool.h>

/*
 * A signature has a letter for each argument, up to the last that is shown:
 *
 *   -  left out           i  an int              n  a long, such as a size
 *   x  a word in hex      s  a path or a name    o  a file offset
 *   f  a descriptor, and what it stands for      a  a socket address, whose length follows
 *
 * A capital letter is a set of constants; see constants.h.
 */
struct syscall {
	const char *name;
	const char *signature;
	bool returns_address;
};

/* The name is NULL if the number is not known. */
struct syscall syscall_by_number(unsigned number);
/* Whether the kernel's own probes make this call, and not the program. */
bool syscall_serves_probes(unsigned number);
