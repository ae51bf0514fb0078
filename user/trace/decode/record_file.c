#include "user/trace/decode/record_file.h"

#include "user/base/text.h"
#include "user/trace/decode/stack_details.h"
#include "user/trace/decode/tested_arguments.h"

/* A few days. Anything longer is damage, and would soon overflow a sum. */
#define MAX_COST_NS (UINT64_C(1) << 48)

void record_file_init(struct record_file *file, const struct catalog *catalog,
		      const struct task *task, size_t chunk)
{
	*file = (struct record_file){ .limit = UINT64_MAX, .catalog = catalog, .task = task };
	cursor_init(&file->cursor, catalog->files, g_strdup_printf("%d.dat", task->public.tid),
		    chunk);
	side_file_init(&file->marks, catalog->files, task->public.tid, "marks", MARKS_MAGIC,
		       sizeof(struct mark_record));
	side_file_init(&file->details, catalog->files, task->public.tid, "details", DETAILS_MAGIC,
		       sizeof(struct detail_record));
	side_file_init(&file->costs, catalog->files, task->public.tid, "costs", COSTS_MAGIC,
		       sizeof(struct cost_record));
}

void record_file_clear(struct record_file *file)
{
	cursor_clear(&file->cursor);
	cursor_clear(&file->marks.cursor);
	cursor_clear(&file->details.cursor);
	cursor_clear(&file->costs.cursor);
}

void record_file_set_limit(struct record_file *file, uint64_t limit)
{
	file->limit = limit;
	file->view_until = 0;
	file->plain_until_index = 0;
	file->marks.has_ended = file->details.has_ended = file->costs.has_ended = false;
	if (file->catalog->has_record_costs)
		file->usual_cost_ns = MIN(file->catalog->cost.per_call_ns / 2, MAX_COST_NS);
}

/* Returns the index of the next record with marks. */
static uint64_t take_marks(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->marks.cursor;
	uint64_t index;

	while ((index = side_file_peek(&file->marks)) <= file->index) {
		if (index == file->index)
			record->marks |=
				TRACE_FIELD(cursor->files, cursor->next, struct mark_record, marks);
		cursor->next += sizeof(struct mark_record);
	}
	return index;
}

/* Returns the index of the next record with a cost of its own. */
static uint64_t take_cost(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->costs.cursor;
	uint64_t index;

	while ((index = side_file_peek(&file->costs)) <= file->index) {
		uint64_t cost_ns =
			TRACE_FIELD(cursor->files, cursor->next, struct cost_record, cost_ns);

		if (cost_ns > MAX_COST_NS) {
			cursor_reject_record(cursor);
			return UINT64_MAX;
		}
		if (index == file->index)
			record->cost_ns = cost_ns;
		cursor->next += sizeof(struct cost_record);
	}
	return index;
}

/* Returns a printable copy that lasts as long as the details, or NULL for an empty text. */
static const char *keep(struct event_details *details, const char *raw)
{
	if (!*raw)
		return NULL;
	char *text = text_printable(raw);

	if (!details->strings)
		details->strings = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(details->strings, text);
	return text;
}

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

/* The decoders return false if the body is malformed. */
static bool decode_stack(const struct trace_files *files, const uint8_t *body, size_t size,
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

		frame.name = keep(details, name) ?: "[unknown]";
		frame.place = keep(details, strings[1]);
		g_array_append_val(details->stack, frame);
	}
	return body == end;
}

static bool decode_call_site(const struct trace_files *files, const uint8_t *body, size_t size,
			     enum demangle_mode mode, struct event_details *details)
{
	const size_t word = sizeof(uint32_t);
	const char *strings[2];

	if (size < 2 * word)
		return false;
	const uint8_t *next = body + 2 * word;

	if (!take_strings(&next, body + size, strings, G_N_ELEMENTS(strings)))
		return false;
	g_autofree char *caller = demangle(strings[0], mode);
	g_autofree char *text = call_site_describe(&(struct call_site){
		caller, *strings[1] ? strings[1] : NULL, trace_files_integer(files, body, word),
		trace_files_integer(files, body + word, word) });

	details->call_site = keep(details, text);
	return true;
}

