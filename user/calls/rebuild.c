#include "user/calls/rebuild.h"

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/filter/scope.h"
#include "user/plan/growth.h"
#include "user/plan/sites/body.h"

#define MAX_TAIL_JUMPS 6

struct rebuild {
	struct plan *plan;
	struct process_code *code;
	GArray *frames;
	bool caller_is_open;
	unsigned depth_left; /* left for the next callee, if the caller is open */
	bool before_main;
};

struct function *native_frame_function(struct plan *plan, struct process_code *code,
				       const struct native_frame *frame)
{
	uint64_t own = 0;
	struct module *module = process_code_find(code, frame->pc, &own);

	return module ? plan_function_at(module, own) : plan->jit;
}

/* Counts, up to two, the ways from the chain's end to `goal`. Leaves the first one in `found`. */
static unsigned count_tail_paths(struct rebuild *rebuild, GArray *chain,
				 const struct function *goal, GArray *found)
{
	struct function *last = ARRAY_LAST(struct callee, chain)->actual;
	g_autoptr(GHashTable) tried = table_new(NULL);
	unsigned paths = 0;

	if (last == goal) {
		if (!found->len)
			g_array_append_vals(found, chain->data, chain->len);
		return 1;
	}
	if (!last || skip_reason_of(last) || chain->len > MAX_TAIL_JUMPS || !function_body(last))
		return 0;
	ARRAY_FOREACH (const struct site, site, last->plan->body->sites) {
		struct function *named =
			site->kind == SITE_TAIL ? site_callee(last->module, site) : NULL;

		if (!named || paths > 1 || !g_hash_table_add(tried, named))
			continue;
		g_array_append_vals(chain,
				    (struct callee[]){ process_code_callee(
					    rebuild->code, last->module, named, 0) },
				    1);
		paths += count_tail_paths(rebuild, chain, goal, found);
		array_drop_last(chain);
	}
	return paths;
}

/* The functions that share one stack frame: the one that was called, down to the one that runs. */
static GArray *find_chain(struct rebuild *rebuild, struct callee called, struct function *running,
			  bool is_guess, bool *has_gap)
{
	g_autoptr(GArray) chain = g_array_append_vals(ARRAY_NEW(struct callee), &called, 1);
	GArray *found = ARRAY_NEW(struct callee);
	struct callee last = { running, running };
	unsigned paths = count_tail_paths(rebuild, chain, running, found);

	if (paths == 1)
		return found;
	g_array_set_size(found, 0);
	if (called.shown->import && (running->is_libcall || running->import)) {
		last.shown = called.shown;
	} else if (paths || !is_guess) {
		g_array_append_val(found, called);
		*has_gap = true;
	}
	return g_array_append_val(found, last);
}

static const struct site *call_site_of(struct rebuild *rebuild, struct function *caller,
				       uint64_t return_address)
{
	uint64_t own;

	if (!caller->module->binary ||
	    !process_code_find(rebuild->code, return_address - 1, &own) || !function_body(caller))
		return NULL;
	return body_call_before(caller->plan->body, own + 1);
}

static bool is_call_probed(const struct rebuild *rebuild, const struct function *caller,
			   const struct site *site)
{
	const struct probe *probe = site ? probe_at(caller->module, site->at.address) : NULL;

	return probe && (probe->roles & ROLE_CALL) &&
	       (rebuild->caller_is_open || probe->standalone);
}

