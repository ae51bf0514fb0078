#include "user/export/annotations.h"

#include <inttypes.h>

const char *const annotation_names[ANNOTATION_COUNT] = {
	[ANNOTATION_SRCLINE] = "srcline", [ANNOTATION_ARGUMENTS] = "arguments",
	[ANNOTATION_RETVAL] = "retval",	  [ANNOTATION_ENTRY] = "entry",
	[ANNOTATION_EXIT] = "exit",	  [ANNOTATION_MARKS] = "marks",
};

void annotations_add(struct annotations *annotations, const struct export_job *job,
		     const struct event *event)
{
	const struct trace_function *function = event->function;
	char **text = annotations->text;

	if (event->kind == EVENT_ENTRY) {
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
	return g_strdup(event->text);
}