static bool decode_event(const struct trace_files *files, const uint8_t *body, size_t size,
			 bool no_values, struct event_details *details)
{
	const char *strings[4];

	if (size < sizeof(struct event_body))
		return false;
	const uint8_t *next = body + sizeof(struct event_body);
	uint64_t phase = TRACE_FIELD(files, body, struct event_body, phase);

	if (phase > EVENT_PHASE_ASYNC_END ||
	    !take_strings(&next, body + size, strings, G_N_ELEMENTS(strings)) || !*strings[0])
		return false;
	details->named = (struct named_event){
		.phase = phase,
		.id = TRACE_FIELD(files, body, struct event_body, id),
		.name = keep(details, strings[0]),
		.title = keep(details, strings[1]),
		.category = keep(details, strings[2]),
		.arguments = no_values ? NULL : keep(details, strings[3]),
	};
	g_free(details->text);
	details->text = named_event_describe_phase(&details->named);
	return true;
}

static bool decode_span(const struct trace_files *files, const uint8_t *body, size_t size,
			const struct record *record)
{
	struct named_event *event = &record->details->named;

	if (size < sizeof(struct span_body) || !event->name)
		return false;
	uint64_t ending = TRACE_FIELD(files, body, struct span_body, ending);
	struct span_times times = { TRACE_FIELD(files, body, struct span_body, begin_time),
				    TRACE_FIELD(files, body, struct span_body, total_ns),
				    TRACE_FIELD(files, body, struct span_body, self_ns),
				    TRACE_FIELD(files, body, struct span_body, fresh_ns) };

	if (ending > SPAN_END_UNSEEN || times.begin_time > record->time ||
	    times.total_ns > record->time - times.begin_time ||
	    MAX(times.self_ns, times.fresh_ns) > times.total_ns)
		return false;
	event->flow = TRACE_FIELD(files, body, struct span_body, flow);
	event->ending = ending;
	event->times = times;
	if (ending) {
		event->arguments = ending == SPAN_STILL_OPEN ? "still open" : "end unseen";
		g_free(record->details->text);
		record->details->text = named_event_describe_phase(event);
	}
	return true;
}

static void test_conditions(const struct record_file *file, struct record *record,
			    struct call_values values)
{
	struct selector *selector = file->catalog->functions->selector;

	if (record->type != CALL_RECORD_ENTRY || !(selector_actions(selector) & ACTION_CONDITION))
		return;
	struct resolved_function *function = address_view_function(file->view, record->value);

	if (!function->public.rule.conditions)
		return;
	struct condition_result result =
		tested_arguments_test(file->catalog->payloads, selector, function, values);

	if (!record->details)
		record->details = event_details_new(NULL);
	record->details->met = result.met;
	record->details->is_tested = !result.is_partial;
}

static bool decode_values(const struct record_file *file, struct record *record,
			  const uint8_t *body, size_t size)
{
	if (record->type > CALL_RECORD_EXIT || record->details->text ||
	    !payload_decode_detail(file->catalog->payloads, body, size, file->view,
				   address_view_function(file->view, record->value),
				   record->type == CALL_RECORD_EXIT, &record->details->text))
		return false;
	test_conditions(file, record,
			(struct call_values){
				body + sizeof(uint64_t), size - sizeof(uint64_t),
				trace_files_integer(file->cursor.files, body, sizeof(uint64_t)) });
	return true;
}

static bool decode_detail(struct record_file *file, struct record *record, size_t size)
{
	struct cursor *cursor = &file->details.cursor;
	const uint8_t *body = cursor->next + sizeof(struct detail_record);

	if (!record->details)
		record->details = event_details_new(NULL);
	switch (TRACE_FIELD(cursor->files, cursor->next, struct detail_record, kind)) {
	case DETAIL_VALUES:
		return decode_values(file, record, body, size);
	case DETAIL_CALL_SITE:
		return decode_call_site(cursor->files, body, size,
					file->catalog->functions->filter->demangle,
					record->details);
	case DETAIL_STACK:
		return decode_stack(cursor->files, body, size,
				    file->catalog->functions->filter->demangle, record->details);
	case DETAIL_FRAMES:
		return stack_details_decode(cursor->files, body, size, record->details->stack);
	case DETAIL_EVENT:
		return record->type == CALL_RECORD_EVENT && record->value >= EVENT_ID_FIRST_USER &&
		       decode_event(cursor->files, body, size, file->catalog->payloads->no_values,
				    record->details);
	case DETAIL_SPAN:
		return decode_span(cursor->files, body, size, record);
	default:
		return true;
	}
}

