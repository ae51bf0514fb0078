/* The sessions, tasks, symbols and functions of a trace, as the reader gives them to views. */
#pragma once

#include "user/filter/selector.h"

struct trace_session {
	unsigned index;
	const char *id;
	const char *exe_name;
	const char *command_line; /* NULL if it was not recorded */
	int pid;
};

struct trace_task {
	unsigned index; /* dense from 0, for a view's own arrays */
	int tid;
	int pid;
	int parent_pid; /* 0 unless a traced process forked it */
	uint64_t start_time;
	const char *name;
	const struct trace_session *session; /* at the time of the current event; never NULL */
};

/* A line of a .sym file. Its strings are as in the file: mangled, and not yet printable. */
struct trace_symbol {
	uint64_t offset;
	uint64_t size;
	const char *name;
	const char *library; /* the one that a library call reached, if that was recorded */
	char type;
};

enum function_kind {
	FUNCTION_PLAIN,
	FUNCTION_LIBCALL,
	FUNCTION_SCHEDULE,  /* linux:schedule: off the CPU from its entry to its exit */
	FUNCTION_PREEMPTED, /* linux:schedule (pre-empted) */
	FUNCTION_WAIT,	    /* bputrace:wait: the thread waited for the tracer */
	FUNCTION_SPAN,	    /* the spans of one name and title; the title is its place */
	FUNCTION_SAMPLED,   /* never from the reader: a view has found it in samples */
};

struct trace_function {
	unsigned index; /* dense from 0, for a view's own arrays */
	enum function_kind kind;
	const char *name;
	size_t name_length;
	const char *plain_name;	 /* of inlined code, whose name says more; else NULL */
	const char *module;	 /* the file's base name */
	const char *source_file; /* NULL if unknown */
	unsigned source_line;
	uint64_t size;
	uint64_t offset; /* in its module; tells apart functions of one name */
	struct rule rule;
	/* Use the functions below for these. They change when a second function has the name. */
	const struct trace_function *same_as;
	const char *place;
	const char *label;
};

/* Returns the one function that stands for all of its overloads, copies and PLT entries. */
static inline const struct trace_function *function_identity(const struct trace_function *function)
{
	return function->same_as ? function->same_as : function;
}

/* Returns what tells it from others of its name, such as "a.c:3", or NULL if there are none. */
static inline const char *function_place(const struct trace_function *function)
{
	return function_identity(function)->place;
}

/* Its name in a view that sums calls up: "worker [a.c:3]" if it has a place, else "worker". */
static inline const char *function_label(const struct trace_function *function)
{
	return function_place(function) ? function_identity(function)->label : function->name;
}

/* Whether a user who asks for `name` means this function. */
static inline bool function_answers_to(const struct trace_function *function, const char *name)
{
	if (function->kind == FUNCTION_SPAN)
		return span_answers_to(function->name, function->place, name);
	return g_str_equal(function->name, name) || g_str_equal(function_label(function), name) ||
	       !g_strcmp0(function->plain_name, name);
}

static inline bool function_is_off_cpu(const struct trace_function *function)
{
	return function->kind == FUNCTION_SCHEDULE || function->kind == FUNCTION_PREEMPTED;
}
