#include "user/script/contexts.h"

#include "user/base/containers.h"
#include "user/trace/common/typed_value.h"
#include "user/view/model/gaps.h"
#include "user/view/output/format.h"
#include "user/view/output/json_values.h"

#define BATCH_RECORDS 1024
#define BATCH_TEXT_BYTES (64 << 10)
#define UNSELECTED UINT_MAX

struct contexts {
	struct script *script;
	bool wants[SCRIPT_EVENT + 1];
	bool is_our_trace;
	GArray *name_numbers; /* unsigned, by function: 0 until it is seen, or UNSELECTED */
	unsigned name_count;
	GArray *records;
	GString *names;
	GString *extras;
	struct output *to_extras;
	bool has_extras; /* the batch */
	bool has_extra;	 /* the record that is being made */
};

struct contexts *contexts_new(struct script *script, const struct reader *reader)
{
	struct contexts *contexts = g_new0(struct contexts, 1);

	contexts->script = script;
	for (unsigned kind = 0; kind < G_N_ELEMENTS(contexts->wants); kind++)
		contexts->wants[kind] = script_wants(script, kind);
	contexts->is_our_trace =
		g_str_has_prefix(reader_info(reader, "uftrace_version") ?: "", "bputrace");
	contexts->name_numbers = ARRAY_NEW(unsigned);
	contexts->records = ARRAY_NEW(struct script_record);
	contexts->names = g_string_new(NULL);
	contexts->extras = g_string_new(NULL);
	contexts->to_extras = output_new_string(contexts->extras);
	return contexts;
}

void contexts_free(struct contexts *contexts)
{
	if (!contexts)
		return;
	output_free(contexts->to_extras);
	g_string_free(contexts->extras, TRUE);
	g_string_free(contexts->names, TRUE);
	g_array_unref(contexts->records);
	g_array_unref(contexts->name_numbers);
	g_free(contexts);
}

bool contexts_flush(struct contexts *contexts)
{
	output_flush(contexts->to_extras);
	bool is_running = script_send(contexts->script, contexts->records, contexts->names->str,
				      contexts->extras->str);

	g_array_set_size(contexts->records, 0);
	g_string_truncate(contexts->names, 0);
	g_string_truncate(contexts->extras, 0);
	contexts->has_extras = false;
	return is_running;
}

static unsigned name_number(struct contexts *contexts, const struct trace_function *function)
{
	unsigned *number = ARRAY_SLOT(unsigned, contexts->name_numbers, function->index);

	if (*number)
		return *number;
	if (!script_selects(contexts->script, function->name) &&
	    !(function->plain_name && script_selects(contexts->script, function->plain_name)))
		return *number = UNSELECTED;
	g_autofree char *quoted = json_quote(function->name);

	g_string_append_printf(contexts->names, "%s%s", contexts->names->len ? "," : "", quoted);
	return *number = ++contexts->name_count;
}

/* Adds a key to the record that is being made, and returns where its value goes. */
static struct output *add_key(struct contexts *contexts, const char *key)
{
	struct output *output = contexts->to_extras;

	output_text(output, contexts->has_extra ? ",\"" : contexts->has_extras ? ",{\"" : "{\"");
	output_text(output, key);
	output_text(output, "\":");
	contexts->has_extra = contexts->has_extras = true;
	return output;
}

static void add_record(struct contexts *contexts, struct script_record record,
		       const struct event *event)
{
	record.tid = event->task->tid;
	record.timestamp = event->time;
	record.has_extra = contexts->has_extra;
	if (contexts->has_extra)
		output_char(contexts->to_extras, '}');
	contexts->has_extra = false;
	g_array_append_val(contexts->records, record);
}

/*
 * uftrace goes by the size alone: 64 bits are unsigned, and fewer are signed. Its -a records all
 * integers in 64 bits and ours does not, so in our traces an unsigned type stays unsigned.
 */
static void write_integer(const struct contexts *contexts, const struct typed_value *value)
{
	bool is_unsigned = value->type == TYPE_UNSIGNED || value->type == TYPE_POINTER;

	if (value->size == sizeof(uint64_t) || (is_unsigned && contexts->is_our_trace))
		output_decimal(contexts->to_extras, value->bits);
	else
		output_signed(contexts->to_extras, sign_extend(value->bits, value->size));
}

static void write_value(const struct contexts *contexts, const struct typed_value *value)
{
	struct output *output = contexts->to_extras;

	if (value->type == TYPE_UNAVAILABLE) {
		output_text(output, "null");
	} else if (value->type == TYPE_FLOAT) {
		output_real(output, value->real);
	} else if (value->type == TYPE_STRUCT) {
		g_autofree char *text = g_strdup_printf("struct: %s{}", value->bytes);

		output_json_string(output, text);
	} else if (value->type == TYPE_STRING || value->type == TYPE_CHAR) {
		const char *text = value->bytes ?: "NULL";

		output_json_string(output,
				   g_utf8_validate(text, -1, NULL) ? text : "<invalid value>");
	} else {
		write_integer(contexts, value);
	}
}

static void add_values(struct contexts *contexts, const GArray *values, bool is_exit)
{
	struct output *output = add_key(contexts, is_exit ? "retval" : "args");

	for (unsigned i = 0; i < values->len; i++) {
		output_text(output, is_exit ? "" : i ? "," : "[");
		write_value(contexts, &g_array_index(values, struct typed_value, i));
	}
	output_text(output, is_exit ? "" : "]");
}

