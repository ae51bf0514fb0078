#include "user/plan/node_probes.h"

#include <sys/stat.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"

#define BUILTINS_COPIER "_ZN2v88internal9CodeRange21RemapEmbeddedBuiltinsEPNS0_7IsolateEPKhm"
#define REMAP_PAGES "_ZN2v84base2OS10RemapPagesEPKvmPvNS1_16MemoryPermissionE"
/* From the function that submits work to the one that starts the pool's threads. */
#define MAX_STEPS_TO_WORKER 3

static struct function *function_named(struct module *module, const char *name)
{
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (g_str_equal(symbol->name, name))
			return plan_function_at(module, symbol->address);
	}
	return NULL;
}

static bool site_calls(struct module *module, const struct site *site, const char *name)
{
	const struct function *callee = site_callee(module, site);

	return callee && g_str_equal(callee->name, name);
}

static bool calls(struct function *function, const char *name)
{
	const struct body *body = function ? function_body(function) : NULL;

	if (!body)
		return false;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		if (site_calls(function->module, site, name))
			return true;
	}
	return false;
}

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

/*
 * V8 maps its builtins again for each new heap. If the file has been replaced it copies them, and a
 * breakpoint in the copy would kill the process. So the thread that is about to copy them waits
 * until the probes are out.
 */
static bool guard_builtins(struct plan *plan, struct function *copier)
{
	if (!calls(copier, REMAP_PAGES) || !calls(copier, "memcpy") ||
	    function_body(copier)->has_unprobed_sites)
		return false;
	ARRAY_FOREACH (const struct site, site, function_body(copier)->sites) {
		if (!site_calls(copier->module, site, "memcpy"))
			continue;
		struct probe *probe = place_probe(plan, copier, site->at, ROLE_TEXT_COPY);

		if (!probe)
			return false;
		probe_set_flags(plan, probe, PROBE_HOLD_ALWAYS | PROBE_HOLD_VITAL, 0);
	}
	return true;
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

/* The first instruction from here on that the kernel emulates, or else the end of the block. */
static struct probe_point point_after(struct code_reader reader)
{
	struct instruction next;

	while (reader.next < reader.end && code_read(&reader, &next)) {
		if (next.fit == FIT_EMULATED || next.kind != INSTRUCTION_PLAIN)
			return (struct probe_point){ next.fit == FIT_REFUSED ? 0 : next.address,
						     next.fit };
	}
	return (struct probe_point){ 0 };
}

/* The builtin has no call frame information, so it is read straight through. */
static bool place_jobs(struct plan *plan, const struct event_hook *queue, struct function *loop)
{
	struct module *module = loop->module;
	struct code_reader reader =
		module_reader(module, loop->address, loop->address + loop->size);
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
			hook_ends_at(hook, place_builtin_probe(plan, loop, point_after(reader),
							       ROLE_EVENT_END)) &&
			hook_begins_at(plan, hook, place_builtin_probe(plan, loop, at, ROLE_EVENT));
	}
	return placed;
}

/* Returns NULL, or why single jobs cannot be probed. */
static const char *plan_single_jobs(struct plan *plan, const struct event_hook *queue,
				    struct module *module)
{
	struct function *loop = function_named(module, "Builtins_RunMicrotasks");
	struct stat status;

	if (module->binary->arch->elf_machine != EM_X86_64)
		return "is not for x86-64";
	if (!loop)
		return "has no symbols for V8's builtins";
	if (fstat(module->binary->fd, &status) == 0 && !status.st_nlink)
		return "has been replaced, so V8 would copy its builtins with the probes in them";
	if (!guard_builtins(plan, function_named(module, BUILTINS_COPIER)))
		return "has a V8 that may copy its builtins with the probes in them";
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
	if (!calls(function, name))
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

		if (calls(callee, "uv_once"))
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
	struct function *submit = function_named(module, "uv__work_submit");
	struct function *done = function_named(module, "uv__work_done");

	submit = submit ?: find_submit(function_named(module, "uv_getnameinfo"));
	done = done ?: find_dispatcher(function_named(module, "uv_loop_init"), "uv_mutex_lock", 1);
	struct function *worker = find_dispatcher(submit, "uv_cond_wait", MAX_STEPS_TO_WORKER);

	if (submit && worker && done && hook_dispatch(plan, queue_work, &hook_pool_done, done) &&
	    hook_dispatch(plan, queue_work, &hook_pool_run, worker) &&
	    hook_at_entry(
		    plan,
		    events_add_hook(plan->events, module->binary, &hook_pool_submit, queue_work),
		    submit) &&
	    (calls(function, submit->name) || hook_at_entry(plan, queue_work, function)))
		return;
	warn_missing(
		"node:pool lacks requests: the thread pool of %s was not found, or takes no probes",
		module->binary->name);
}