static void open_frame(struct rebuild *rebuild, struct callee callee,
		       const struct native_frame *native, unsigned marks)
{
	struct plan *plan = rebuild->plan;
	const struct frame *before =
		rebuild->frames->len ? ARRAY_LAST(struct frame, rebuild->frames) : NULL;
	bool is_tail = before && before->address == native->address;
	struct frame frame = {
		.callee = callee,
		.address = native->address,
		.return_address = native->return_address,
		.exit = plan_watch_return(plan, rebuild->code, native->return_address),
		.marks = marks,
		.tail_depth = is_tail ? before->tail_depth + 1 : 0,
		.entered = true,
		.is_handler =
			!is_tail && process_code_return_site(rebuild->code, native->return_address)
					    ->ends_signal_handler,
	};

	frame.end_assured = frame.exit;
	if (!frame.exit)
		plan_watch_exits(plan, callee.actual);
	if (!frame.exit && !(callee.actual && callee.actual->plan->exits_watched))
		frame.marks |= MARK_END_UNSEEN;
	if (!before && plan->roots_are_live_calls)
		rebuild->depth_left =
			scope_outermost(plan->options.filter, plan->selector).depth_left;
	else if (!rebuild->caller_is_open)
		rebuild->depth_left = callee.actual ? callee.actual->plan->depth_on_entry : 0;
	rebuild->depth_left = plan_depth_beneath(plan, callee.shown, rebuild->depth_left);
	if (callee.actual && plan->grows_from_roots)
		plan_expand(plan, callee.actual, rebuild->depth_left);
	g_array_append_val(rebuild->frames, frame);
}

/*
 * The C library's start routine calls main through a pointer, and main may have jumped away since.
 */
static struct function *main_if_called_here(struct rebuild *rebuild, const struct function *caller,
					    const struct function *running)
{
	bool from_start_routine =
		caller->module->is_stdlib || g_str_has_prefix(caller->name, "__libc_start");

	if (!rebuild->before_main || !from_start_routine || running->is_libcall ||
	    g_str_has_prefix(running->name, "__libc_start"))
		return NULL;
	rebuild->before_main = false;
	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(rebuild->code)) {
		if (mapping->module && mapping->module->main)
			return plan_function_at(mapping->module, mapping->module->main);
	}
	return NULL;
}

static bool is_live_root(const struct rebuild *rebuild, struct callee callee)
{
	return rebuild->plan->roots_are_live_calls && !rebuild->frames->len &&
	       callee.shown->module->is_program && !callee.shown->is_libcall;
}

static void add_native_frame(struct rebuild *rebuild, const struct native_frame *native,
			     const struct native_frame *outer)
{
	struct function *running = native_frame_function(rebuild->plan, rebuild->code, native);
	struct function *caller = native_frame_function(rebuild->plan, rebuild->code, outer);
	const struct site *site = call_site_of(rebuild, caller, native->return_address);
	struct function *named = site ? site_callee(caller->module, site) : NULL;
	struct function *main_function =
		named ? NULL : main_if_called_here(rebuild, caller, running);
	struct function *first = named ? named : main_function ? main_function : running;
	bool has_gap = false, reached = is_call_probed(rebuild, caller, site);
	g_autoptr(GArray) chain =
		find_chain(rebuild, process_code_callee(rebuild->code, caller->module, first, 0),
			   running, !named, &has_gap);

	ARRAY_FOREACH (const struct callee, callee, chain) {
		bool is_open = reached || is_live_root(rebuild, *callee) ||
			       callee->shown->plan->has_entry_probe ||
			       callee->shown->plan->traced ||
			       (callee->actual && callee->actual->plan->has_entry_probe);

		rebuild->caller_is_open &= reached;
		if (is_open)
			open_frame(rebuild, *callee, native,
				   has_gap && callee->actual != running ? MARK_CHILDREN_UNSEEN : 0);
		rebuild->caller_is_open = is_open;
		reached = is_open && callee->actual && callee->actual->plan->probed_depth;
	}
}

GArray *rebuild_frames(struct plan *plan, struct process_code *code, GArray *native,
		       bool is_main_thread)
{
	struct rebuild rebuild = { .plan = plan,
				   .code = code,
				   .frames = ARRAY_NEW(struct frame),
				   .before_main = is_main_thread };
	const struct native_frame *frames = (const struct native_frame *)native->data;

	for (unsigned outer = native->len; outer-- > 1;)
		add_native_frame(&rebuild, &frames[outer - 1], &frames[outer]);
	/* The thread may stand right before the innermost function's entry probe. */
	if (rebuild.frames->len &&
	    ARRAY_LAST(struct frame, rebuild.frames)->address == frames[0].address)
		ARRAY_LAST(struct frame, rebuild.frames)->entered = false;
	return rebuild.frames;
}
