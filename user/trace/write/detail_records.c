#include "user/trace/write/detail_records.h"

#include <string.h>

#define MAX_TEXT_BYTES 1024
#define MAX_FRAMES 256
#define CUT_MARK "..."

_Static_assert((MAX_FRAMES + 1) * (sizeof(uint32_t) + 2 * (MAX_TEXT_BYTES + sizeof(CUT_MARK))) <=
		       MAX_DETAIL_BYTES,
	       "a reader takes the largest stack");

/* Returns where the record starts. */
static size_t begin_detail(GString *body)
{
	size_t start = body->len;

	g_string_set_size(body, start + sizeof(struct detail_record));
	return start;
}

static void end_detail(GString *body, size_t start, enum detail_kind kind)
{
	struct detail_record record = { .kind = kind, .size = body->len - start - sizeof(record) };

	memcpy(body->str + start, &record, sizeof(record));
}

static void add_text(GString *body, const char *text)
{
	size_t length = text ? strnlen(text, MAX_TEXT_BYTES) : 0;

	if (length)
		g_string_append_len(body, text, length);
	if (length && text[length])
		g_string_append(body, CUT_MARK);
	g_string_append_c(body, '\0');
}

static void add_frame(GString *body, const struct stack_frame *frame)
{
	uint32_t line = frame->line;

	g_string_append_len(body, (const char *)&line, sizeof(line));
	add_text(body, frame->name);
	add_text(body, frame->place);
}

/* Most stacks need no such record. */
static void add_frame_bodies(GString *body, const struct stack_frame *frames, size_t count)
{
	while (count && !frames[count - 1].column && !frames[count - 1].flags)
		count--;
	if (!count)
		return;
	size_t start = begin_detail(body);

	for (size_t i = 0; i < count; i++) {
		struct frame_body frame = { frames[i].column, frames[i].flags };

		g_string_append_len(body, (const char *)&frame, sizeof(frame));
	}
	end_detail(body, start, DETAIL_FRAMES);
}

static void add_stack(GString *body, const struct stack_frame *frames, size_t count)
{
	size_t start = begin_detail(body);

	for (size_t i = 0; i < MIN(count, MAX_FRAMES); i++)
		add_frame(body, &frames[i]);
	if (count > MAX_FRAMES)
		add_frame(body, &(struct stack_frame){ .name = CUT_MARK });
	end_detail(body, start, DETAIL_STACK);
	add_frame_bodies(body, frames, MIN(count, MAX_FRAMES));
}

static void add_call_site(GString *body, const struct call_site *site)
{
	uint32_t numbers[] = { site->line, site->offset };
	size_t start = begin_detail(body);

	g_string_append_len(body, (const char *)numbers, sizeof(numbers));
	add_text(body, site->caller);
	add_text(body, site->file);
	end_detail(body, start, DETAIL_CALL_SITE);
}

void detail_records_add_call(GString *body, const struct call_details *details)
{
	const struct call_values *values = &details->values;

	if (values->size) {
		size_t start = begin_detail(body);

		g_string_append_len(body, (const char *)&values->unavailable,
				    sizeof(values->unavailable));
		g_string_append_len(body, values->payload, values->size);
		end_detail(body, start, DETAIL_VALUES);
	}
	if (details->frame_count)
		add_stack(body, details->frames, details->frame_count);
	if (details->site)
		add_call_site(body, details->site);
}

static void add_span(GString *body, const struct named_event *event)
{
	struct span_body span = { .flow = event->flow,
				  .begin_time = event->times.begin_time,
				  .total_ns = event->times.total_ns,
				  .self_ns = event->times.self_ns,
				  .fresh_ns = event->times.fresh_ns,
				  .ending = event->ending };
	size_t start = begin_detail(body);

	g_string_append_len(body, (const char *)&span, sizeof(span));
	end_detail(body, start, DETAIL_SPAN);
}

void detail_records_add_event(GString *body, const struct named_event *event)
{
	struct event_body fixed = { .id = event->id, .phase = event->phase };
	size_t start = begin_detail(body);

	g_string_append_len(body, (const char *)&fixed, sizeof(fixed));
	add_text(body, event->name);
	add_text(body, event->title);
	add_text(body, event->category);
	add_text(body, event->arguments);
	end_detail(body, start, DETAIL_EVENT);
	if (event->flow || event->ending || event->times.begin_time)
		add_span(body, event);
	if (event->stack)
		add_stack(body, (const struct stack_frame *)event->stack->data, event->stack->len);
}
