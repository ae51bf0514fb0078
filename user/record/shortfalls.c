#include "user/record/shortfalls.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/record/uprobe/unprobeable.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool has_unnamed_calls(const struct module *module)
{
	VALUES_FOREACH (const struct function, function, module->functions) {
		/* Its values are made final when its name goes into the trace. */
		if (function->values_final && !function->import &&
		    g_str_has_prefix(function->name, module->binary->name) &&
		    g_str_has_prefix(function->name + strlen(module->binary->name), "+0x"))
			return true;
	}
	return false;
}

static void note_stripped_files(struct recording *recording)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	VALUES_FOREACH (const struct module, module, recording->plan->modules) {
		if (module->binary && !module->is_runtime && has_unnamed_calls(module))
			g_ptr_array_add(names, (char *)module->binary->name);
	}
	if (!names->len)
		return;
	g_ptr_array_sort(names, compare_names);
	g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);

	debug_file_warn_stripped(list);
}

void shortfalls_note(struct recording *recording)
{
	note_stripped_files(recording);
	unprobeable_note(recording->plan, recording->outcome);
	if (recording->plan->roots_are_live_calls)
		outcome_note(
			recording->outcome,
			"the program is too large to probe whole under --max-overhead, so only what its open calls led to was traced; choose with -F, or use --max-overhead=off");
	if (recording->plan->lacks_libcalls)
		outcome_note(
			recording->outcome,
			"the program is too large to probe its library calls under --max-overhead; --max-overhead=off would show them");
	if (tracer_lost_switches(recording->tracer))
		outcome_note(recording->outcome,
			     "%" PRIu64 " schedule events were lost because the buffer was full",
			     tracer_lost_switches(recording->tracer));
	if (tracer_lost_task_records(recording->tracer))
		outcome_note(recording->outcome,
			     "%" PRIu64
			     " forks, execs or exits were lost, so whole threads may be missing",
			     tracer_lost_task_records(recording->tracer));
}

void shortfalls_note_early_end(struct recording *recording)
{
	if (!recording->failure)
		return;
	if (error_code(recording->failure) == EFBIG && recording->options->max_bytes) {
		outcome_note(recording->outcome, "the recording ended early, at --max-size");
		error_free(TAKE(recording->failure));
	} else {
		writer_note(recording->writer, "the recording ended early, on an error");
	}
}
