#include "user/plan/whole_program.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/base/progress.h"
#include "user/filter/scope.h"
#include "user/plan/placement.h"

/* Call and resume sites are cheaper to hit, but a program has some ten times as many of them. */
#define MAX_CODE_FOR_CALL_SITES (2 << 20)
#define MAX_FUNCTIONS 150000

/* Every function with frame information. Hot parts come before the cold pieces they claim. */
static GPtrArray *list_functions(struct module *module)
{
	GArray *ranges = frames_ranges(module_frames(module));
	GPtrArray *functions = g_ptr_array_new();

	for (unsigned i = ranges->len; i > 0; i--) {
		uint64_t start = g_array_index(ranges, struct code_range, i - 1).start;
		bool named = symtab_find(module->symtab, start);

		if (imports_in_plt(module_imports(module), start) ||
		    (!named && !frames_is_bare_at(module->frames, start)))
			continue;
		struct function *function = module_function_at(module, start);

		if (function->address != start)
			continue;
		if (!named)
			function_body(function);
		g_ptr_array_add(functions, function);
	}
	return functions;
}

struct pointer_search {
	struct module *module;
	GHashTable *starts; /* address -> function, for those not yet found */
	GHashTable *found;
};

static void note_pointer(void *context, G_GNUC_UNUSED uint64_t from, uint64_t to)
{
	struct pointer_search *search = context;
	struct function *function = g_hash_table_lookup(search->starts, KEY(to));

	if (function)
		g_hash_table_add(search->found, function);
}

/* Tables, relocations and exported symbols all hold a function's address as an aligned word. */
static void search_data(struct pointer_search *search, const struct segment *segment)
{
	const uint8_t *bytes =
		binary_bytes(search->module->binary, segment->address, segment->size);
	uint64_t word;

	for (uint64_t at = -segment->address % sizeof(word); at + sizeof(word) <= segment->size;
	     at += sizeof(word)) {
		memcpy(&word, bytes + at, sizeof(word));
		note_pointer(search, 0, word);
	}
}

static void search_undecoded(struct pointer_search *search, uint64_t start, uint64_t end)
{
	const struct binary *binary = search->module->binary;
	const uint8_t *bytes = end > start ? binary_bytes(binary, start, end - start) : NULL;

	if (bytes)
		binary->arch->guess_references(bytes, end - start, start, note_pointer, search);
}

/* The functions that may be called from somewhere that gets no probe. */
static GHashTable *find_callbacks(struct module *module, GPtrArray *functions)
{
	g_autoptr(GHashTable) starts = table_new(NULL);
	struct pointer_search search = { module, starts, table_new(NULL) };
	uint64_t decoded_up_to = 0;

	POINTERS_FOREACH (struct function, function, functions)
		g_hash_table_insert(starts, KEY(function->address), function);
	ARRAY_FOREACH (const struct segment, segment, module->binary->segments) {
		if (segment->size)
			search_data(&search, segment);
	}
	ARRAY_FOREACH (const struct code_range, range, frames_ranges(module->frames)) {
		search_undecoded(&search, decoded_up_to, range->start);
		decoded_up_to = MAX(decoded_up_to, range->start + range->size);
	}
	POINTERS_FOREACH (struct function, function, functions) {
		const struct body *body = function_body(function);

		if (!body || body->has_unprobed_sites)
			search_undecoded(&search, function->address,
					 function->address + function->size);
		if (!body)
			continue;
		ARRAY_FOREACH (const uint64_t, address, body->references)
			note_pointer(&search, 0, *address);
		ARRAY_FOREACH (const struct site, site, body->sites) {
			if (function->obstacle)
				note_pointer(&search, 0, site->target);
		}
	}
	return search.found;
}

/* The entry point is never called and never returns. */
static bool is_traced(const struct plan *plan, const struct function *function)
{
	return function->address != function->module->binary->entry &&
	       function->obstacle != OBSTACLE_BUILTIN && is_observed(plan, function);
}

static void place_standalone(struct plan *plan, struct function *function, const struct site *site,
			     bool caller_unknown)
{
	struct probe *probe = place_transfer(plan, function, site);

	if (!probe)
		return;
	probe->standalone = true;
	/* A tail callee ends where its caller would have, and nothing else may be watching there.
	 */
	if (site->kind == SITE_TAIL && caller_unknown)
		probe_set_flags(plan, probe, PROBE_READ_RETURN | PROBE_HOLD_RETURN, 0);
	if (plan->options.nest_libcall && (!probe->callee || probe->callee->import))
		hold_for_callee(plan, probe,
				scope_outermost(plan->options.filter, plan->selector).depth_left);
}

static bool begin_function(const struct plan *plan, struct function *function)
{
	if (function->address == function->module->binary->entry || function->obstacle ||
	    !function_body(function))
		return false;
	function->reach = DEPTH_UNLIMITED;
	function->traced = is_traced(plan, function);
	function->has_unprobed_calls |= function->body->has_unprobed_sites;
	return true;
}

