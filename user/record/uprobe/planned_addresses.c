#include "user/record/uprobe/planned_addresses.h"

#include <bpf/bpf.h>
#include <string.h>
#include <tracer.skel.h>

#include "user/plan/ahead.h"
#include "user/plan/growth.h"

/* Replaying one takes a system call in every new process. */
#define MAX_PAST_WAITS 16384

struct replayed_wait {
	const struct probe *probe;
	uint64_t target;
	uint64_t return_address;
};

static unsigned hash_key(const void *pointer)
{
	const struct planned_key *key = pointer;

	return key->address ^ key->hold;
}

static int keys_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct planned_key)) == 0;
}

GHashTable *planned_depths_new(void)
{
	return g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
}

void planned_clear(struct probed_process *probed)
{
	const struct tracer_bpf *bpf = probed->uprobes->source.bpf;
	GHashTableIter iter;
	void *key;

	for (g_hash_table_iter_init(&iter, probed->planned_depths);
	     g_hash_table_iter_next(&iter, &key, NULL);) {
		bpf_map_delete_elem(bpf_map__fd(bpf->maps.planned), key);
		SOURCES_CALL(probed->process->tasks->sources, set_planned, probed->process, key,
			     NOT_PLANNED);
		__atomic_add_fetch(&bpf->bss->planned_deletions, 1, __ATOMIC_RELEASE);
	}
	g_hash_table_remove_all(probed->planned_depths);
}

static void add_key(struct probed_process *probed, const struct probe *probe, unsigned hold,
		    uint64_t address, unsigned depth_left)
{
	struct planned_key key = { address, probed->process->space, PLANNED_HOLD(hold, probe->id) };
	void *planned_depth;

	if (!address || !(probe->spec.flags & hold) ||
	    (g_hash_table_lookup_extended(probed->planned_depths, &key, NULL, &planned_depth) &&
	     (uintptr_t)planned_depth >= depth_left))
		return;
	/* If the map is full, emptying it costs one short wait for each address still in use. */
	if (bpf_map_update_elem(bpf_map__fd(probed->uprobes->source.bpf->maps.planned), &key,
				&depth_left, BPF_ANY)) {
		VALUES_FOREACH (struct probed_process, other, probed->uprobes->source.processes)
			planned_clear(other);
		return;
	}
	g_hash_table_insert(probed->planned_depths, g_memdup2(&key, sizeof(key)), KEY(depth_left));
	SOURCES_CALL(probed->process->tasks->sources, set_planned, probed->process, &key,
		     depth_left);
}

void planned_add(struct probed_process *probed, const struct probe *probe, uint64_t target,
		 uint64_t return_address)
{
	add_key(probed, probe, PROBE_HOLD_CALLEE, target, probe->spec.depth_left);
	add_key(probed, probe, PROBE_HOLD_EXITS, target, 0);
	add_key(probed, probe, PROBE_HOLD_VALUES, target, 0);
	add_key(probed, probe, PROBE_HOLD_RETURN, return_address, 0);
}

/* Returns false for code that no file holds. */
static bool locate(struct process_code *map, uint64_t address, struct code_address *out)
{
	out->module = address ? process_code_find(map, address, &out->address) : NULL;
	return out->module || !address;
}

void planned_add_wait(struct probed_process *probed, struct probe *probe, uint64_t target,
		      uint64_t return_address)
{
	GArray *past = probed->uprobes->past_waits;
	struct process_code *map = probed->process->code;
	struct past_wait wait = { .probe = probe };
	unsigned keys_before = g_hash_table_size(probed->planned_depths);

	if (!(probe->spec.flags & PROBE_HOLD_RETURN))
		return_address = 0;
	planned_add(probed, probe, target, return_address);
	if (g_hash_table_size(probed->planned_depths) > keys_before && past->len < MAX_PAST_WAITS &&
	    locate(map, target, &wait.target) && locate(map, return_address, &wait.return_address))
		g_array_append_val(past, wait);
}

/* Returns false if the process does not map the module. */
static bool relocate(const struct process_code *map, struct code_address code, uint64_t *address)
{
	*address = 0;
	if (code.module && !mappings_bias(process_code_mappings(map), code.module, address))
		return false;
	*address += code.module ? code.address : 0;
	return true;
}

static void add_planned_callee(struct probed_process *probed, const struct probe *probe)
{
	struct process *process = probed->process;
	struct module *caller = probe->owner->module;
	const struct import *import = probe->callee->import;
	struct callee callee = process_code_callee(process->code, caller, probe->callee, 0);
	uint64_t target;

	if (!plan_covers_callee(process->tasks->plan, probe, callee))
		return;
	if (relocate(process->code,
		     (struct code_address){ callee.actual->module, callee.actual->address },
		     &target))
		add_key(probed, probe, PROBE_HOLD_CALLEE, target, probe->spec.depth_left);
	/* Until its first call, a lazily bound slot points at a stub of its own. */
	uint64_t unbound = import ? binary_word_at(caller->binary, import->slot) : 0;

	if (unbound && unbound > import->stub && unbound - import->stub < probe->callee->size &&
	    relocate(process->code, (struct code_address){ caller, unbound }, &target))
		add_key(probed, probe, PROBE_HOLD_CALLEE, target, probe->spec.depth_left);
}

void planned_add_callees(struct probed_process *probed, GPtrArray *probes)
{
	POINTERS_FOREACH (const struct probe, probe, probes) {
		if (probe->callee && (probe->spec.flags & PROBE_HOLD_CALLEE))
			add_planned_callee(probed, probe);
	}
}

static void plan_again(struct probed_process *probed, const struct past_wait *wait,
		       GArray *replayed)
{
	struct process *process = probed->process;
	struct probe *probe = wait->probe;
	struct replayed_wait again = { .probe = probe };
	uint64_t bias;

	if (!mappings_bias(process_code_mappings(process->code), probe->owner->module, &bias) ||
	    !relocate(process->code, wait->target, &again.target) ||
	    !relocate(process->code, wait->return_address, &again.return_address))
		return;
	/* Where a lazily bound call leads depends on libraries that may be still to come. */
	if (again.target &&
	    !process_code_callee(process->code, probe->owner->module,
				 probe->owner->import ? probe->owner : probe->callee, again.target)
		     .actual)
		return;
	plan_grow(process->tasks->plan, process->code, probe, again.target, again.return_address);
	g_array_append_val(replayed, again);
}

GArray *planned_replay_waits(struct probed_process *probed)
{
	GArray *past = probed->uprobes->past_waits, *replayed = ARRAY_NEW(struct replayed_wait);

	while (probed->waits_replayed < past->len)
		plan_again(probed, &g_array_index(past, struct past_wait, probed->waits_replayed++),
			   replayed);
	return replayed;
}

void planned_add_replayed(struct probed_process *probed, GArray *replayed)
{
	g_autoptr(GArray) mappings = g_array_ref(process_code_mappings(probed->process->code));

	ARRAY_FOREACH (const struct replayed_wait, wait, replayed)
		planned_add(probed, wait->probe, wait->target, wait->return_address);
	if (!probed->has_new_modules)
		return;
	probed->has_new_modules = false;
	/* Some calls into the new libraries were probed before those were loaded. */
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (mapping->module)
			planned_add_callees(probed, mapping->module->plan->probes);
	}
}
