/*
 * The calls, tail jumps and returns of one function, and the cheapest instruction to probe for
 * each.
 */
#pragma once

#include "user/plan/model/function_plan.h"

/* An instruction that the kernel will accept a probe on. */
struct probe_point {
	uint64_t address; /* 0 if there is none */
	enum probe_fit fit;
};

enum site_kind {
	SITE_CALL,
	SITE_TAIL,
	SITE_LEAVE,
};

struct site {
	uint64_t end; /* of the instruction: a call's return address */
	struct probe_point at;
	struct probe_point resume; /* of a call; none if nothing follows it */
	uint64_t target;	   /* if it is direct */
	const struct import *import;
	struct operand operand; /* gives the target at `at` */
	enum site_kind kind;
	uint16_t condition;
	bool resume_is_shared; /* other paths may lead there too */
	bool at_is_early;      /* `at` comes before the instruction, and values may yet change */
};

struct body {
	struct probe_point entry;
	GArray *sites;	    /* by address */
	GArray *references; /* uint64_t: code whose address it takes */
	bool has_unprobed_sites;
	bool may_return;
};

/* Decodes on first use. Returns NULL, and sets the skip reason, if a probe would not be safe. */
const struct body *function_body(struct function *function);
/* Saves memory; function_body() can decode it again. */
void function_forget_body(struct function *function);
void body_free(struct body *body);

/* The call that returns to `address`, or NULL. */
const struct site *body_call_before(const struct body *body, uint64_t address);
/* The instruction that starts at `address`, or the next if that is a NOP which cannot be probed. */
struct probe_point point_at(struct module *module, uint64_t address);
/* The function or import that a site names, or NULL if it is indirect. */
struct function *site_callee(struct module *module, const struct site *site);
/*
 * Whether it is a call that can return. The code after any other belongs to another path, which may
 * be hot.
 */
bool site_comes_back(struct module *module, const struct site *site);
