#include "user/plan/whole_program.h"

#include "user/base/containers.h"
#include "user/base/progress.h"
#include "user/filter/scope.h"
#include "user/plan/patch/limits.h"
#include "user/plan/place/placement.h"
#include "user/plan/place/value_reads.h"
#include "user/plan/sites/callbacks.h"

/* Call and resume sites are cheaper to hit, but a program has some ten times as many of them. */
#define MAX_CODE_FOR_CALL_SITES (2 << 20)
/* Decoding more than this, to find who calls a root, would hold up the start. */
#define MAX_CODE_FOR_CALLERS (512 << 10)
#define MAX_CALLERS 64
#define MAX_FUNCTIONS 150000

/* The ELF entry point is never called and never returns. */
static bool is_traced(const struct plan *plan, const struct function *function)
{
	return function->address != function->module->binary->entry &&
	       skip_reason_of(function) != SKIP_BUILTIN && is_observed(plan, function);
}

static bool place_standalone(struct plan *plan, struct function *function, const struct site *site,
			     bool caller_unknown)
{
	struct probe *probe = place_transfer(plan, function, site, !caller_unknown);

	if (!probe)
		return false;
	probe->standalone = true;
	/* A tail callee returns to its caller's caller, where there may be no resume site yet. */
	if (site->kind == SITE_TAIL && caller_unknown)
		probe_set_flags(plan, probe, PROBE_READ_RETURN | PROBE_HOLD_RETURN, 0);
	if (plan->options.nest_libcall && (!probe->callee || probe->callee->import))
		hold_for_callee(plan, probe,
				scope_outermost(plan->options.filter, plan->selector).depth_left);
	return true;
}

static bool begin_function(const struct plan *plan, struct function *function)
{
	if (function->address == function->module->binary->entry || skip_reason_of(function) ||
	    !function_body(function))
		return false;
	function->plan->probed_depth = DEPTH_UNLIMITED;
	function->plan->traced = is_traced(plan, function);
	function->plan->has_unprobed_calls |= function->plan->body->has_unprobed_sites;
	return true;
}

static void cover_by_call_sites(struct plan *plan, struct module *module, GPtrArray *functions)
{
	g_autoptr(GHashTable) callbacks = find_callbacks(module, functions);
	/* With -P an indirect call needs no probe: a function that it can reach is a callback. */
	bool name_indirect = !(selector_actions(plan->selector) & ACTION_PATCH);

	POINTERS_FOREACH (struct function, function, functions) {
		bool traced = is_traced(plan, function);

		if (traced && skip_reason_of(function) != SKIP_RUNTIME &&
		    g_hash_table_contains(callbacks, function))
			probe_entry(plan, function, EXIT_AT_CALLER);
		if (!begin_function(plan, function))
			continue;
		ARRAY_FOREACH (const struct site, site, function->plan->body->sites) {
			const struct function *callee = site_callee(module, site);

			if (site->kind != SITE_LEAVE &&
			    (callee ? is_observed(plan, callee) : name_indirect))
				place_standalone(plan, function, site, !traced);
		}
	}
}

/* A pointer can lead into a library, where no entry is probed. */
static bool names_pointer_calls(const struct plan *plan)
{
	return !plan->options.filter->no_libcall &&
	       !(selector_actions(plan->selector) & ACTION_PATCH);
}

/* Whether this call shows up through the callee's own probes. Assembly may jump past its entry. */
static bool announces_itself(const struct plan *plan, const struct site *site,
			     const struct function *callee)
{
	return !callee->import && site->target == callee->address && !skip_reason_of(callee) &&
	       is_traced(plan, callee);
}

static void cover_by_entries(struct plan *plan, struct function *function)
{
	bool traced = is_traced(plan, function) && skip_reason_of(function) != SKIP_RUNTIME;
	bool decoded = begin_function(plan, function);
	bool by_returns = traced && decoded && !function->plan->has_unprobed_calls;

	if (traced)
		by_returns &=
			probe_entry(plan, function, by_returns ? EXIT_AT_RETURNS : EXIT_AT_CALLER);
	if (!decoded)
		return;
	function->plan->exits_watched = by_returns;
	ARRAY_FOREACH (const struct site, site, function->plan->body->sites) {
		const struct function *callee = site_callee(function->module, site);

		if (site->kind == SITE_LEAVE && by_returns)
			function->plan->exits_watched &= place_leave(plan, function, site) != NULL;
		else if (site->kind == SITE_LEAVE ||
			 (callee && announces_itself(plan, site, callee)))
			continue;
		else if ((callee ? is_observed(plan, callee) : names_pointer_calls(plan)) ||
			 (site->kind == SITE_TAIL && by_returns))
			place_standalone(plan, function, site, true);
	}
	function_forget_body(function);
}

