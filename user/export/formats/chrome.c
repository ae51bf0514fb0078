/* Chrome's trace event JSON, laid out as uftrace does: one event a line. */
#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/inline.h"
#include "user/base/units.h"
#include "user/export/annotations.h"
#include "user/export/extra_tracks.h"
#include "user/export/formats/chrome_samples.h"
#include "user/export/formats/formats.h"
#include "user/export/sample_slices.h"
#include "user/view/output/format.h"

#define OWNER_MAX 64
/* The format's only tracks are threads, so extra tracks get tids that are too high to be real. */
#define FIRST_DEPTH_TID 10000000

/* The pid and tid of a track as JSON. Like a function's quoted name, it is formatted only once. */
struct owner {
	char text[OWNER_MAX]; /* from the quote after the phase to the colon before the name */
	size_t length;
};

struct quoted_name {
	char *text;
	size_t length;
};

/* A span is written when it ends, because only then is it known whether it nests in its thread. */
struct open_span {
	struct event begin;
	GList link; /* in its thread's queue, while it may still nest */
	bool nests;
};

struct chrome {
	struct export_job *job;
	GArray *owners;
	GArray *names;
	GTree *open_spans;     /* by number */
	GArray *nesting_spans; /* by task: a GQueue of open spans, the innermost last */
	struct extra_tracks *tracks;
	GArray *depth_owners;
	uint64_t arrows;
	bool started;
	/* Neighbouring events share the digits of their milliseconds. */
	uint64_t millisecond;
	char millisecond_text[DECIMAL_DIGITS_MAX];
	size_t millisecond_length;
};

#define APPEND(to, literal) mempcpy(to, literal, sizeof(literal) - 1)

static void describe_owner(struct owner *owner, int pid, int tid)
{
	if (tid == pid)
		owner->length = g_snprintf(owner->text, OWNER_MAX, "\",\"pid\":%d,\"name\":", pid);
	else
		owner->length = g_snprintf(owner->text, OWNER_MAX,
					   "\",\"pid\":%d,\"tid\":%d,\"name\":", pid, tid);
}

static inline const struct owner *owner_of(struct chrome *chrome, const struct trace_task *task)
{
	struct owner *owner = ARRAY_SLOT(struct owner, chrome->owners, task->index);

	if (G_UNLIKELY(!owner->length))
		describe_owner(owner, task->pid, task->tid);
	return owner;
}

ALWAYS_INLINE static char *format_microseconds(struct chrome *chrome, char *to, uint64_t ns)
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

