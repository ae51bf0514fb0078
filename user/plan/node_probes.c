#include "user/plan/node_probes.h"

#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/plan/js/builtins.h"

/* From the function that submits work to the one that starts the pool's threads. */
#define MAX_STEPS_TO_WORKER 3

void plan_callbacks(struct plan *plan, const GPtrArray *hooks, const struct event_hook *close,
		    struct function *function)
{
	bool closes = hook_around(plan, close, function), opens = false;

	POINTERS_FOREACH (const struct event_hook, hook, hooks) {
		if (closes && hook != close && hook->probes == close->probes &&
		    hook_at_entry(plan, hook, plan_function_at(function->module, hook->address)))
			opens |= hook->kind->role == HOOK_SCOPE_OPEN;
	}
	if (!opens)
		warn_missing(
			"node:callback is not recorded: the callback scopes of %s take no probes",
			function->module->binary->name);
}

static const struct v8_hook *kind_of_job(struct module *module, const struct instruction *call)
{
	const struct symbol *symbol = call->kind == INSTRUCTION_CALL && !call->indirect
					      ? symtab_find(module->symtab, call->target)
					      : NULL;

	if (!symbol || symbol->address != call->target || call->fit == FIT_REFUSED)
		return NULL;
	if (g_str_equal(symbol->name, "Builtins_PromiseResolveThenableJob"))
		return &hook_thenable_job;
	return g_pattern_match_simple("Builtins_Promise*ReactionJob", symbol->name) ? &hook_job
										    : NULL;
}

static bool place_jobs(struct plan *plan, const struct event_hook *queue, struct function *loop)
{
	struct module *module = loop->module;
	struct code_reader reader = builtin_reader(loop);
	struct instruction call;
	bool placed = false;

	while (reader.next < reader.end && code_read(&reader, &call)) {
		const struct v8_hook *kind = kind_of_job(module, &call);
		struct probe_point at = { call.address, call.fit };

		if (!kind)
			continue;
		struct event_hook *hook =
			events_add_hook(plan->events, module->binary, kind, queue);

		if (kind == &hook_job)
			v8_hook_read_handler(module->binary, &hook->reads);
		placed |=
			hook_ends_at(hook,
				     place_builtin_probe(plan, loop, builtin_point_after(reader),
							 ROLE_EVENT_END)) &&
			hook_begins_at(plan, hook, place_builtin_probe(plan, loop, at, ROLE_EVENT));
	}
	return placed;
}

/* Returns NULL, or why single jobs cannot be probed. */
static const char *plan_single_jobs(struct plan *plan, const struct event_hook *queue,
				    struct module *module)
{
	struct function *loop = module_function_named(module, "Builtins_RunMicrotasks");
	const char *obstacle = builtins_guard(plan, module, loop);

	if (obstacle)
		return obstacle;
	return place_jobs(plan, queue, loop) ? NULL : "runs its jobs in an unknown way";
}

void plan_jobs(struct plan *plan, const struct event_hook *queue, struct function *function)
{
	const struct binary *binary = function->module->binary;
	const char *obstacle = plan_single_jobs(plan, queue, function->module);

	if (!obstacle) {
		hook_at_entry(plan, queue, function);
		return;
	}
	bool has_batches = hook_around(
		plan, events_add_hook(plan->events, binary, &hook_job_batch, NULL), function);

	warn_missing("node:job %s: %s %s",
		     has_batches ? "shows batches of jobs, without names" : "is not recorded",
		     binary->name, obstacle);
}

static bool calls_through_pointer(const struct site *site)
{
	return site->kind == SITE_CALL && !site->target && !site->import;
}

/* Whether it calls both `name` and a function that it has a pointer to. */
static bool dispatches(struct function *function, const char *name)
{
	if (!function_calls_named(function, name))
		return false;
	ARRAY_FOREACH (const struct site, site, function_body(function)->sites) {
		if (calls_through_pointer(site))
			return true;
	}
	return false;
}

/* Looks among the functions whose address `from` takes, and then in those and in its callees. */
static struct function *find_dispatcher(struct function *from, const char *name, unsigned steps)
{
	const struct body *body = from && steps ? function_body(from) : NULL;
	struct function *found = NULL;

	if (!body)
		return NULL;
	ARRAY_FOREACH (const uint64_t, address, body->references) {
		struct function *taken = plan_function_at(from->module, *address);

		found = found
				?: dispatches(taken, name)
				   ? taken
				   : find_dispatcher(taken, name, steps - 1);
	}
	ARRAY_FOREACH (const struct site, site, body->sites)
		found = found ?: find_dispatcher(site_callee(from->module, site), name, steps - 1);
	return found;
}

/* Of the functions that a request's public function calls, only this one starts the pool. */
static struct function *find_submit(struct function *request)
{
	const struct body *body = request ? function_body(request) : NULL;

	if (!body)
		return NULL;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		struct function *callee = site_callee(request->module, site);

		if (function_calls_named(callee, "uv_once"))
			return callee;
	}
	return NULL;
}

static bool hook_dispatch(struct plan *plan, const struct event_hook *peer,
			  const struct v8_hook *kind, struct function *function)
{
	const struct body *body = function_body(function);
	const struct event_hook *hook =
		events_add_hook(plan->events, function->module->binary, kind, peer);
	bool placed = false;

	if (!body)
		return false;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		placed |= calls_through_pointer(site) &&
			  hook_ends_at(hook,
				       place_probe(plan, function, site->resume, ROLE_EVENT_END)) &&
			  hook_begins_at(plan, hook,
					 place_probe(plan, function, site->at, ROLE_EVENT));
	}
	return placed;
}

/* A stripped libuv names only its public functions, so the others are found from those. */
void plan_pool(struct plan *plan, const struct event_hook *queue_work, struct function *function)
{
	struct module *module = function->module;
	struct function *submit = module_function_named(module, "uv__work_submit");
	struct function *done = module_function_named(module, "uv__work_done");

	submit = submit ?: find_submit(module_function_named(module, "uv_getnameinfo"));
	done = done
		       ?: find_dispatcher(module_function_named(module, "uv_loop_init"),
					  "uv_mutex_lock", 1);
	struct function *worker = find_dispatcher(submit, "uv_cond_wait", MAX_STEPS_TO_WORKER);

	if (submit && worker && done && hook_dispatch(plan, queue_work, &hook_pool_done, done) &&
	    hook_dispatch(plan, queue_work, &hook_pool_run, worker) &&
	    hook_at_entry(
		    plan,
		    events_add_hook(plan->events, module->binary, &hook_pool_submit, queue_work),
		    submit) &&
	    (function_calls_named(function, submit->name) ||
	     hook_at_entry(plan, queue_work, function)))
		return;
	warn_missing(
		"node:pool lacks requests: the thread pool of %s was not found, or takes no probes",
		module->binary->name);
}
