#include "user/trace/parse/detail_file.h"

#include "user/base/containers.h"

static const char *const phase_words[] = {
	[EVENT_PHASE_BEGIN] = "begin",
	[EVENT_PHASE_END] = "end",
	[EVENT_PHASE_ASYNC_BEGIN] = "async begin",
	[EVENT_PHASE_ASYNC_END] = "async end",
};

/* Moves `*next` past `count` strings. False if they do not end before `end`. */
static bool take_strings(const uint8_t **next, const uint8_t *end, const char **strings,
			 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint8_t *terminator = memchr(*next, '\0', end - *next);

		if (!terminator)
			return false;
		strings[i] = (const char *)*next;
		*next = terminator + 1;
	}
	return true;
}

bool detail_decode_stack(const struct trace_files *files, const uint8_t *body, size_t size,
			 enum demangle_mode mode, struct event_details *details)
{
	const uint8_t *end = body + size;

	if (!details->stack)
		details->stack = ARRAY_NEW(struct stack_frame);
	while ((size_t)(end - body) > sizeof(uint32_t)) {
		struct stack_frame frame = { .line = trace_files_integer(files, body,
									 sizeof(uint32_t)) };
		const char *strings[2];

		body += sizeof(uint32_t);
		if (!take_strings(&body, end, strings, G_N_ELEMENTS(strings)))
			return false;
		g_autofree char *name = demangle(strings[0], mode);

		frame.name = event_details_keep(details, name) ?: "[unknown]";
		frame.place = event_details_keep(details, strings[1]);
		g_array_append_val(details->stack, frame);
	}
	return body == end;
}

bool detail_decode_event(const struct trace_files *files, const uint8_t *body, size_t size,
			 bool no_values, struct event_details *details)
{
	const char *strings[4];

	if (size < sizeof(struct event_body))
		return false;
	const uint8_t *next = body + sizeof(struct event_body);
	uint64_t phase = TRACE_FIELD(files, body, struct event_body, phase);

	if (phase >= G_N_ELEMENTS(phase_words) ||
	    !take_strings(&next, body + size, strings, G_N_ELEMENTS(strings)) || !*strings[0])
		return false;
	details->named = (struct named_event){
		.phase = phase,
		.id = TRACE_FIELD(files, body, struct event_body, id),
		.name = event_details_keep(details, strings[0]),
		.title = event_details_keep(details, strings[1]),
		.category = event_details_keep(details, strings[2]),
		.arguments = no_values ? NULL : event_details_keep(details, strings[3]),
	};
	g_free(details->text);
	details->text = named_event_describe(&details->named, phase_words[phase]);
	return true;
}

struct event_details *wakeup_file_find(struct side_file *file, uint64_t time)
{
	struct cursor *cursor = &file->cursor;
	uint64_t key;

	while ((key = side_file_peek(file)) < time)
		cursor->next += sizeof(struct wakeup_record);
	if (key != time)
		return NULL;
	struct event_details *details = event_details_new(NULL);

#define VALUE(member) TRACE_FIELD(cursor->files, cursor->next, struct wakeup_record, member)
	details->wakeup = (struct wakeup){ .time = MIN(VALUE(time), time),
					   .waker = VALUE(waker),
					   .tid = VALUE(tid),
					   .pid = VALUE(pid) };
#undef VALUE
	memcpy(details->wakeup.name, cursor->next + offsetof(struct wakeup_record, name),
	       sizeof(details->wakeup.name) - 1);
	return details;
}
