#include "user/record/outcome/inlined_calls.h"

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/plan/inlined_roots.h"

void inlined_calls_note(struct plan *plan, struct outcome *outcome, struct writer *writer)
{
	__attribute__((cleanup(inlined_roots_clear))) struct inlined_roots roots =
		inlined_roots_find(plan);

	ARRAY_FOREACH (const struct inlined_root, root, roots.found) {
		const struct module *module = root->function->module;

		writer_inlined_copies(writer, path_base_name(module->path),
				      root->function->address - module->binary->base, root->copies);
	}
	if (roots.summary)
		outcome_note(outcome, "%s", roots.summary);
	POINTERS_FOREACH (const char, reason, roots.unsearched) {
		g_autofree char *text = g_strconcat(
			"an -F function may have inlined copies that were not found: ", reason,
			NULL);

		if (!g_ptr_array_find_with_equal_func(outcome->notes, text, g_str_equal, NULL))
			outcome_inform(outcome, "%s", text);
	}
}
