/* Matches functions against the user's patterns. */
#pragma once

#include "user/base/error.h"
#include "user/filter/filter_options.h"
#include "user/filter/place.h"

enum action {
	ACTION_FILTER = 1 << 0,	 /* -F */
	ACTION_NOTRACE = 1 << 1, /* -N */
	ACTION_CALLER = 1 << 2,	 /* -C */
	ACTION_HIDE = 1 << 3,	 /* -H, or outside -L */
	ACTION_PATCH = 1 << 4,	 /* -P; the later of -P and -U holds */
	ACTION_UNPATCH = 1 << 5, /* -U */
	ACTION_DEPTH = 1 << 6,
	ACTION_TIME = 1 << 7,
	ACTION_SIZE = 1 << 8,
	ACTION_TRACE = 1 << 9,
	ACTION_TRACE_ON = 1 << 10,
	ACTION_TRACE_OFF = 1 << 11,
	ACTION_FINISH = 1 << 12,
	ACTION_BACKTRACE = 1 << 13,
	ACTION_COLOR = 1 << 14,
	ACTION_LOCATION = 1 << 15, /* only from selector_actions(): there is an -L */
	ACTION_STACK = 1 << 16,	   /* record the stack at each call */
	ACTION_SNAPSHOT = 1 << 17, /* save the flight recorder's contents when a call ends */
};

/* Everything the patterns say about one function. */
struct rule {
	unsigned actions;
	unsigned depth;
	uint64_t min_time_ns;
	uint64_t snapshot_ns; /* how long a call must last to cause a snapshot */
	uint64_t min_size;
	const char *color; /* a static escape sequence */
};

struct candidate {
	const char *symbol; /* as in the symbol table, so mangled */
	const char *module; /* the path of its file */
	bool is_import;	    /* a library call, which NAME@plt selects */
	bool only_if_named; /* only a pattern with NAME@module may select it */
};

/* A pattern as the user wrote it. */
struct pattern_status {
	char letter;
	const char *text;
	const char *name;   /* without "@..." */
	const char *module; /* NULL if it names none */
	const char *values; /* its words that ask for values, as "arg1/s,retval", or NULL */
	const char
		*remark; /* to follow "matches nothing": empty, or that it is no valid expression */
	unsigned actions;
	bool is_name; /* and not an expression, as far as is known yet */
	bool matched; /* by any selector_match() so far */
};

struct selector;
MUST_CHECK struct error *selector_new(const struct filter_options *options, struct selector **out);
/* `names` is the set of all printed names, any of which a pattern can then be, whatever it holds.
 */
MUST_CHECK struct error *selector_new_for_names(const struct filter_options *options,
						GHashTable *names, struct selector **out);
void selector_free(struct selector *selector);
DEFINE_AUTO(selector)

/* The actions of all patterns together. */
unsigned selector_actions(const struct selector *selector);
/*
 * A pattern that is some function's name selects only the functions of that name, even if it is an
 * expression too. So show the selector all the functions of a file before matching any of them.
 */
void selector_learn(struct selector *selector, const struct candidate *candidate);
/*
 * Adds to `rule` the actions of each pattern that matches the symbol, as it stands or demangled.
 * With plain names for patterns, most symbols are rejected without demangling them.
 */
void selector_match(struct selector *selector, const struct candidate *candidate,
		    struct rule *rule);
/*
 * selector_match() takes "NAME [PLACE]" for NAME, and so tells what may match. This knows the
 * place. `label` is what views print if they add to the name, as they add a JavaScript function's
 * script.
 */
void selector_match_at(struct selector *selector, const struct candidate *candidate,
		       const char *label, const struct place *place, struct rule *rule);
/* Whether a pattern has a place that only debug information gives. */
bool selector_needs_source_lines(const struct selector *selector);
/* Appends to `patterns` the struct pattern_status of each match that asks for values. */
void selector_match_values(struct selector *selector, const struct candidate *candidate,
			   GPtrArray *patterns);
/* Applies -L to a function defined in `source_file`, NULL if unknown: may add ACTION_HIDE. */
void selector_match_location(struct selector *selector, const char *source_file, struct rule *rule);
/* Whether a pattern has NAME@module for this file. */
bool selector_names_module(const struct selector *selector, const char *module);
/* The pattern at `index`, or NULL past the last. */
const struct pattern_status *selector_pattern(const struct selector *selector, size_t index);