/*
 * If the first instruction is emulated, the entry probe goes there without decoding the rest. To a
 * stub, any instruction is as cheap.
 */
static bool starts_cheaply(struct function *function)
{
	struct module *module = function->module;
	struct code_reader reader =
		module_reader(module, function->address, function->address + function->size);
	struct instruction first;

	return !skip_reason_of(function) && code_read(&reader, &first) &&
	       (first.fit == FIT_EMULATED ||
		(first.fit == FIT_STEPPED && module->plan->expects_stubs)) &&
	       first.kind < INSTRUCTION_CALL && !first.is_predicated;
}

/*
 * A run calls a tenth of a large program's functions, and every process pays for every probe. The
 * entry reads its own address as a target, so a thread waits there once for the ways out.
 */
static void defer_body(struct plan *plan, struct function *function)
{
	struct module *module = function->module;

	function->plan->is_deferred = true;
	function->plan->depth_on_entry = DEPTH_UNLIMITED;
	if (!probe_entry(plan, function, EXIT_AT_RETURNS))
		return;
	struct probe *entry = probe_at(module, function->address);

	entry->spec.target = (struct operand){ .base = module->binary->arch->pc_register,
					       .index = REGISTER_NONE };
	probe_set_flags(plan, entry, PROBE_READ_TARGET | PROBE_HOLD_EXITS, 0);
}

void plan_deferred_body(struct plan *plan, struct function *function)
{
	struct probe *entry = probe_at(function->module, function->address);

	function->plan->is_deferred = false;
	function->plan->body_number = ++plan->bodies_planned;
	if (entry)
		read_at_entry(plan, entry);
	cover_by_entries(plan, function);
	if (entry && !function->plan->exits_watched)
		probe_set_flags(plan, entry, PROBE_HOLD_RETURN, 0);
}

static void cover_large_program(struct plan *plan, struct module *module)
{
	module->plan->has_all_entries = true;
	module->plan->expects_stubs =
		!plan_reason_against_stubs(plan) && !program_reason_against_stubs(module);
	bool defers = plan->options.defers_bodies && !plan->events &&
		      (module->plan->expects_stubs || !plan_wants_details(plan));
	g_autoptr(GPtrArray) functions =
		list_functions_lazily(module, defers ? starts_cheaply : NULL);
	unsigned done = 0;

	POINTERS_FOREACH (struct function, function, functions) {
		progress_show("planning", done++, functions->len);
		/* A hook may be there already. */
		if (defers && is_traced(plan, function) && starts_cheaply(function) &&
		    !probe_at(module, function->address))
			defer_body(plan, function);
		else
			cover_by_entries(plan, function);
	}
	progress_clear();
}

static struct error *too_large(const struct module *module)
{
	return error_hint(
		error_new("%s is too large to trace whole (the limit is %d functions)",
			  module->binary->name, MAX_FUNCTIONS),
		"choose a part with -F FUNCTION -D DEPTH, or with -P FUNCTION --no-libcall");
}

struct error *plan_whole_program(struct plan *plan, struct module *module)
{
	if (frames_ranges(module_frames(module))->len > MAX_FUNCTIONS)
		return too_large(module);
	if (module->binary->code_size <= MAX_CODE_FOR_CALL_SITES ||
	    module->runtime->has_small_stacks) {
		g_autoptr(GPtrArray) functions = list_functions(module);

		cover_by_call_sites(plan, module, functions);
	} else {
		cover_large_program(plan, module);
	}
	return plan->full ? too_large(module) : NULL;
}

static void cover_with_uretprobe(struct plan *plan, struct function *function, unsigned depth_left,
				 GQueue *queue)
{
	if (function->import || skip_reason_of(function) == SKIP_RUNTIME)
		return;
	if (is_traced(plan, function))
		place_uretprobe(plan, function);
	if (depth_left > function->plan->probed_depth && !skip_reason_of(function) &&
	    function->address != function->module->binary->entry && function_body(function)) {
		function->plan->probed_depth = depth_left;
		g_queue_push_tail(queue, function);
	}
}

struct error *plan_with_uretprobes(struct plan *plan, struct module *module, GPtrArray *roots)
{
	if (frames_ranges(module_frames(module))->len > MAX_FUNCTIONS)
		return too_large(module);
	g_autoptr(GPtrArray) functions = list_functions(module);
	g_autoptr(GHashTable) callbacks = NULL;
	g_autoptr(GQueue) queue = g_queue_new();
	bool everything = module->is_program && !(selector_actions(plan->selector) & ACTION_FILTER);

