#include "user/record/shortfalls.h"

#include <string.h>
#include <tracer.skel.h>

#include "user/base/containers.h"
#include "user/record/target/unprobeable.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool has_unnamed_calls(const struct module *module)
{
	VALUES_FOREACH (const struct function, function, module->functions) {
		/* `values_final` is set when a function goes into the trace, so this one was
		 * called. */
		if (function->values_final && !function->import &&
		    g_str_has_prefix(function->name, module->binary->name) &&
		    g_str_has_prefix(function->name + strlen(module->binary->name), "+0x"))
			return true;
	}
	return false;
}

static void note_stripped_files(const struct plan *plan)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	VALUES_FOREACH (const struct module, module, plan->modules) {
		if (module->binary && !module->is_runtime && has_unnamed_calls(module))
			g_ptr_array_add(names, (char *)module->binary->name);
	}
	if (!names->len)
		return;
	g_ptr_array_sort(names, compare_names);
	g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);

	debug_file_warn_stripped(list);
}

void shortfalls_note(struct outcome *outcome, struct plan *plan, const struct tracer_bpf *bpf)
{
	note_stripped_files(plan);
	unprobeable_note(plan, outcome);
	if (plan->roots_are_live_calls)
		outcome_note(
			outcome,
			"the program is too large to probe whole under --max-overhead, so only what its open calls led to was traced; choose with -F, or use --max-overhead=off");
	if (plan->lacks_libcalls)
		outcome_note(
			outcome,
			"the program is too large to probe its library calls under --max-overhead; --max-overhead=off would show them");
	if (bpf->bss->lost_switches)
		outcome_note(outcome, "%llu schedule events were lost because the buffer was full",
			     bpf->bss->lost_switches);
	if (bpf->bss->lost_task_records)
		outcome_note(
			outcome,
			"%llu forks, execs or exits were lost, so whole threads may be missing",
			bpf->bss->lost_task_records);
}