/* Writes an event as far as the colon before its name. `time` is NULL for a metadata event. */
static inline void begin_event(struct chrome *chrome, const struct owner *owner, char phase,
			       const uint64_t *time)
{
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

static void write_name(struct chrome *chrome, const struct owner *owner, const char *key,
		       const char *name)
{
	begin_event(chrome, owner, 'M', NULL);
	output_printf(chrome->job->output, "\"%s\",\"args\":{\"name\":", key);
	output_json_string(chrome->job->output, name);
	output_text(chrome->job->output, "}}");
}

/* Writes the annotations and the closing brace. `other_end` may be NULL. */
static void end_event(struct export_job *job, const struct event *event,
		      const struct event *other_end)
{
	struct annotations annotations = { 0 };
	bool any = false;

	annotations_add(&annotations, job, event);
	if (other_end)
		annotations_add(&annotations, job, other_end);
	for (int i = 0; i < ANNOTATION_COUNT; i++) {
		if (!annotations.text[i])
			continue;
		output_text(job->output, any ? "," : ",\"args\":{");
		output_json_string(job->output, annotation_names[i]);
		output_char(job->output, ':');
		output_json_string(job->output, annotations.text[i]);
		any = true;
	}
	output_text(job->output, any ? "}}" : "}");
	annotations_clear(&annotations);
}

static void write_task_names(struct chrome *chrome, const struct trace_task *task)
{
	g_autofree char *name = g_strdup_printf("[%d] %s", task->tid, task->name);

	if (task->tid == task->pid)
		write_name(chrome, owner_of(chrome, task), "process_name", name);
	write_name(chrome, owner_of(chrome, task), "thread_name", name);
}

static const struct owner *owner_of_deep_slice(struct chrome *chrome, const struct event *event)
{
	g_autofree char *name = NULL;
	unsigned track = extra_tracks_deep(chrome->tracks, event, &name);
	struct owner *owner = ARRAY_SLOT(struct owner, chrome->depth_owners, track);

	if (name) {
		describe_owner(owner, event->task->pid, FIRST_DEPTH_TID + (int)track);
		write_name(chrome, owner, "thread_name", name);
	}
	return owner;
}

static void write_arrow_end(struct chrome *chrome, const struct trace_task *task, uint64_t time,
			    bool is_head)
{
	struct output *output = chrome->job->output;

	begin_event(chrome, owner_of(chrome, task), 'X', &time);
	output_printf(output, "\"%s\",\"dur\":0}", is_head ? WOKEN_NAME : WAKING_NAME);
	begin_event(chrome, owner_of(chrome, task), is_head ? 'f' : 's', &time);
	output_printf(output, "\"wakeup\",\"cat\":\"wakeup\",\"id\":%" PRIu64 "%s}", chrome->arrows,
		      is_head ? ",\"bp\":\"e\"" : "");
}

static void write_arrow(struct chrome *chrome, const struct event *event)
{
	bool is_new = false;
	const struct trace_task *waker = extra_tracks_waker(chrome->tracks, event, &is_new);

	if (!waker)
		return;
	if (is_new)
		write_task_names(chrome, waker);
	chrome->arrows++;
	write_arrow_end(chrome, waker, event_wakeup(event)->time, false);
	write_arrow_end(chrome, event->task, event->time, true);
}

ALWAYS_INLINE static void write_slice_edge(struct chrome *chrome, const struct event *event)
{
	struct export_job *job = chrome->job;
	/* Traced and sampled functions each count their indexes from 0. */
	bool is_sampled = event->function->kind == FUNCTION_SAMPLED;
	struct quoted_name *name = ARRAY_SLOT(struct quoted_name, chrome->names,
					      2 * event->function->index + is_sampled);

	if (G_UNLIKELY(!name->text)) {
		g_autofree char *text = slice_name(event->function);

		name->text = json_quote(text);
		name->length = strlen(name->text);
	}
	begin_event(chrome,
		    G_UNLIKELY(depth_track_level(event)) ? owner_of_deep_slice(chrome, event)
							 : owner_of(chrome, event->task),
		    event->kind == EVENT_ENTRY ? 'B' : 'E', &event->time);
	output_bytes(job->output, name->text, name->length);
	if (annotations_possible(job, event))
		end_event(job, event, NULL);
	else
		output_char(job->output, '}');
	if (G_UNLIKELY(event->details))
		write_arrow(chrome, event);
}

G_GNUC_NO_INLINE static void write_wait(struct chrome *chrome, const struct event *wait)
{
	struct event entry, exit;

	export_wait_edges(wait, &entry, &exit);
	write_slice_edge(chrome, &entry);
	write_slice_edge(chrome, &exit);
}

static void begin_instant(struct chrome *chrome, const struct event *event, char phase)
{
	struct output *output = chrome->job->output;
	g_autofree char *name = instant_name(event);

	begin_event(chrome, owner_of(chrome, event->task), phase, &event->time);
	output_json_string(output, name);
	if (instant_category(event)) {
		output_text(output, ",\"cat\":");
		output_json_string(output, instant_category(event));
	}
}

static void write_instant(struct chrome *chrome, const struct event *event)
{
	begin_instant(chrome, event, 'i');
	output_text(chrome->job->output, ",\"s\":\"t\"");
	end_event(chrome->job, event, NULL);
}

/* Viewers put async events on a track of their own, so they need not nest. */
static void write_async_edge(struct chrome *chrome, const struct event *event, char phase)
{
	begin_instant(chrome, event, phase);
	output_printf(chrome->job->output, ",\"id\":\"%#" PRIx64 "\"", instant_span(event));
	end_event(chrome->job, event, NULL);
}

static void write_whole_span(struct chrome *chrome, const struct event *begin,
			     const struct event *end)
{
	struct output *output = chrome->job->output;

	begin_instant(chrome, begin, 'X');
	output_text(output, ",\"dur\":");
	output_commit(output, format_microseconds(chrome, output_reserve(output, OWNER_MAX),
						  end->time - begin->time));
	end_event(chrome->job, begin, end);
}

static GQueue *nesting_spans(struct chrome *chrome, const struct trace_task *task)
{
	return ARRAY_SLOT(GQueue, chrome->nesting_spans, task->index);
}

static void begin_span(struct chrome *chrome, const struct event *event)
{
	struct open_span *span = g_new(struct open_span, 1);
	GQueue *nesting = nesting_spans(chrome, event->task);

	*span = (struct open_span){ *event, { .data = span }, nesting->length < TRACK_SPAN_DEPTH };
	event_details_ref(event->details);
	if (span->nests)
		g_queue_push_tail_link(nesting, &span->link);
	g_tree_insert(chrome->open_spans, (void *)&event->details->span, span);
}

/* A span that outlasts the call in which it began does not nest. */
static void leave_call(struct chrome *chrome, const struct event *exit)
{
	GQueue *spans = nesting_spans(chrome, exit->task);

	for (struct open_span *span;
	     (span = g_queue_peek_tail(spans)) && span->begin.depth > exit->depth;) {
		span->nests = false;
		g_queue_unlink(spans, &span->link);
	}
}

static void end_span(struct chrome *chrome, const struct event *end)
{
	struct open_span *span = g_tree_lookup(chrome->open_spans, &end->details->span);

	if (span->nests && !span->link.next && span->begin.depth == end->depth) {
		write_whole_span(chrome, &span->begin, end);
	} else {
		write_async_edge(chrome, &span->begin, 'b');
		write_async_edge(chrome, end, 'e');
	}
	if (span->nests)
		g_queue_unlink(nesting_spans(chrome, end->task), &span->link);
	g_tree_remove(chrome->open_spans, &end->details->span);
}

static void write_other(struct chrome *chrome, const struct event *event)
{
	if (!instant_span(event)) {
		write_instant(chrome, event);
		return;
	}
	enum event_phase phase = event->details->named.phase;

	if (event_phase_is_async(phase))
		write_async_edge(chrome, event, event_phase_begins(phase) ? 'b' : 'e');
	else if (event_phase_begins(phase))
		begin_span(chrome, event);
	else
		end_span(chrome, event);
}

static gboolean write_unended_span(G_GNUC_UNUSED void *number, void *span, void *chrome)
{
	write_async_edge(chrome, &((const struct open_span *)span)->begin, 'b');
	return FALSE;
}

static void open_span_free(void *span)
{
	event_details_unref(((struct open_span *)span)->begin.details);
	g_free(span);
}

static int compare_numbers(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
	return compare_leading_key(a, b);
}

static void write_footer(struct export_job *job, const struct sample_tracks *samples)
{
	g_auto(GStrv) notes = sample_tracks_notes(samples, job);

	output_text(job->output, "\n], \"displayTimeUnit\": \"ns\", \"metadata\": {\n"
				 "\"version\":\"bputrace " VERSION "\",\n\"recorded_time\":");
	output_json_string(job->output, export_date(job));
	for (unsigned i = 0; notes[i]; i++) {
		output_printf(job->output, ",\n\"note %u\":", i + 1);
		output_json_string(job->output, notes[i]);
	}
	output_text(job->output, ",\n\"command_line\":");
	output_json_string(job->output, export_command_line(job));
	output_text(job->output, "\n} }\n");
}

void export_chrome(struct export_job *job)
{
	g_autoptr(GArray) owners = ARRAY_NEW(struct owner);
	g_autoptr(GArray) names = ARRAY_NEW(struct quoted_name);
	g_autoptr(GArray) nesting = ARRAY_NEW(GQueue);
	g_autoptr(GTree) spans = g_tree_new_full(compare_numbers, NULL, NULL, open_span_free);
	g_autoptr(GArray) depth_owners = ARRAY_NEW(struct owner);
	AUTO(extra_tracks) struct extra_tracks *tracks = extra_tracks_new(job->reader);
	struct chrome chrome = { .job = job,
				 .owners = owners,
				 .names = names,
				 .open_spans = spans,
				 .nesting_spans = nesting,
				 .depth_owners = depth_owners,
				 .tracks = tracks };
	const struct trace_task *task;
	struct event event;

	reader_scan_tasks(job->reader);
	output_text(job->output, "{\"traceEvents\":[\n");
	for (unsigned i = 0; (task = reader_task(job->reader, i)); i++)
		write_task_names(&chrome, task);
	while (!job->profile && export_next_with_samples(job, &event)) {
		if (G_UNLIKELY(nesting->len) && event.kind == EVENT_EXIT)
			leave_call(&chrome, &event);
		if (event.kind == EVENT_ENTRY || event.kind == EVENT_EXIT)
			write_slice_edge(&chrome, &event);
		else if (event.kind == EVENT_WAIT)
			write_wait(&chrome, &event);
		else
			write_other(&chrome, &event);
	}
	g_tree_foreach(spans, write_unended_span, &chrome);
	AUTO(sample_tracks) struct sample_tracks *samples = sample_tracks_new(job, SAMPLES_EQUAL);

	chrome_write_samples(job, samples, chrome.started);
	write_footer(job, samples);
	ARRAY_FOREACH (struct quoted_name, name, names)
		g_free(name->text);
}
