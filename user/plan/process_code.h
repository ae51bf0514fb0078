/*
 * What the addresses of one process mean to the plan: which function a call reached or returns to.
 */
#pragma once

#include "user/plan/model/function_plan.h"

struct process_code;

/* `refresh` may be NULL. It is called for an address outside all mappings, and may set new ones. */
struct process_code *process_code_new(const struct plan *plan, void (*refresh)(void *context),
				      void *context);
void process_code_free(struct process_code *code);
DEFINE_AUTO(process_code)

/*
 * Every module in them must have a plan. Returns whether one went away, so addresses may be reused.
 */
bool process_code_set(struct process_code *code, GArray *mappings);
GArray *process_code_mappings(const struct process_code *code);

/* The module at `address` and, in `*own`, its address there. NULL if no file holds it. */
struct module *process_code_find(struct process_code *code, uint64_t address, uint64_t *own);

/*
 * What a call from `caller` reached. `named` is the function or import in the code, or NULL, and
 * `target` where the call went, or 0 if it has not been made.
 */
struct callee process_code_callee(struct process_code *code, struct module *caller,
				  struct function *named, uint64_t target);
/* The module that the loader would bind an import to, or NULL. */
struct module *process_code_definer(struct process_code *code, const struct function *import);

static inline bool callee_is_stdlib(struct callee callee)
{
	return callee.actual ? callee.actual->module->is_stdlib : callee.shown->is_libcall;
}

/* What is known about an address that calls return to. */
struct return_site {
	struct probe *probe; /* set by the planner once it is watched */
	bool ends_signal_handler;
	bool is_anonymous;
};

/* Valid until the mappings change. */
struct return_site *process_code_return_site(struct process_code *code, uint64_t address);