static void cover_by_call_sites(struct plan *plan, struct module *module, GPtrArray *functions)
{
	g_autoptr(GHashTable) callbacks = find_callbacks(module, functions);
	/* With -P an indirect call needs no probe: a function that it can reach is a callback. */
	bool name_indirect = !(selector_actions(plan->selector) & ACTION_PATCH);

	POINTERS_FOREACH (struct function, function, functions) {
		bool traced = is_traced(plan, function);

		if (traced && function->obstacle != OBSTACLE_RUNTIME &&
		    g_hash_table_contains(callbacks, function))
			anchor(plan, function, EXIT_AT_CALLER);
		if (!begin_function(plan, function))
			continue;
		ARRAY_FOREACH (const struct site, site, function->body->sites) {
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

/* Whether a call to this function shows up through the callee's own probes. */
static bool announces_itself(const struct plan *plan, const struct function *callee)
{
	return !callee->import && !callee->obstacle && is_traced(plan, callee);
}

static void cover_by_entries(struct plan *plan, struct function *function)
{
	bool traced = is_traced(plan, function) && function->obstacle != OBSTACLE_RUNTIME;
	bool decoded = begin_function(plan, function);
	bool by_returns = traced && decoded && !function->has_unprobed_calls;

	if (traced)
		by_returns &= anchor(plan, function, by_returns ? EXIT_AT_RETURNS : EXIT_AT_CALLER);
	if (!decoded)
		return;
	function->exits_watched = by_returns;
	ARRAY_FOREACH (const struct site, site, function->body->sites) {
		const struct function *callee = site_callee(function->module, site);

		if (site->kind == SITE_LEAVE && by_returns)
			function->exits_watched &= place_leave(plan, function, site) != NULL;
		else if (site->kind == SITE_LEAVE || (callee && announces_itself(plan, callee)))
			continue;
		else if ((callee ? is_observed(plan, callee) : names_pointer_calls(plan)) ||
			 (site->kind == SITE_TAIL && by_returns))
			place_standalone(plan, function, site, true);
	}
	function_forget_body(function);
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
	g_autoptr(GPtrArray) functions = list_functions(module);
	unsigned done = 0;

	/* Only a call site tells Go's many small stacks apart. */
	if (module->binary->code_size <= MAX_CODE_FOR_CALL_SITES || module->is_go) {
		cover_by_call_sites(plan, module, functions);
	} else {
		module->has_all_entries = true;
		POINTERS_FOREACH (struct function, function, functions) {
			progress_show("planning", done++, functions->len);
			cover_by_entries(plan, function);
		}
		progress_clear();
	}
	return plan->full ? too_large(module) : NULL;
}

static void reach_statically(struct plan *plan, struct function *function, unsigned reach,
			     GQueue *queue)
{
	if (function->import || function->obstacle == OBSTACLE_RUNTIME)
		return;
	if (is_traced(plan, function))
		place_uretprobe(plan, function);
	if (reach > function->reach && !function->obstacle &&
	    function->address != function->module->binary->entry && function_body(function)) {
		function->reach = reach;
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
		reach_statically(plan, root, plan_reach_beneath(plan, root, DEPTH_UNLIMITED),
				 queue);
	for (struct function *function; (function = g_queue_pop_head(queue));) {
		ARRAY_FOREACH (const struct site, site, function->body->sites) {
			struct function *callee = site_callee(module, site);

			/* A uretprobe would break setjmp, vfork and dlsym, so library calls keep
			 * their sites. */
			if (callee ? callee->import && is_observed(plan, callee)
				   : site->kind != SITE_LEAVE && names_pointer_calls(plan))
				place_standalone(plan, function, site, !is_traced(plan, function));
			if (callee)
				reach_statically(plan, callee,
						 plan_reach_beneath(plan, callee, function->reach),
						 queue);
			if (everything || site->kind == SITE_LEAVE || (callee && !callee->import))
				continue;
			if (!callbacks)
				callbacks = find_callbacks(module, functions);
			VALUES_FOREACH (struct function, callback, callbacks)
				reach_statically(
					plan, callback,
					plan_reach_beneath(
						plan, callback,
						function->reach -
							(callee &&
							 function->reach != DEPTH_UNLIMITED)),
					queue);
		}
	}
	return plan->full ? too_large(module) : NULL;
}

struct slot_search {
	struct plan *plan;
	struct function *import;
};

static void note_slot_use(void *context, uint64_t from, uint64_t to)
{
	const struct slot_search *search = context;
	struct module *module = search->import->module;

	if (to != search->import->import->slot || !frames_range_at(module_frames(module), from))
		return;
	struct function *caller = module_function_at(module, from);

	if (!function_body(caller))
		return;
	ARRAY_FOREACH (const struct site, site, caller->body->sites) {
		if (site->import == search->import->import)
			place_standalone(search->plan, caller, site, true);
	}
}

void plan_calls_through_slot(struct plan *plan, struct function *import)
{
	const struct binary *binary = import->module->binary;
	struct slot_search search = { plan, import };

	ARRAY_FOREACH (const struct segment, segment, binary->segments) {
		if (segment->executable && segment->size)
			binary->arch->guess_references(
				binary_bytes(binary, segment->address, segment->size),
				segment->size, segment->address, note_slot_use, &search);
	}
}
