/*
 * The named constants among the arguments of system calls and of the C library's functions. Their
 * values are those of the CPU that bputrace runs on, and a trace keeps them.
 */
#pragma once

struct named_constants {
	const char *name;	/* of the enum in a trace */
	const char *definition; /* "enum NAME {A=0,B=1}" */
};

/* By the capital letter that stands for them in a signature, or NULL. They are never freed. */
const struct named_constants *constants_by_letter(char letter);
/* By the name that a user gives after "e:", or NULL. */
const struct named_constants *constants_by_name(const char *name);