static void add_call(struct contexts *contexts, const struct event *event, unsigned gaps)
{
	bool is_exit = event->kind == EVENT_EXIT;
	struct script_record record = { .kind = is_exit ? SCRIPT_EXIT : SCRIPT_ENTRY,
					.depth = event->indent,
					.address = event->address,
					.duration = event->total_ns + event->earlier_ns };

	if (!contexts->wants[record.kind])
		return;
	record.name = name_number(contexts, event->function);
	if (record.name == UNSELECTED)
		return;
	if (event->details && event->details->values)
		add_values(contexts, event->details->values, is_exit);
	/* With earlier_ns added, such a call's duration is whole. */
	unsigned marks = (event->marks | gaps) & ~(event->earlier_ns ? MARK_ENTERED_EARLIER : 0);

	if (marks) {
		g_autofree char *words = gaps_describe(marks);

		output_json_words(add_key(contexts, "marks"), words);
	}
	if (event->waited_ns)
		output_decimal(add_key(contexts, "waited"), event->waited_ns);
	add_record(contexts, record, event);
}

/* The address of an event is its id. Only bputrace records its depth, and not for the scheduler's.
 */
static void add_event(struct contexts *contexts, const struct event *event, uint64_t id,
		      const char *name, const char *arguments)
{
	bool has_depth =
		contexts->is_our_trace && (id < EVENT_ID_SWITCH_IN || id >= EVENT_ID_FIRST_USER);

	output_json_string(add_key(contexts, "name"), name);
	output_json_string(add_key(contexts, "args"), arguments);
	add_record(contexts,
		   (struct script_record){ .kind = SCRIPT_EVENT,
					   .depth = has_depth ? event->indent : 0,
					   .address = id },
		   event);
}

static void add_switch(struct contexts *contexts, const struct event *event)
{
	if (event->kind == EVENT_EXIT && !(event->marks & MARK_END_UNSEEN))
		add_event(contexts, event, EVENT_ID_SWITCH_IN, "linux:sched-in", "");
	else if (event->kind == EVENT_ENTRY && event->function->kind == FUNCTION_PREEMPTED)
		add_event(contexts, event, EVENT_ID_PREEMPTED, "linux:sched-out (pre-empted)", "");
	else if (event->kind == EVENT_ENTRY)
		add_event(contexts, event, EVENT_ID_SWITCH_OUT, "linux:sched-out", "");
}

/* A script gets the difference of two counters without plus signs, and without their ratio. */
static void simplify_difference(GString *arguments)
{
	static const char *const ratios[] = { " IPC=", " hit=", " predict=" };

	g_string_replace(arguments, "=+", "=", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++) {
		const char *ratio = strstr(arguments->str, ratios[i]);

		if (ratio)
			g_string_truncate(arguments, ratio - arguments->str);
	}
}

/* The scheduler's records have no id of their own. */
static uint64_t instant_id(const struct event *event, const char *name)
{
	if (g_str_equal(name, "linux:task-new"))
		return EVENT_ID_TASK_NEW;
	if (g_str_equal(name, "linux:task-exit"))
		return EVENT_ID_TASK_EXIT;
	return g_str_equal(name, "linux:task-name") ? EVENT_ID_TASK_NAME : event->address;
}

/* uftrace knows the two ends of a span as two events. */
static void add_span_edge(struct contexts *contexts, const struct event *event)
{
	struct event_details details = { .named = event->details->named };
	g_autofree char *text = named_event_describe(&details.named, NULL);
	g_autofree char *rest = NULL;

	details.text = text;
	g_autofree char *name = event_split_text(&details, &rest);
	g_autofree char *whole_name = g_strconcat(
		name, event_phase_begins(details.named.phase) ? "-begin" : "-end", NULL);

	add_event(contexts, event, event->address, whole_name, rest);
}

static void add_instant(struct contexts *contexts, const struct event *event)
{
	if (event->details->named.phase != EVENT_PHASE_INSTANT) {
		add_span_edge(contexts, event);
		return;
	}
	g_autofree char *rest = NULL;
	g_autofree char *name = event_split_text(event->details, &rest);
	g_autoptr(GString) arguments = g_string_new(rest);

	if (g_str_has_prefix(name, "diff:"))
		simplify_difference(arguments);
	add_event(contexts, event, instant_id(event, name), name, arguments->str);
}

bool contexts_add(struct contexts *contexts, const struct event *event, unsigned gaps)
{
	bool is_edge = event->kind == EVENT_ENTRY || event->kind == EVENT_EXIT;

	/* As in uftrace, a script sees only what the trace has a record of. */
	if (event->made_up || event->switched_off)
		return true;
	if (is_edge && !function_is_off_cpu(event->function))
		add_call(contexts, event, gaps);
	else if (is_edge && contexts->wants[SCRIPT_EVENT])
		add_switch(contexts, event);
	else if (event->kind == EVENT_INSTANT && contexts->wants[SCRIPT_EVENT])
		add_instant(contexts, event);
	return (contexts->records->len < BATCH_RECORDS &&
		contexts->extras->len < BATCH_TEXT_BYTES) ||
	       contexts_flush(contexts);
}
