/* Finds the function at a record's address, through a session's map file and dlopen() calls. */
#pragma once

#include "user/base/containers.h"
#include "user/trace/symbols/function_table.h"

struct address_slot {
	uint64_t address;
	struct resolved_function *function; /* NULL in a free slot */
};

/* An address space between one dlopen() and the next, with a cache of the addresses seen. */
struct address_view {
	struct address_slot *slots;
	size_t mask;
	size_t used;
	struct address_space *space;
	uint64_t start_time;
	struct symbol_file *library; /* what was loaded at start_time; NULL in the first view */
	uint64_t library_base;
};

struct address_space *address_space_new(struct function_table *functions, const char *session_id,
					const char *exe_name);
void address_space_free(struct address_space *space);
void address_space_add_library(struct address_space *space, uint64_t time, uint64_t base,
			       const char *path);
/* Lowers `*until` to the time at which the view ends. */
struct address_view *address_space_view(struct address_space *space, uint64_t time,
					uint64_t *until);
/* Adds the modules of the map file to the function table. Returns that of the executable. */
struct symbol_file *address_space_load(struct address_space *space);
/* A new array of the struct symbol_file that its map file names. */
GPtrArray *address_space_modules(struct address_space *space);

/*
 * The name of the function or variable that a pointer leads to, for g_free(), or NULL. `*offset`
 * tells how far into a variable.
 */
char *address_view_name(struct address_view *view, uint64_t address, uint64_t *offset);
struct resolved_function *address_view_add(struct address_view *view, uint64_t address);

static inline struct address_slot *address_view_slot(const struct address_view *view,
						     uint64_t address)
{
	size_t index = address * HASH_MULTIPLIER >> 32;

	for (;; index++) {
		struct address_slot *slot = &view->slots[index & view->mask];

		if (slot->address == address || !slot->function)
			return slot;
	}
}

/* Never returns NULL. It runs for every call, so the hash table is inline and not a GHashTable. */
static inline struct resolved_function *address_view_function(struct address_view *view,
							      uint64_t address)
{
	struct resolved_function *function = address_view_slot(view, address)->function;

	return G_LIKELY(function) ? function : address_view_add(view, address);
}
