#include "user/plan/model/watched.h"

#include <inttypes.h>

#include "user/base/containers.h"

static struct error *check_variable(const struct module *program, const char *name,
				    struct variable variable)
{
	if (!variable.matches)
		return error_hint(
			error_new("%s has no variable '%s'", program->binary->name, name),
			"name a global or static variable of the program itself, which needs its symbols");
	if (variable.matches > 1)
		return error_hint(error_new("%s has %u static variables named '%s'",
					    program->binary->name, variable.matches, name),
				  "watch one whose name is unique");
	if (variable.is_thread_local)
		return error_hint(error_new("the variable '%s' is thread-local", name),
				  "watch one that all threads share");
	if (!variable.size || variable.size > sizeof(uint64_t))
		return error_hint(
			error_new("the variable '%s' has %" PRIu64 " bytes", name, variable.size),
			"watch one of 1 to 8 bytes");
	return NULL;
}

const struct variable *watched_variable(struct module *program, unsigned index)
{
	const struct watch_points *points = &plan_of(program)->options.watch;

	if (!program->plan->watched) {
		program->plan->watched = g_new0(struct variable, points->variable_count);
		for (unsigned i = 0; i < points->variable_count; i++) {
			struct variable found = module_find_variable(program, points->variables[i]);
			AUTO(error)
			struct error *err = check_variable(program, points->variables[i], found);

			if (!err)
				program->plan->watched[i] = found;
		}
	}
	return &program->plan->watched[index];
}

/* A program that has the name explains the failure best, and otherwise the first one. */
static struct error *check_name(const struct plan *plan, unsigned index)
{
	const char *name = plan->options.watch.variables[index];
	const struct module *blamed = NULL;
	struct variable faulty = { 0 };

	POINTERS_FOREACH (struct module, module, plan->modules) {
		if (!module->is_program)
			continue;
		if (watched_variable(module, index)->size)
			return NULL;
		struct variable found = module_find_variable(module, name);

		if (!blamed || found.matches) {
			blamed = module;
			faulty = found;
		}
	}
	return blamed ? check_variable(blamed, name, faulty) : NULL;
}

struct error *watched_check(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->options.watch.variable_count; i++)
		TRY(check_name(plan, i));
	return NULL;
}
