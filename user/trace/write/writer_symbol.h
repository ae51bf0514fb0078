/* A function or a variable as the writer stores it in the .sym and .dbg files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct writer_symbol {
	const char *name;
	uint64_t offset; /* from the module's base */
	uint64_t size;
	char type; /* T, t, w, P for a library call, or D for a variable */
	const struct writer_module *library; /* that a library call reached, or NULL */
	const char *source_file;	     /* or NULL */
	unsigned source_line;
	/* In uftrace's syntax, or NULL. They name no register: uftrace knows only its own CPU's. */
	const char *argument_spec; /* "arg1/i32,arg2/s,arg3/e:color"; an enum takes a word */
	const char *return_spec;   /* "retval/x64" */
	const char *enums; /* a line such as "enum color {RED=0,BLUE=4}" for each one used */
	bool is_pointee;   /* only a value points to it, so the symbol of a call takes its place */
};
