#include "user/export/annotations.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/view/output/format.h"

const char *const annotation_names[ANNOTATION_COUNT] = {
	[ANNOTATION_SRCLINE] = "srcline",    [ANNOTATION_ARGUMENTS] = "arguments",
	[ANNOTATION_RETVAL] = "retval",	     [ANNOTATION_ENTRY] = "entry",
	[ANNOTATION_EXIT] = "exit",	     [ANNOTATION_MARKS] = "marks",
	[ANNOTATION_STACK] = "stack",	     [ANNOTATION_WAKER] = "woken_by",
	[ANNOTATION_CPU_WAIT] = "cpu_wait",  [ANNOTATION_PHASE] = "phase",
	[ANNOTATION_RESULT] = "result",	     [ANNOTATION_DURATION] = "duration",
	[ANNOTATION_WAITED] = "waited",	     [ANNOTATION_OVERHEAD] = "mostly_overhead",
	[ANNOTATION_CALL_SITE] = "callsite",
};

static char *describe_stack(const GArray *stack)
{
	GString *lines = g_string_new(NULL);

	ARRAY_FOREACH (const struct stack_frame, frame, stack) {
		g_autofree char *line = stack_frame_describe(frame);

		g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", line);
	}
	return g_string_free(lines, FALSE);
}

static void annotate_instant(char **text, const struct event_details *details)
{
	const struct named_event *event = &details->named;
	bool ends = event->phase != EVENT_PHASE_INSTANT && !event_phase_begins(event->phase);

	text[ends ? ANNOTATION_RESULT : ANNOTATION_ARGUMENTS] = g_strdup(event->arguments);
	if (details->stack)
		text[ANNOTATION_STACK] = describe_stack(details->stack);
	if (ends && !details->span)
		text[ANNOTATION_PHASE] = g_strdup("end of a span that began earlier");
}

void annotations_add(struct annotations *annotations, const struct export_job *job,
		     const struct event *event)
{
	const struct trace_function *function = event->function;
	char **text = annotations->text;

	/* A slice has real timestamps, so it also covers the call's waits for the tracer. */
	if (event->waited_ns) {
		text[ANNOTATION_DURATION] = duration_text(event->total_ns);
		text[ANNOTATION_WAITED] = duration_text(event->waited_ns);
	}
	if (!function) {
		if (event->details)
			annotate_instant(text, event->details);
		return;
	}
	if (event->kind == EVENT_ENTRY) {
		if (event->details && event->details->stack)
			text[ANNOTATION_STACK] = describe_stack(event->details->stack);
		if (event->details)
			text[ANNOTATION_CALL_SITE] = g_strdup(event->details->call_site);
		if (job->view->srcline && function->source_file)
			text[ANNOTATION_SRCLINE] = g_strdup_printf("%s:%u", function->source_file,
								   function->source_line);
		if (event->text)
			text[ANNOTATION_ARGUMENTS] = g_strdup_printf("(%s)", event->text);
		if (event->made_up)
			text[ANNOTATION_ENTRY] = g_strdup("already open");
		return;
	}
	text[ANNOTATION_RETVAL] = g_strdup(event->text);
	if (event->made_up)
		text[ANNOTATION_EXIT] = g_strdup("still open");
	if (event_wakeup(event)) {
		text[ANNOTATION_WAKER] = waker_describe(event_wakeup(event));
		text[ANNOTATION_CPU_WAIT] = duration_text(event->time - event_wakeup(event)->time);
	}
	if (call_is_mostly_overhead(event))
		text[ANNOTATION_OVERHEAD] = duration_text(event->overhead_ns);
	if (event->marks)
		text[ANNOTATION_MARKS] = marks_describe(event->marks);
}

void annotations_clear(struct annotations *annotations)
{
	for (int i = 0; i < ANNOTATION_COUNT; i++)
		g_clear_pointer(&annotations->text[i], g_free);
}

char *instant_name(const struct event *event)
{
	if (event->kind == EVENT_LOST)
		return g_strdup_printf("LOST %" PRIu64 " records", event->lost);
	return g_strdup(event->details->named.title ?: event->details->named.name ?: event->text);
}

const char *instant_category(const struct event *event)
{
	return event->details ? event->details->named.category ?: event->details->named.name : NULL;
}

uint64_t instant_span(const struct event *event)
{
	return event->details ? event->details->span : 0;
}
