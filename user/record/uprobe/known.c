#include "user/record/uprobe/known.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/plan/ahead.h"

/* Each is a system call in every new process. */
#define MAX_PAST_WAITS 16384

struct code_address {
	struct module *module; /* NULL for no address */
	uint64_t address;
};

struct past_wait {
	struct probe *probe;
	struct code_address target;
	struct code_address return_address;
};

struct past_waits {
	GArray *all;
};

struct reused_wait {
	const struct probe *probe;
	uint64_t target;
	uint64_t return_address;
};

struct known {
	struct process *process;
	GHashTable *reaches;  /* by struct known_key, as BPF has them */
	unsigned waits_tried; /* of the past ones, with the modules that it has now */
	bool has_new_modules;
	GArray *reused; /* struct reused_wait, between its planning and its placing */
};

struct past_waits *past_waits_new(void)
{
	struct past_waits *waits = g_new(struct past_waits, 1);

	waits->all = ARRAY_NEW(struct past_wait);
	return waits;
}

void past_waits_free(struct past_waits *waits)
{
	g_array_unref(waits->all);
	g_free(waits);
}

static unsigned hash_key(const void *pointer)
{
	const struct known_key *key = pointer;

	return key->address ^ key->hold;
}

static int keys_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct known_key)) == 0;
}

struct known *known_new(struct process *process)
{
	struct known *known = g_new(struct known, 1);

	*known = (struct known){ process, g_hash_table_new_full(hash_key, keys_equal, g_free, NULL),
				 .reused = ARRAY_NEW(struct reused_wait) };
	return known;
}

void known_forget(struct known *known)
{
	GHashTableIter iter;
	void *key;

	for (g_hash_table_iter_init(&iter, known->reaches);
	     g_hash_table_iter_next(&iter, &key, NULL);)
		tracer_forget(known->process->recording->tracer, key);
	g_hash_table_remove_all(known->reaches);
}

void known_free(struct known *known)
{
	known_forget(known);
	g_hash_table_unref(known->reaches);
	g_array_unref(known->reused);
	g_free(known);
}

void known_expect_more(struct known *known)
{
	known->waits_tried = 0;
	known->has_new_modules = true;
}

static void add_key(struct known *known, const struct probe *probe, unsigned hold, uint64_t address,
		    unsigned depth_left)
{
	struct recording *recording = known->process->recording;
	struct known_key key = { address, known->process->space, KNOWN_HOLD(hold, probe->id) };
	void *known_depth;

	if (!address || !(probe->spec.flags & hold) ||
	    (g_hash_table_lookup_extended(known->reaches, &key, NULL, &known_depth) &&
	     (uintptr_t)known_depth >= depth_left))
		return;
	/* Starting afresh costs one short wait for each address that is still in use. */
	if (!tracer_know(recording->tracer, &key, depth_left)) {
		VALUES_FOREACH (struct process, process, recording->processes)
			known_forget(process->known);
		return;
	}
	g_hash_table_insert(known->reaches, g_memdup2(&key, sizeof(key)), KEY(depth_left));
}

void known_add(struct known *known, const struct probe *probe, uint64_t target,
	       uint64_t return_address)
{
	add_key(known, probe, PROBE_HOLD_CALLEE, target, probe->spec.depth_left);
	add_key(known, probe, PROBE_HOLD_EXITS, target, 0);
	add_key(known, probe, PROBE_HOLD_VALUES, target, 0);
	add_key(known, probe, PROBE_HOLD_RETURN, return_address, 0);
}

/* False for code that no file holds. */
static bool locate(struct memory_map *map, uint64_t address, struct code_address *out)
{
	out->module = address ? memory_map_find(map, address, &out->address) : NULL;
	return out->module || !address;
}

void known_add_wait(struct known *known, struct probe *probe, uint64_t target,
		    uint64_t return_address)
{
	GArray *past = known->process->recording->past_waits->all;
	struct memory_map *map = known->process->map;
	struct past_wait wait = { .probe = probe };
	unsigned keys_before = g_hash_table_size(known->reaches);

	if (!(probe->spec.flags & PROBE_HOLD_RETURN))
		return_address = 0;
	known_add(known, probe, target, return_address);
	if (g_hash_table_size(known->reaches) > keys_before && past->len < MAX_PAST_WAITS &&
	    locate(map, target, &wait.target) && locate(map, return_address, &wait.return_address))
		g_array_append_val(past, wait);
}

/* False if the process does not map it. */
static bool relocate(const struct memory_map *map, struct code_address code, uint64_t *address)
{
	*address = 0;
	if (code.module && !memory_map_bias(map, code.module, address))
		return false;
	*address += code.module ? code.address : 0;
	return true;
}

static void add_planned_callee(struct known *known, const struct probe *probe)
{
	struct process *process = known->process;
	struct module *caller = probe->owner->module;
	const struct import *import = probe->callee->import;
	struct callee callee = memory_map_callee(process->map, caller, probe->callee, 0);
	uint64_t target;

	if (!plan_covers_callee(process->recording->plan, probe, callee))
		return;
	if (relocate(process->map,
		     (struct code_address){ callee.actual->module, callee.actual->address },
		     &target))
		add_key(known, probe, PROBE_HOLD_CALLEE, target, probe->spec.depth_left);
	/* Until its first call, a lazily bound slot points at a stub of its own. */
	uint64_t unbound = import ? binary_word_at(caller->binary, import->slot) : 0;

	if (unbound && unbound > import->stub && unbound - import->stub < probe->callee->size &&
	    relocate(process->map, (struct code_address){ caller, unbound }, &target))
		add_key(known, probe, PROBE_HOLD_CALLEE, target, probe->spec.depth_left);
}

void known_add_planned(struct known *known, GPtrArray *probes)
{
	POINTERS_FOREACH (const struct probe, probe, probes) {
		if (probe->callee && (probe->spec.flags & PROBE_HOLD_CALLEE))
			add_planned_callee(known, probe);
	}
}

static void plan_again(struct known *known, const struct past_wait *wait)
{
	struct process *process = known->process;
	struct probe *probe = wait->probe;
	struct reused_wait reused = { .probe = probe };
	uint64_t bias;

	if (!memory_map_bias(process->map, probe->owner->module, &bias) ||
	    !relocate(process->map, wait->target, &reused.target) ||
	    !relocate(process->map, wait->return_address, &reused.return_address))
		return;
	/* Where a lazily bound call leads depends on libraries that may be still to come. */
	if (reused.target &&
	    !memory_map_callee(process->map, probe->owner->module,
			       probe->owner->import ? probe->owner : probe->callee, reused.target)
		     .actual)
		return;
	plan_grow(process->recording->plan, process->map, probe, reused.target,
		  reused.return_address);
	g_array_append_val(known->reused, reused);
}

void known_plan_reuse(struct known *known)
{
	GArray *past = known->process->recording->past_waits->all;

	while (known->waits_tried < past->len)
		plan_again(known, &g_array_index(past, struct past_wait, known->waits_tried++));
}

void known_reuse(struct known *known)
{
	g_autoptr(GArray) mappings = g_array_ref(memory_map_mappings(known->process->map));

	ARRAY_FOREACH (const struct reused_wait, wait, known->reused)
		known_add(known, wait->probe, wait->target, wait->return_address);
	g_array_set_size(known->reused, 0);
	if (!known->has_new_modules)
		return;
	known->has_new_modules = false;
	/* Calls into these libraries were probed before they came. */
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (mapping->module)
			known_add_planned(known, mapping->module->probes);
	}
}
