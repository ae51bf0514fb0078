#include "user/plan/js/js_functions.h"

#include "user/filter/js_call_name.h"

static char *whole_name(const struct sample_frame_name *frame, bool is_resumed)
{
	GString *name = g_string_new(frame->symbol ?: SAMPLE_ANONYMOUS);

	if (frame->script)
		g_string_append_printf(name, " %s", frame->script);
	if (frame->script && frame->line)
		g_string_append_printf(name, frame->column ? ":%u:%u" : ":%u", frame->line,
				       frame->column);
	g_string_append(name, is_resumed ? JS_RESUMED : "");
	return g_string_free(name, FALSE);
}

struct function *plan_js_function(struct plan *plan, const struct sample_frame_name *frame,
				  bool is_resumed)
{
	struct module *module = plan->js->module;
	g_autofree char *whole = whole_name(frame, is_resumed);
	struct function *function = plan_meet_function(module_add_to_stand_in(module, whole));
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
