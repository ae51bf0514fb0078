/* Chrome's trace event JSON, laid out as uftrace does: one event a line. */
#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/export/annotations.h"
#include "user/view/format.h"

#define OWNER_MAX 64

/* What is the same in every event of a task or a function is formatted once. */
struct owner {
	char text[OWNER_MAX]; /* from the quote after the phase to the colon before the name */
	size_t length;
};

struct quoted_name {
	char *text;
	size_t length;
};

struct chrome {
	struct export_job *job;
	GArray *owners;
	GArray *names;
	bool started;
	/* Neighbouring events share the digits of their milliseconds. */
	uint64_t millisecond;
	char millisecond_text[DECIMAL_DIGITS_MAX];
	size_t millisecond_length;
};

#define APPEND(to, literal) mempcpy(to, literal, sizeof(literal) - 1)

static const struct owner *owner_of(struct chrome *chrome, const struct trace_task *task)
{
	struct owner *owner = ARRAY_SLOT(struct owner, chrome->owners, task->index);

	if (G_LIKELY(owner->length))
		return owner;
	if (task->tid == task->pid)
		owner->length =
			g_snprintf(owner->text, OWNER_MAX, "\",\"pid\":%d,\"name\":", task->pid);
	else
		owner->length =
			g_snprintf(owner->text, OWNER_MAX,
				   "\",\"pid\":%d,\"tid\":%d,\"name\":", task->pid, task->tid);
	return owner;
}

static char *format_microseconds(struct chrome *chrome, char *to, uint64_t ns)
{
	unsigned whole = ns % NS_PER_MS / NS_PER_US;
	unsigned part = ns % NS_PER_US;

	if (G_UNLIKELY(ns < NS_PER_MS)) {
		to = format_decimal(to, whole);
	} else {
		if (G_UNLIKELY(ns / NS_PER_MS != chrome->millisecond)) {
			chrome->millisecond = ns / NS_PER_MS;
			chrome->millisecond_length =
				format_decimal(chrome->millisecond_text, chrome->millisecond) -
				chrome->millisecond_text;
		}
		memcpy(to, chrome->millisecond_text, DECIMAL_DIGITS_MAX);
		to += chrome->millisecond_length;
		*to++ = '0' + whole / 100;
		*to++ = '0' + whole / 10 % 10;
		*to++ = '0' + whole % 10;
	}
	*to++ = '.';
	*to++ = '0' + part / 100;
	*to++ = '0' + part / 10 % 10;
	*to++ = '0' + part % 10;
	return to;
}

/* Writes up to the name. A `time` of NULL is for metadata. */
static inline void begin_event(struct chrome *chrome, const struct trace_task *task, char phase,
			       const uint64_t *time)
{
	const struct owner *owner = owner_of(chrome, task);
	char *to = output_reserve(chrome->job->output, 2 * OWNER_MAX);

	if (G_LIKELY(chrome->started))
		to = APPEND(to, ",\n");
	chrome->started = true;
	to = APPEND(to, "{\"ts\":");
	to = time ? format_microseconds(chrome, to, *time) : APPEND(to, "0");
	to = APPEND(to, ",\"ph\":\"");
	*to++ = phase;
	memcpy(to, owner->text, OWNER_MAX);
	output_commit(chrome->job->output, to + owner->length);
}

static void write_task_name(struct chrome *chrome, const struct trace_task *task, const char *key)
{
	g_autofree char *name = g_strdup_printf("[%d] %s", task->tid, task->name);

	begin_event(chrome, task, 'M', NULL);
	output_printf(chrome->job->output, "\"%s\",\"args\":{\"name\":", key);
	output_json_string(chrome->job->output, name);
	output_text(chrome->job->output, "}}");
}

static void write_annotations(struct export_job *job, const struct event *event)
{
	struct annotations annotations = { 0 };
	bool any = false;

	annotations_add(&annotations, job, event);
	for (int i = 0; i < ANNOTATION_COUNT; i++) {
		if (!annotations.text[i])
			continue;
		output_text(job->output, any ? "," : ",\"args\":{");
		output_json_string(job->output, annotation_names[i]);
		output_char(job->output, ':');
		output_json_string(job->output, annotations.text[i]);
		any = true;
	}
	if (any)
		output_char(job->output, '}');
	annotations_clear(&annotations);
}

static void write_slice_edge(struct chrome *chrome, const struct event *event)
{
	struct export_job *job = chrome->job;
	struct quoted_name *name =
		ARRAY_SLOT(struct quoted_name, chrome->names, event->function->index);

	if (G_UNLIKELY(!name->text)) {
		name->text = json_quote(event->function->name);
		name->length = strlen(name->text);
	}
	begin_event(chrome, event->task, event->kind == EVENT_ENTRY ? 'B' : 'E', &event->time);
	output_bytes(job->output, name->text, name->length);
	if (annotations_possible(job, event))
		write_annotations(job, event);
	output_char(job->output, '}');
}

static void write_instant(struct chrome *chrome, const struct event *event)
{
	g_autofree char *name = instant_name(event);

	begin_event(chrome, event->task, 'i', &event->time);
	output_json_string(chrome->job->output, name);
	output_text(chrome->job->output, ",\"s\":\"t\"}");
}

static void write_footer(struct export_job *job)
{
	const char *note;

	output_text(job->output, "\n], \"displayTimeUnit\": \"ns\", \"metadata\": {\n"
				 "\"version\":\"bputrace " VERSION "\",\n\"recorded_time\":");
	output_json_string(job->output, export_date(job));
	for (unsigned i = 0; (note = reader_note(job->reader, i)); i++) {
		output_printf(job->output, ",\n\"note %u\":", i + 1);
		output_json_string(job->output, note);
	}
	output_text(job->output, ",\n\"command_line\":");
	output_json_string(job->output, export_command_line(job));
	output_text(job->output, "\n} }\n");
}

void export_chrome(struct export_job *job)
{
	g_autoptr(GArray) owners = ARRAY_NEW(struct owner);
	g_autoptr(GArray) names = ARRAY_NEW(struct quoted_name);
	struct chrome chrome = { .job = job, .owners = owners, .names = names };
	const struct trace_task *task;
	struct event event;

	reader_scan_tasks(job->reader);
	output_text(job->output, "{\"traceEvents\":[\n");
	for (unsigned i = 0; (task = reader_task(job->reader, i)); i++) {
		if (task->tid == task->pid)
			write_task_name(&chrome, task, "process_name");
		write_task_name(&chrome, task, "thread_name");
	}
	while (export_next(job, &event)) {
		if (event.kind == EVENT_ENTRY || event.kind == EVENT_EXIT)
			write_slice_edge(&chrome, &event);
		else
			write_instant(&chrome, &event);
	}
	write_footer(job);
	ARRAY_FOREACH (struct quoted_name, name, names)
		g_free(name->text);
}