	POINTERS_FOREACH (struct function, root, everything ? functions : roots)
		cover_with_uretprobe(plan, root, plan_depth_beneath(plan, root, DEPTH_UNLIMITED),
				     queue);
	for (struct function *function; (function = g_queue_pop_head(queue));) {
		ARRAY_FOREACH (const struct site, site, function->plan->body->sites) {
			struct function *callee = site_callee(module, site);

			/*
			 * A uretprobe would break setjmp, vfork and dlsym, so library calls keep
			 * their sites.
			 */
			if (callee ? callee->import && is_observed(plan, callee)
				   : site->kind != SITE_LEAVE && names_pointer_calls(plan))
				place_standalone(plan, function, site, !is_traced(plan, function));
			if (callee)
				cover_with_uretprobe(
					plan, callee,
					plan_depth_beneath(plan, callee,
							   function->plan->probed_depth),
					queue);
			if (everything || site->kind == SITE_LEAVE || (callee && !callee->import))
				continue;
			if (!callbacks)
				callbacks = find_callbacks(module, functions);
			VALUES_FOREACH (struct function, callback, callbacks)
				cover_with_uretprobe(
					plan, callback,
					plan_depth_beneath(
						plan, callback,
						function->plan->probed_depth -
							(callee && function->plan->probed_depth !=
									   DEPTH_UNLIMITED)),
					queue);
		}
	}
	return plan->full ? too_large(module) : NULL;
}

static bool is_in_site(const struct body *body, uint64_t address)
{
	ARRAY_FOREACH (const struct site, site, body->sites) {
		if (site->import && address >= site->at.address && address < site->end)
			return true;
	}
	return false;
}

void plan_calls_through_slot(struct plan *plan, struct function *import)
{
	g_autoptr(GHashTable) slot = table_new(NULL);

	g_hash_table_add(slot, KEY(import->import->slot));
	g_autoptr(GArray) references = module_guess_references(import->module, slot);

	ARRAY_FOREACH (const uint64_t, from, references) {
		struct function *caller = plan_function_at(import->module, *from);
		const struct body *body = function_body(caller);

		if (!body)
			continue;
		/* Clang and rustc load the slot into a register once for several calls. */
		bool is_loaded = !is_in_site(body, *from);

		ARRAY_FOREACH (const struct site, site, body->sites) {
			bool by_register = site->kind != SITE_LEAVE && !site->import &&
					   !site->target && !site->operand.in_memory;

			if (site->import == import->import || (is_loaded && by_register))
				place_standalone(plan, caller, site, true);
		}
	}
}

struct caller {
	struct function *function;
	const struct site *site;
};

/* The calls to each root that has few, and nothing else leading to it: GArrays of struct caller. */
static GHashTable *find_callers(struct module *module, GPtrArray *roots)
{
	g_autoptr(GPtrArray) functions = list_functions(module);
	g_autoptr(GHashTable) callbacks = find_callbacks(module, functions);
	GHashTable *callers = table_new((GDestroyNotify)g_array_unref);

	POINTERS_FOREACH (struct function, root, roots) {
		if (!g_hash_table_contains(callbacks, root))
			g_hash_table_insert(callers, KEY(root->address), ARRAY_NEW(struct caller));
	}
	POINTERS_FOREACH (struct function, function, functions) {
		for (unsigned i = 0; function->plan->body && i < function->plan->body->sites->len;
		     i++) {
			const struct site *site =
				&g_array_index(function->plan->body->sites, struct site, i);
			GArray *calls = g_hash_table_lookup(callers, KEY(site->target));

			if (calls && (site->kind != SITE_CALL || calls->len == MAX_CALLERS ||
				      function->address == module->binary->entry))
				g_hash_table_remove(callers, KEY(site->target));
			else if (calls)
				g_array_append_vals(calls, &(struct caller){ function, site }, 1);
		}
	}
	return callers;
}

void plan_by_callers(struct plan *plan, struct module *module, GPtrArray *roots)
{
	g_autoptr(GPtrArray) costly = g_ptr_array_new();

	if (module->binary->code_size > MAX_CODE_FOR_CALLERS || module->runtime->has_small_stacks)
		return;
	POINTERS_FOREACH (struct function, root, roots) {
		if ((actions_of(root) & ACTION_FILTER) && root->address != module->main &&
		    !skip_reason_of(root) && function_body(root) &&
		    entry_point(root).fit == FIT_STEPPED)
			g_ptr_array_add(costly, root);
	}
	g_autoptr(GHashTable) callers = costly->len ? find_callers(module, costly) : NULL;

	POINTERS_FOREACH (struct function, root, costly) {
		GArray *calls = g_hash_table_lookup(callers, KEY(root->address));

		root->plan->has_all_callers = calls && calls->len;
		for (unsigned i = 0; calls && i < calls->len; i++) {
			const struct caller *caller = &g_array_index(calls, struct caller, i);

			root->plan->has_all_callers &=
				place_standalone(plan, caller->function, caller->site, true);
		}
	}
}
