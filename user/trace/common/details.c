#include "user/trace/common/details.h"

#include "user/base/auto.h"
#include "user/base/text.h"

struct event_details *event_details_new(char *text)
{
	struct event_details *details = g_rc_box_new0(struct event_details);

	details->text = text;
	return details;
}

struct event_details *event_details_split_begin(struct event_details *end)
{
	struct event_details *begin = event_details_new(NULL);

	begin->named = (struct named_event){ .phase = event_phase_is_async(end->named.phase)
							      ? EVENT_PHASE_ASYNC_BEGIN
							      : EVENT_PHASE_BEGIN,
					     .name = end->named.name,
					     .title = end->named.title,
					     .category = end->named.category,
					     .id = end->named.id,
					     .flow = end->named.flow };
	begin->text = named_event_describe_phase(&begin->named);
	begin->strings = g_ptr_array_ref(end->strings);
	begin->stack = TAKE(end->stack);
	return begin;
}

const struct event_details *event_details_ref(const struct event_details *details)
{
	return details ? g_rc_box_acquire((void *)details) : NULL;
}

static void clear(void *pointer)
{
	struct event_details *details = pointer;

	g_free(details->text);
	g_clear_pointer(&details->stack, g_array_unref);
	g_clear_pointer(&details->values, g_array_unref);
	g_clear_pointer(&details->strings, g_ptr_array_unref);
}

void event_details_unref(const struct event_details *details)
{
	if (details)
		g_rc_box_release_full((void *)details, clear);
}

char *named_event_describe(const struct named_event *event, const char *phase)
{
	GString *text = g_string_new(event->name);

	if (event->category)
		g_string_append_printf(text, " [%s]", event->category);
	if (event->title)
		g_string_append_printf(text, " %s", event->title);
	if (phase)
		g_string_append_printf(text, " %s", phase);
	if (event->arguments)
		g_string_append_printf(text, " (%s)", event->arguments);
	return g_string_free(text, FALSE);
}

char *named_event_describe_phase(const struct named_event *event)
{
	static const char *const phase_words[] = {
		[EVENT_PHASE_BEGIN] = "begin",
		[EVENT_PHASE_END] = "end",
		[EVENT_PHASE_ASYNC_BEGIN] = "async begin",
		[EVENT_PHASE_ASYNC_END] = "async end",
	};

	return named_event_describe(event, phase_words[event->phase]);
}

char *source_position_describe(const char *file, unsigned line, unsigned column)
{
	if (!line)
		return g_strdup(file);
	return column ? g_strdup_printf("%s:%u:%u", file, line, column)
		      : g_strdup_printf("%s:%u", file, line);
}

char *stack_frame_describe(const struct stack_frame *frame)
{
	g_autofree char *place =
		frame->place ? source_position_describe(frame->place, frame->line, frame->column)
			     : NULL;
	const char *mark = frame->flags & STACK_FRAME_INLINED  ? INLINED_MARK
			   : frame->flags & STACK_FRAME_UNREAD ? " (inlined frames unknown)"
							       : "";

	return g_strconcat(frame->name, place ? " " : "", place ?: "", mark, NULL);
}

char *call_site_describe(const struct call_site *site)
{
	if (site->file)
		return source_position_describe(site->file, site->line, 0);
	return site->offset ? g_strdup_printf("%s+%#x", site->caller, site->offset)
			    : g_strdup(site->caller);
}

char *waker_describe(const struct wakeup *wakeup)
{
	if (wakeup->waker == WAKER_TIMER)
		return g_strdup("a timer");
	if (wakeup->waker == WAKER_IDLE_CPU)
		return g_strdup("an interrupt on an idle CPU");
	if (wakeup->waker != WAKER_THREAD)
		return g_strdup("an interrupt");
	g_autofree char *name = text_printable(wakeup->name);

	/* A thread outside the recorder's pid namespace has no id there. */
	return wakeup->tid ? g_strdup_printf("[%d] %s", wakeup->tid, name) : TAKE(name);
}

char *event_split_text(const struct event_details *details, char **rest)
{
	const char *text = details->text;
	const char *end = details->named.name ? text + strlen(details->named.name)
					      : strstr(text, " (") ?: text + strlen(text);

	if (g_str_has_prefix(end, " (") && g_str_has_suffix(end, ")"))
		*rest = g_strndup(end + strlen(" ("), strlen(end) - strlen(" ()"));
	else
		*rest = g_strdup(end + (*end == ' '));
	return g_strndup(text, end - text);
}
