#include "user/record/target/js_target.h"

#include "user/plan/js/js_probes.h"
#include "user/record/target/exec_file.h"

struct error *js_target_check_options(const struct record_options *options)
{
	if (options->js && options->pids)
		return error_hint(
			error_new(
				"--js cannot trace a running node, whose optimised code takes no probes"),
			"launch it with --js, or sample it with -g -p PID");
	if (options->js && overhead_limit(options) > 0)
		return error_hint(
			error_new(
				"--max-overhead cannot limit --js, since all functions share its probes"),
			"leave one of them out; -g samples JavaScript at little cost");
	return NULL;
}

static struct error *not_node(const char *path)
{
	return error_hint(error_new("--js traces node's JavaScript, and %s is not node", path),
			  "give node and its script as the command, or leave --js out");
}

struct error *js_target_check_script(const struct plan *plan, const char *path)
{
	g_autofree char *line = plan->options.js ? script_first_line(path) : NULL;

	return !line || g_regex_match_simple("[/\\s]node(js)?(\\s|$)", line, G_REGEX_RAW, 0)
		       ? NULL
		       : not_node(path);
}

struct error *js_target_check_program(const struct plan *plan, const char *path)
{
	return !plan->options.js || plan_js_engine(plan) ? NULL : not_node(path);
}