/* Returns the index of the next record with details. */
static uint64_t take_details(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->details.cursor;
	uint64_t index;

	while ((index = side_file_peek(&file->details)) <= file->index) {
		size_t size = TRACE_FIELD(cursor->files, cursor->next, struct detail_record, size);

		if (size <= MAX_DETAIL_BYTES &&
		    !cursor_need(cursor, sizeof(struct detail_record) + size))
			return UINT64_MAX;
		if (size > MAX_DETAIL_BYTES ||
		    (index == file->index && !decode_detail(file, record, size))) {
			cursor_reject_record(cursor);
			return UINT64_MAX;
		}
		cursor->next += sizeof(struct detail_record) + size;
	}
	return index;
}

/* The writer flushes the side files first, so the parts of a record within the limit are there. */
static void take_side_records(struct record_file *file, struct record *record)
{
	uint64_t next_marks = take_marks(file, record), next_details = take_details(file, record);
	uint64_t next_cost = take_cost(file, record);

	if (record->details)
		stack_details_fold(record->details->stack,
				   file->catalog->functions->filter->folding);
	file->plain_until_index = MIN(MIN(next_marks, next_details), next_cost);
}

static void update_view(struct record_file *file, uint64_t time)
{
	/* Ending the view at the limit saves the fast path a comparison. */
	file->view_until = MIN(file->limit, INT64_MAX);
	file->session = catalog_session_at(file->catalog, file->task, time, &file->view_until);
	file->view = address_space_view(file->session->space, time, &file->view_until);
}

/* Returns the size of the record with its payload, or 0. */
static size_t read_text(struct record_file *file, const struct record *record, bool has_payload,
			char **text)
{
	if (record->type == CALL_RECORD_EVENT && has_payload)
		return payload_read_event(file->catalog->payloads, &file->cursor, file->view,
					  record->value, text);
	if (record->type == CALL_RECORD_EVENT)
		*text = payload_event_name(file->catalog->payloads, record->value);
	if (!has_payload || record->type == CALL_RECORD_LOST)
		return sizeof(struct call_record);
	return payload_read_values(file->catalog->payloads, &file->cursor, file->view,
				   address_view_function(file->view, record->value),
				   record->type == CALL_RECORD_EXIT, text);
}

bool record_file_next(struct record_file *file, struct record *record)
{
	struct cursor *cursor = &file->cursor;

	if (!cursor_need(cursor, sizeof(struct call_record)))
		return false;
	unsigned flags = record_decode(cursor, record);

	if (flags >> CALL_RECORD_MAGIC_SHIFT != CALL_RECORD_MAGIC || record->time > INT64_MAX) {
		cursor_reject_record(cursor);
		return false;
	}
	if (record->time > file->limit)
		return false;
	/* uftrace gives its lost markers no time, and its events roughly that of their call. */
	if (record->time < file->last_time && record->type <= CALL_RECORD_EXIT)
		trace_warn("time goes backwards in %s/%s; some durations are wrong",
			   cursor->files->path, cursor->name);
	record->time = MAX(record->time, file->last_time);
	if (record->time >= file->view_until)
		update_view(file, record->time);

	char *text = NULL;
	size_t size = read_text(file, record, flags & CALL_RECORD_HAS_PAYLOAD, &text);

	if (!size)
		return false;
	if (text)
		record->details = event_details_new(text);
	if (flags & CALL_RECORD_HAS_PAYLOAD)
		test_conditions(file, record,
				(struct call_values){ .payload = cursor->next +
								 sizeof(struct call_record) });
	if (record->type <= CALL_RECORD_EXIT) {
		record->cost_ns = record->time != file->last_call_time ? file->usual_cost_ns : 0;
		file->last_call_time = record->time;
	}
	if (file->index >= file->plain_until_index)
		take_side_records(file, record);
	if (record->details)
		record->details->values = TAKE(file->catalog->payloads->typed_values);
	cursor->next += size;
	if (record->type != CALL_RECORD_EVENT)
		file->last_time = record->time;
	file->index++;
	return true;
}
