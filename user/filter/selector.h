/* Matches functions against the user's patterns. */
#pragma once

#include "user/base/error.h"
#include "user/filter/condition.h"
#include "user/filter/filter_options.h"
#include "user/filter/place.h"
#include "user/filter/span_name.h"
#include "user/filter/trigger.h"

struct candidate {
	const char *symbol; /* as in the symbol table, so mangled */
	const char *module; /* the path of its file */
	bool is_import;	    /* a library call, which NAME@plt selects */
	bool only_if_named; /* only a pattern with NAME@module may select it */
	bool is_js;
};

/* A pattern as the user wrote it. */
struct pattern_status {
	char letter;
	const char *text;
	const char *name;   /* without "@..." */
	const char *module; /* NULL if it names none */
	const char *values; /* its words that ask for values, as "arg1/s,retval", or NULL */
	const char *remark; /* to append to "matches nothing"; may be empty */
	unsigned actions;
	unsigned tested_arguments; /* by its conditions: bit 0 is arg1 */
	uint64_t tested_calls;	   /* by any selector_test() so far */
	bool was_met;
	bool is_name;  /* it is taken as a name and not as an expression, so far */
	bool wants_js; /* it matches only JavaScript functions */
	bool matched;  /* by any selector_match() so far */
};

/* Which of a rule's conditions one call meets. */
struct condition_result {
	uint16_t met;	 /* as in a rule's `conditions` */
	bool is_partial; /* one is not met only because an argument is not known */
};

struct selector;
MUST_CHECK struct error *selector_new(const struct filter_options *options, struct selector **out);
/* `names` holds all printed names. A pattern may be any of them, even one with a ; or an @. */
MUST_CHECK struct error *selector_new_for_names(const struct filter_options *options,
						GHashTable *names, struct selector **out);
void selector_free(struct selector *selector);
DEFINE_AUTO(selector)

/* For --js: from now on, a pattern matches a native function only as NAME@FILE. */
void selector_prefer_js(struct selector *selector);
/* The actions of all patterns together. */
unsigned selector_actions(const struct selector *selector);
/*
 * A pattern that equals some function's name selects only the functions of that name, even if it is
 * also an expression. So call this for all the functions of a file before matching any.
 */
void selector_learn(struct selector *selector, const struct candidate *candidate);
/*
 * Adds to `rule` the actions of each pattern that matches the symbol, as it stands or demangled.
 * With plain names for patterns, most symbols are rejected without demangling them.
 */
void selector_match(struct selector *selector, const struct candidate *candidate,
		    struct rule *rule);
/*
 * selector_match() ignores the place in "NAME [PLACE]", while this checks it. `label` is what views
 * print if that is more than the name, such as a JavaScript function with its script.
 */
void selector_match_at(struct selector *selector, const struct candidate *candidate,
		       const char *label, const struct place *place, struct rule *rule);
/* The arguments that the rule's conditions test: bit 0 is arg1. */
unsigned selector_tested_arguments(const struct selector *selector, const struct rule *rule);
/* Tests a call of a function with this rule. */
struct condition_result selector_test(struct selector *selector, const struct rule *rule,
				      const struct tested_arguments *arguments);
/* The rule for a call that has `met` those conditions. */
struct rule selector_rule_for_call(const struct selector *selector, const struct rule *rule,
				   unsigned met);
/* Adds the actions of each -T that names such a span. `title` may be NULL. */
void selector_match_span(struct selector *selector, const char *name, const char *title,
			 struct rule *rule);
/* Counts each -T as matched that may name a span of this name. */
void selector_expect_span(struct selector *selector, const char *name);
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
