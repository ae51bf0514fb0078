#include "user/cli/commands.h"
#include "user/plan/ahead.h"
#include "user/plan/describe.h"
#include "user/plan/event_probes.h"
#include "user/plan/unmatched.h"
#include "user/record/stub/trial.h"
#include "user/record/target/js_target.h"
#include "user/record/target/launch.h"
#include "user/record/target/target_plan.h"
#include "user/view/output/output.h"

static struct error *plan_command(struct loaded_files *files, char **command,
				  struct process_code *code)
{
	g_autofree char *path = NULL;
	const char *name = *command;
	bool is_script;

	TRY(launch_find_program(name, &path, &is_script));
	if (is_script)
		return error_hint(error_new("%s is a script", name),
				  "give the program that it runs");
	return loaded_files_add_command(files, path, command + 1, code);
}

struct error *command_plan(const struct config *config)
{
	AUTO(plan) struct plan *plan = NULL;
	g_autoptr(GArray) pids = NULL;

	if (!config->filter.list_events || *config->operands)
		TRY(target_check_choice(&config->record, config->operands));
	TRY(target_plan_new(&config->record, &config->filter, &plan));
	AUTO(loaded_files) struct loaded_files *files = loaded_files_new(plan);
	AUTO(process_code) struct process_code *code = process_code_new(plan, NULL, NULL);

	TRY(target_list_processes(&config->record, &pids));
	if (pids)
		TRY(target_plan_processes(plan, files, &config->record, pids, code));
	else if (*config->operands)
		TRY(plan_command(files, config->operands, code));
	if (*config->operands)
		TRY(js_target_check_program(plan, *config->operands));
	TRY(plan_check_patterns(plan, MATCH_NOW));
	plan_grow_ahead(plan, code, plan->capacity);
	g_autofree char *text = config->filter.list_events
					? plan_list_events(plan)
					: plan_describe(plan, stub_trial_check_host());
	AUTO(output) struct output *output = output_new(&config->view);

	output_text(output, text);
	return output_finish(output);
}
