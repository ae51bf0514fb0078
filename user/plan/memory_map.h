/* Which module lies where in one process, and so what an address means. */
#pragma once

#include "user/plan/module.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t bias;	       /* what to subtract to get the module's own address */
	struct module *module; /* NULL for code that no file holds */
	bool is_kernels;       /* the vDSO, or the page that signal handlers return to */
};

/* The process behind an address space. */
struct address_source {
	/* Called for an address outside all mappings; it may call memory_map_set(). */
	void (*refresh)(void *context);
	void *context;
};

struct memory_map;

/* `source` may be NULL. */
struct memory_map *memory_map_new(struct module *anonymous, const struct address_source *source);
void memory_map_free(struct memory_map *map);
DEFINE_AUTO(memory_map)

/* Replaces the executable mappings. Returns whether a module went away, so addresses may be reused.
 */
bool memory_map_set(struct memory_map *map, GArray *mappings);
GArray *memory_map_mappings(const struct memory_map *map);
/* The module at `address` and, in `*own`, its address there. NULL if no file holds it. */
struct module *memory_map_find(struct memory_map *map, uint64_t address, uint64_t *own);
/* Of the mapping that the loader made. False if the module is not loaded. */
bool memory_map_bias(const struct memory_map *map, const struct module *module, uint64_t *bias);

/*
 * What a call from `caller` reached. `named` is the function or import in the code, or NULL, and
 * `target` where the call went, or 0 if it has not been made.
 */
struct callee memory_map_callee(struct memory_map *map, struct module *caller,
				struct function *named, uint64_t target);

/* The module that the loader would bind an import to, or NULL. */
struct module *memory_map_definer(struct memory_map *map, const struct function *import);

static inline bool callee_is_runtime(struct callee callee)
{
	return callee.actual ? callee.actual->module->is_runtime : callee.shown->is_libcall;
}

/* What is known about an address that calls return to. */
struct return_site {
	struct probe *probe; /* set by the planner once it is watched */
	bool ends_signal_handler;
	bool is_anonymous;
};

/* Valid until the mappings change. */
struct return_site *memory_map_return_site(struct memory_map *map, uint64_t address);
