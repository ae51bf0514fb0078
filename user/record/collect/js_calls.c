#include "user/record/collect/js_calls.h"

#include "user/calls/js_frames.h"
#include "user/plan/describe.h"
#include "user/plan/js/js_functions.h"
#include "user/plan/js/js_probes.h"
#include "user/record/collect/hit_values.h"
#include "user/record/collect/trace_sink.h"

static struct function *entered_function(struct thread *thread, const struct hit *hit)
{
	struct trace_sink *sink = thread->sink;
	struct plan *plan = thread->process->tasks->plan;
	struct value_sample id = hit_values_sample(thread, js_function_id_read);
	struct value_sample object = hit_values_sample(thread, js_function_object_read);
	struct sample_frame_name name;
	uint32_t frame = id.available && object.available
				 ? sampling_function_frame(sink->sampling, thread->process->pid,
							   id.word, hit->time, &name)
				 : 0;

	if (!frame) {
		outcome_note(
			sink->outcome,
			"some JavaScript calls could not be named, so they are shown as [js] and no pattern chose them; a larger -b may help");
		return plan->js;
	}
	bool is_resumed = hit->target == object.word;
	struct function **function =
		ARRAY_SLOT(struct function *, sink->js_functions, 2 * frame + is_resumed);

	return *function ?: (*function = plan_js_function(plan, &name, is_resumed));
}

static void call_binding(struct thread *thread, const struct hit *hit)
{
	struct callee callee = process_code_callee(thread->process->code, hit->probe->owner->module,
						   NULL, hit->target);

	/* The functions that call a binding also ask whether V8's own tracing is on. */
	if (!strstr(callee.shown->name, "TracingController"))
		js_frames_call_binding(thread->stack, hit, callee.shown);
}

static void note_escape(struct thread *thread, const struct hit *hit)
{
	g_autofree char *name = function_display_name(hit->probe->owner);

	outcome_note(
		thread->sink->outcome,
		"calls are missing where JavaScript ran outside V8's interpreter, after %s; start node without V8's flags, or with --no-validate-asm if it runs asm.js",
		name);
}

void js_calls_hit(struct thread *thread, const struct hit *hit)
{
	unsigned roles = hit->probe->roles;

	if (roles & ROLE_JS_EXIT)
		js_frames_return(thread->stack, hit);
	if (roles & ROLE_JS_ENTRY) {
		/* BPF reads the function after the time, which would bill that work to the call. */
		call_filter_costs(thread->filter)->after_ns += thread->capture_ns;
		js_frames_enter(thread->stack, hit, entered_function(thread, hit));
	}
	if (roles & ROLE_JS_BINDING)
		call_binding(thread, hit);
	if (roles & ROLE_JS_ESCAPE)
		note_escape(thread, hit);
}
