#include "user/plan/place/value_reads.h"

#include "user/base/containers.h"
#include "user/plan/place/probes.h"

static const struct value_list *result_of(struct function *function)
{
	const struct function_values *values = function ? function_values(function) : NULL;

	return values ? values->result : NULL;
}

static void add_reads(struct plan *plan, struct probe *probe, const struct value_set *reads)
{
	uint16_t before = probe->spec.values;

	probe->spec.values =
		value_sets_extend(plan->value_sets, before, reads->reads, reads->count);
	if (reads->has_counters)
		probe->spec.values = value_sets_add_counters(plan->value_sets, probe->spec.values);
	if (probe->spec.values != before)
		probe_set_flags(plan, probe, 0, 0);
}

static bool has_counters(const struct function *function)
{
	return function && (actions_of(function) & ACTION_READ);
}

static void read_counters(struct plan *plan, struct probe *probe, const struct function *function)
{
	if (has_counters(function))
		add_reads(plan, probe, &(struct value_set){ .has_counters = true });
}

/* A store that a probe slid past would seem to belong to the wrong call. */
static bool watches_variables(const struct plan *plan)
{
	return plan->options.watch.variable_count;
}

/*
 * A tail callee returns for its callers too, and a pointer can lead anywhere. Such returns make
 * every read that any result needs, but for floats, which cost a context switch.
 */
static void read_any_result(struct plan *plan, struct probe *probe, enum result_source source)
{
	struct any_result *any = &plan->any_results[source];

	if (probe->reads_any_result & 1 << source)
		return;
	probe->reads_any_result |= 1 << source;
	g_ptr_array_add(any->probes, probe);
	add_reads(plan, probe, value_sets_at(plan->value_sets, any->set));
}

static void set_any_result(struct plan *plan, struct any_result *any, uint16_t set)
{
	if (any->set == set)
		return;
	any->set = set;
	POINTERS_FOREACH (struct probe, probe, any->probes)
		add_reads(plan, probe, value_sets_at(plan->value_sets, any->set));
}

static void add_any_result(struct plan *plan, enum result_source source, struct value_read read)
{
	struct any_result *any = &plan->any_results[source];

	set_any_result(plan, any, value_sets_extend(plan->value_sets, any->set, &read, 1));
}

static bool may_return_for_another(struct function *callee)
{
	const struct body *body = callee && !skip_reason_of(callee) ? function_body(callee) : NULL;

	if (!body)
		return !callee || (callee->import && !function_values(callee));
	ARRAY_FOREACH (const struct site, site, body->sites) {
		if (site->kind == SITE_TAIL)
			return true;
	}
	return false;
}

static bool has_read(const struct value_list *list, const struct value_read *read)
{
	for (unsigned i = 0; list && i < list->reads.count; i++) {
		if (read_covers(&list->reads.reads[i], read))
			return true;
	}
	return false;
}

/* Whether a tail call may lead to a function of the program that does not make this read itself. */
static bool may_end_without(struct function *function, const struct value_read *read)
{
	if (function->is_libcall)
		return false;
	const struct body *body = function_body(function);

	if (!body)
		return true;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		struct function *callee =
			site->kind == SITE_TAIL ? site_callee(function->module, site) : NULL;

		if (site->kind == SITE_TAIL &&
		    !(callee && (callee->is_libcall || has_read(result_of(callee), read))))
			return true;
	}
	return false;
}

/* A string costs a stub a trap, so it is read only if a tail call can lead to the return. */
static void expect_result(struct plan *plan, struct function *function)
{
	const struct value_list *result = result_of(function);

	for (unsigned i = 0; result && i < result->reads.count; i++) {
		struct value_read read = result->reads.reads[i];

		if (read.source != VALUE_IN_REGISTER)
			continue;
		add_any_result(plan, FROM_ANYWHERE, read);
		if (read.follow && !may_end_without(function, &read))
			read.follow = FOLLOW_NOTHING;
		add_any_result(plan, FROM_PROGRAM, read);
	}
}

/* Only a function that ends in a tail call can end at the return of another in the program. */
static void expect_counters(struct plan *plan, struct function *function)
{
	for (int source = 0; has_counters(function) && source < RESULT_SOURCES; source++) {
		struct any_result *any = &plan->any_results[source];

		if (source == FROM_ANYWHERE ||
		    (!function->is_libcall && may_return_for_another(function)))
			set_any_result(plan, any,
				       value_sets_add_counters(plan->value_sets, any->set));
	}
}

