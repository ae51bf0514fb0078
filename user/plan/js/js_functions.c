#include "user/plan/js/js_functions.h"

#include "user/filter/js_call_name.h"
#include "user/trace/common/frame_name.h"

struct function *plan_js_function(struct plan *plan, const struct sample_frame_name *frame,
				  bool is_resumed)
{
	struct module *module = plan->js->module;
	g_autofree char *sampled = frame_name_whole(frame, DEMANGLE_NONE);
	g_autofree char *whole = g_strconcat(sampled, is_resumed ? JS_RESUMED : "", NULL);
	struct function *function = plan_meet_function(
		module_add_stand_in(module, g_hash_table_size(module->functions), 1, whole));
	struct selection *selection = function->selection;
	struct js_call_name name = { whole, frame->script, frame->line };

	if (frame->script)
		selection->script = g_string_chunk_insert_const(module->names, frame->script);
	selection->script_line = frame->line;
	js_call_name_learn(&name, plan->selector);
	js_call_name_match(&name, plan->selector, &selection->rule);
	selection_hide_unpatched(function);
	return function;
}
