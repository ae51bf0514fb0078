/*
 * A traced JavaScript function has the name of its sampled frames, as in "handler /srv/app.js:42".
 * What it runs after an await or a yield is a second function, whose name ends in JS_RESUMED.
 */
#pragma once

#include "user/filter/selector.h"

/* The module that holds them in a trace. A function's offset in it is its number. */
#define JS_MODULE "/[js]"
#define JS_MODULE_SIZE (UINT64_C(1) << 31)
#define JS_RESUMED " (resumed)"

struct js_call_name {
	const char *whole;
	const char *script; /* or NULL */
	unsigned line;
};

/* The function's own name, with which the whole one starts. For g_free(). */
char *js_call_name_plain(const struct js_call_name *name);
/* As selector_learn(). */
void js_call_name_learn(const struct js_call_name *name, struct selector *selector);
/* Adds what the patterns say, -L included. A pattern for a function covers its resumed part. */
void js_call_name_match(const struct js_call_name *name, struct selector *selector,
			struct rule *rule);