void read_result(struct plan *plan, struct probe *resume, struct function *function)
{
	if (resume && resume->sees_result)
		read_counters(plan, resume, function);
	if (resume && resume->sees_result && result_of(function))
		add_reads(plan, resume, &result_of(function)->reads);
}

static void read_arguments(struct plan *plan, struct probe *probe, const struct value_list *list,
			   bool at_call)
{
	if (!list)
		return;
	struct value_set reads = list->reads;

	for (unsigned i = 0; at_call && i < reads.count; i++)
		reads.reads[i] = read_at_call(reads.reads[i]);
	add_reads(plan, probe, &reads);
}

/* For a probe at which calls to `function` begin. */
static void read_beginning(struct plan *plan, struct probe *probe, struct function *function,
			   bool sees_arguments, bool at_call)
{
	const struct function_values *values = function_values(function);

	if (actions_of(function) & ACTION_STACK)
		probe_set_flags(plan, probe, PROBE_READ_STACK, 0);
	read_counters(plan, probe, function);
	expect_counters(plan, function);
	expect_result(plan, function);
	if (!values || !sees_arguments)
		return;
	read_arguments(plan, probe, values->tested, at_call);
	read_arguments(plan, probe, values->arguments, at_call);
}

bool wants_results(const struct plan *plan)
{
	return values_want_results(plan->values) ||
	       (selector_actions(plan->selector) & ACTION_READ) || watches_variables(plan);
}

/* The DWARF of the library that defines an import may give types that its name does not. */
static bool is_unsettled(struct function *callee)
{
	return callee->import && (!function_values(callee) || g_str_has_prefix(callee->name, "_Z"));
}

struct probe_point resume_point(struct plan *plan, struct module *module, const struct site *site)
{
	if (!wants_results(plan) || !site->resume.address)
		return site->resume;
	struct function *callee = site_callee(module, site);
	bool may_have_result = result_of(callee) || may_return_for_another(callee) ||
			       is_unsettled(callee) || has_counters(callee) ||
			       watches_variables(plan);
	struct probe_point exact = may_have_result ? point_at(module, site->end) : site->resume;

	return exact.address ? exact : site->resume;
}

bool wants_arguments(struct function *function)
{
	const struct function_values *values = function_values(function);

	return (values && (values->arguments || values->tested)) || has_counters(function) ||
	       watches_variables(plan_of(function->module));
}

void read_at_entry(struct plan *plan, struct probe *probe)
{
	struct function *function = probe->owner;

	probe->sees_own_arguments =
		function->import || probe->address == function->address ||
		(wants_arguments(function) &&
		 probe->address == point_at(function->module, function->address).address);
	read_beginning(plan, probe, function, probe->sees_own_arguments, false);
}

void read_at_resume(struct plan *plan, struct probe *probe, struct function *callee)
{
	if (!wants_results(plan))
		return;
	probe->sees_result |= RESULT_OF_CALLEE;
	read_result(plan, probe, callee);
	if (may_return_for_another(callee))
		read_any_result(plan, probe, FROM_ANYWHERE);
}

void read_at_leave(struct plan *plan, struct probe *probe)
{
	if (!wants_results(plan))
		return;
	probe->sees_result |= RESULT_OF_OWNER;
	read_result(plan, probe, probe->owner);
	read_any_result(plan, probe,
			probe->owner->module->plan->has_all_entries ? FROM_PROGRAM : FROM_ANYWHERE);
}

void read_at_transfer(struct plan *plan, struct probe *probe, const struct site *site)
{
	struct function *callee = probe->callee;

	if (!plan_wants_details(plan))
		return;
	probe->sees_callee_arguments = !site->at_is_early;
	if (probe->resume &&
	    probe->resume->address == point_at(probe->owner->module, site->end).address)
		read_at_resume(plan, probe->resume, callee);
	if (callee)
		read_beginning(plan, probe, callee, probe->sees_callee_arguments,
			       site->kind == SITE_CALL);
	/* Where every entry is probed, there are too many pairs of site and callee to wait for. */
	if ((!callee || is_unsettled(callee)) && !probe->owner->module->plan->has_all_entries)
		probe_set_flags(plan, probe, PROBE_HOLD_VALUES, 0);
}

void read_for_callee(struct plan *plan, struct probe *probe, struct callee callee)
{
	if (!callee.shown)
		return;
	if (callee.shown->import && callee.actual)
		function_learn_values(callee.shown, callee.actual);
	read_beginning(plan, probe, callee.shown, probe->sees_callee_arguments,
		       probe->roles & ROLE_CALL);
	read_result(plan, probe->resume, callee.shown);
}
