/* The way from one address in a module to the caller's frame. */
#pragma once

#include "user/code/module.h"
#include "user/unwind/unwind_rule.h"

/* What is known about code that has no call frame information. */
enum site_shape {
	SHAPE_UNKNOWN,	 /* it is taken to keep a frame pointer */
	SHAPE_FRAMELESS, /* a PLT stub, or a function that never sets the frame pointer */
	SHAPE_OUTERMOST,
	SHAPE_CLONE, /* frameless in the thread that calls it, and outermost in the new one */
	SHAPE_SIGNAL_RETURN,
};

struct code_site {
	struct unwind_rule *rule;    /* NULL without call frame information */
	const struct symbol *symbol; /* NULL if none covers it */
	enum site_shape shape;
	enum stack_use stack_use;
	uint32_t cookie; /* 0 at first; the unwinder's user may keep the site's name here */
};

/* `address` is the module's own; for a caller, the return address less one. */
struct code_site *code_site_new(struct module *module, uint64_t address);
void code_site_free(struct code_site *site);
