/* One JSON object a line, for scripts. docs/scripts.md defines the records. */
#include "user/base/containers.h"
#include "user/export/formats/formats.h"
#include "user/export/json_line.h"
#include "user/trace/common/time_range.h"
#include "user/view/model/overhead.h"
#include "user/view/output/format.h"

/* It changes only if a record or a key goes or changes its meaning. */
#define JSONL_VERSION 1

/* What the latest task record said. */
struct told_task {
	const char *name;
	const struct trace_session *session;
};

struct jsonl {
	struct export_job *job;
	struct output *output;
	uint64_t origin;
	GArray *tasks;		  /* struct told_task, by task */
	GPtrArray *function_keys; /* JSON text, by function */
	GHashTable *depths;	  /* by tid, only if samples outside the shown calls are left out */
	struct time_range range;
	/* How many have been passed. */
	unsigned samples;
	unsigned sample_losses;
};

static void begin_line(const struct jsonl *jsonl, const char *type, uint64_t time, int tid)
{
	line_begin(jsonl->output, type);
	line_integer(jsonl->output, "time", time - jsonl->origin);
	line_integer(jsonl->output, "tid", tid);
}

static void write_header(const struct jsonl *jsonl)
{
	const struct export_job *job = jsonl->job;
	struct output *output = jsonl->output;

	line_begin(output, "header");
	line_text(output, "schema", "bputrace");
	line_count(output, "version", JSONL_VERSION);
	line_id(output, "time_origin", jsonl->origin);
	line_text(output, "program", export_program(job));
	line_text(output, "command_line", export_command_line(job));
	line_text(output, "date", reader_info(job->reader, "record_date"));
	line_text(output, "recorder", reader_info(job->reader, "uftrace_version"));
	if (job->profile)
		line_count(output, "sample_hz", job->profile->recording->frequency);
	line_end(output);
}

static void tell_task(struct jsonl *jsonl, const struct trace_task *task)
{
	struct told_task *told = ARRAY_SLOT(struct told_task, jsonl->tasks, task->index);
	struct output *output = jsonl->output;

	if (told->name == task->name && told->session == task->session)
		return;
	*told = (struct told_task){ task->name, task->session };
	line_begin(output, "task");
	line_integer(output, "tid", task->tid);
	line_integer(output, "pid", task->pid);
	line_nonzero(output, "parent_pid", task->parent_pid);
	line_text(output, "name", task->name);
	line_text(output, "program", task->session->exe_name);
	line_end(output);
}

static void write_place(struct output *output, const struct trace_function *function)
{
	line_text(output, "module", function->module);
	line_text(output, "file", function->source_file);
	line_nonzero(output, "line", function->source_file ? function->source_line : 0);
}

/* A function's keys are quoted once. */
static void write_function(struct jsonl *jsonl, const struct trace_function *function)
{
	GPtrArray *keys = jsonl->function_keys;

	if (function->index >= keys->len)
		g_ptr_array_set_size(keys, (int)function->index + 1);
	if (!keys->pdata[function->index]) {
		GString *text = g_string_new(NULL);
		struct output *output = output_new_string(text);

		line_text(output, "name", function->name);
		write_place(output, function);
		output_free(output);
		keys->pdata[function->index] = g_string_free(text, FALSE);
	}
	output_text(jsonl->output, keys->pdata[function->index]);
}

static void write_stack(struct output *output, const struct event_details *details)
{
	if (!details || !details->stack)
		return;
	line_key(output, "stack");
	output_char(output, '[');
	for (unsigned i = 0; i < details->stack->len; i++) {
		const struct stack_frame *frame =
			&g_array_index(details->stack, struct stack_frame, i);

		output_text(output, i ? ",{\"name\":" : "{\"name\":");
		output_json_string(output, frame->name);
		line_text(output, frame->line ? "file" : "module", frame->place);
		line_nonzero(output, "line", frame->line);
		line_nonzero(output, "column", frame->column);
		line_flag(output, "inlined", frame->flags & STACK_FRAME_INLINED);
		line_flag(output, "inlined_unknown", frame->flags & STACK_FRAME_UNREAD);
		output_char(output, '}');
	}
	output_char(output, ']');
}

static void write_marks(const struct jsonl *jsonl, const struct event *event)
{
	struct output *output = jsonl->output;
	unsigned gaps = gaps_of_exit(event) |
			(caveats_spans_loss(&jsonl->job->caveats, event) ? GAP_LOSS : 0);

	if (gaps) {
		g_autofree char *words = gaps_describe(gaps);

		line_words(output, "marks", words);
	}
	line_flag(output, "made_up", event->made_up);
}

static void write_call(struct jsonl *jsonl, const struct event *event)
{
	const GArray *values = event->details ? event->details->values : NULL;
	struct output *output = jsonl->output;
	bool is_exit = event->kind == EVENT_EXIT;

	begin_line(jsonl, is_exit ? "exit" : "entry", event->time, event->task->tid);
	line_count(output, "depth", event->depth);
	write_function(jsonl, event->function);
	line_address(output, "address", event->address);
	if (is_exit) {
		line_count(output, "total_ns", event->total_ns);
		line_count(output, "self_ns", event->self_ns);
		line_nonzero(output, "off_cpu_ns", event->off_cpu_ns);
		line_nonzero(output, "overhead_ns", event->overhead_ns);
		line_nonzero(output, "waited_ns", event->waited_ns);
		line_flag(output, "mostly_overhead", call_is_mostly_overhead(event));
	}
	if (values && is_exit)
		line_value(output, "retval", &g_array_index(values, struct typed_value, 0));
	else if (values)
		line_values(output, "args", values);
	line_text(output, "call_site", event->details ? event->details->call_site : NULL);
	write_stack(output, event->details);
	write_marks(jsonl, event);
}

static void write_wakeup(const struct jsonl *jsonl, const struct wakeup *wakeup)
{
	static const char *const kinds[] = { [WAKER_THREAD] = "thread",
					     [WAKER_INTERRUPT] = "interrupt",
					     [WAKER_TIMER] = "timer",
					     [WAKER_IDLE_CPU] = "interrupt" };
	struct output *output = jsonl->output;

	line_key(output, "waker");
	line_begin(output,
		   wakeup->waker < G_N_ELEMENTS(kinds) ? kinds[wakeup->waker] : "interrupt");
	line_integer(output, "time", wakeup->time - jsonl->origin);
	if (wakeup->waker == WAKER_THREAD) {
		line_nonzero(output, "tid", (unsigned)wakeup->tid);
		line_nonzero(output, "pid", (unsigned)wakeup->pid);
		line_text(output, "name", wakeup->name);
	}
	output_char(output, '}');
}

static void write_switch(const struct jsonl *jsonl, const struct event *event)
{
	bool is_in = event->kind == EVENT_EXIT;

	begin_line(jsonl, is_in ? "sched_in" : "sched_out", event->time, event->task->tid);
	line_flag(jsonl->output, "preempted", event->function->kind == FUNCTION_PREEMPTED);
	if (is_in)
		line_count(jsonl->output, "total_ns", event->total_ns);
	if (event_wakeup(event))
		write_wakeup(jsonl, event_wakeup(event));
	write_marks(jsonl, event);
}

static void write_span_end(struct output *output, const struct event *event)
{
	const struct named_event *named = &event->details->named;

	if (named->times.begin_time) {
		line_count(output, "total_ns", event->total_ns);
		line_count(output, "self_ns", event->self_ns);
		line_nonzero(output, "waited_ns", event->waited_ns);
	}
	/* The reader has put the words for such an ending in place of the arguments. */
	if (named->ending)
		line_words(output, "marks", named->arguments);
}

static void write_named_event(const struct jsonl *jsonl, const struct event *event)
{
	const struct named_event *named = &event->details->named;
	struct output *output = jsonl->output;
	bool begins = event_phase_begins(named->phase);
	bool ends = !begins && named->phase != EVENT_PHASE_INSTANT;

	begin_line(jsonl,
		   begins ? "span_begin"
		   : ends ? "span_end"
			  : "event",
		   event->time, event->task->tid);
	line_text(output, "name", named->name);
	line_text(output, "title", named->title);
	line_text(output, "category", named->category);
	line_text(output, "text", named->ending ? NULL : named->arguments);
	line_nonzero(output, "span", event->details->span);
	line_flag(output, "async", event_phase_is_async(named->phase));
	if (named->id)
		line_id(output, "id", named->id);
	if (named->flow)
		line_id(output, "flow", named->flow);
	if (ends)
		write_span_end(output, event);
	write_stack(output, event->details);
}

static void write_plain_event(const struct jsonl *jsonl, const struct event *event)
{
	g_autofree char *rest = NULL;
	g_autofree char *name = event_split_text(event->details, &rest);

	begin_line(jsonl, "event", event->time, event->task->tid);
	line_text(jsonl->output, "name", name);
	line_text(jsonl->output, "text", *rest ? rest : NULL);
	if (g_str_has_prefix(name, "read:") || g_str_has_prefix(name, "diff:"))
		line_counters(jsonl->output, "counters", rest);
}

static void write_event(struct jsonl *jsonl, const struct event *event)
{
	tell_task(jsonl, event->task);
	if (event->kind == EVENT_LOST) {
		begin_line(jsonl, "lost", event->time, event->task->tid);
		line_count(jsonl->output, "records", event->lost);
	} else if (event->kind == EVENT_WAIT) {
		begin_line(jsonl, "wait", event->time, event->task->tid);
		line_count(jsonl->output, "waited_ns", event->waited_ns);
	} else if (event->kind == EVENT_INSTANT && event->details->named.name) {
		write_named_event(jsonl, event);
	} else if (event->kind == EVENT_INSTANT) {
		write_plain_event(jsonl, event);
	} else if (function_is_off_cpu(event->function)) {
		write_switch(jsonl, event);
	} else {
		write_call(jsonl, event);
		if (jsonl->depths)
			g_hash_table_insert(jsonl->depths, KEY(event->task->tid),
					    KEY(event->depth + (event->kind == EVENT_ENTRY)));
	}
	line_end(jsonl->output);
}

static void write_sample(const struct jsonl *jsonl, const struct timed_sample *timed)
{
	const struct sample_group *group = timed->group;
	const struct sample *sample = group->first;
	struct output *output = jsonl->output;

	if (jsonl->depths && !g_hash_table_lookup(jsonl->depths, KEY(sample->tid)))
		return;
	begin_line(jsonl, "sample", timed->time, sample->tid);
	line_integer(output, "pid", sample->pid);
	line_text(output, "thread", sample->thread_name);
	line_text(output, "state",
		  sample->kind == SAMPLE_TURN_SLEEP ? "turn-sleep"
						    : sample_kind_name(sample->kind));
	line_count(output, "weight_ns", timed->weight_ns);
	line_flag(output, "broken", sample->broken);
	line_key(output, "stack");
	for (unsigned i = group->depth; i-- > 0;) {
		output_text(output, i + 1 == group->depth ? "[{\"name\":" : ",{\"name\":");
		output_json_string(output, group->frames[i]->name);
		write_place(output, group->frames[i]);
		output_char(output, '}');
	}
	output_char(output, ']');
	line_end(output);
}

static void write_sample_losses(struct jsonl *jsonl, uint64_t until)
{
	const GArray *losses = jsonl->job->profile->recording->losses;

	for (; jsonl->sample_losses < losses->len; jsonl->sample_losses++) {
		const struct sample_loss *loss =
			&g_array_index(losses, struct sample_loss, jsonl->sample_losses);

		if (loss->time > until)
			return;
		if (loss->time < time_bound_resolve(jsonl->range.start, jsonl->origin) ||
		    loss->time > time_bound_resolve(jsonl->range.stop, jsonl->origin))
			continue;
		line_begin(jsonl->output, "lost");
		line_integer(jsonl->output, "time", loss->time - jsonl->origin);
		line_count(jsonl->output, "samples", loss->count);
		line_end(jsonl->output);
	}
}

static void write_samples(struct jsonl *jsonl, uint64_t until)
{
	if (!jsonl->job->profile)
		return;
	const GArray *samples = jsonl->job->profile->timed;

	for (; jsonl->samples < samples->len && !jsonl->output->stopped; jsonl->samples++) {
		const struct timed_sample *sample =
			&g_array_index(samples, struct timed_sample, jsonl->samples);

		if (sample->time >= until)
			break;
		write_sample_losses(jsonl, sample->time);
		write_sample(jsonl, sample);
	}
	write_sample_losses(jsonl, until);
}

static void write_caveat(struct output *output, const char *text)
{
	if (!text)
		return;
	line_begin(output, "caveat");
	line_text(output, "text", text);
	line_end(output);
}

static void write_ending(const struct jsonl *jsonl)
{
	const struct sample_profile *profile = jsonl->job->profile;
	struct export_job of_calls = *jsonl->job;

	of_calls.profile = NULL;
	g_auto(GStrv) caveats = export_caveats(&of_calls);
	g_autofree char *of_samples = profile ? sample_profile_caveat(profile) : NULL;
	g_autofree char *gaps = gaps_describe(gaps_of_stream(of_calls.reader) |
					      (profile ? gaps_of_samples(profile) : 0));

	for (char **caveat = caveats; *caveat; caveat++)
		write_caveat(jsonl->output, *caveat);
	/* The sentence counts one kind of sample, and the records are of all kinds. */
	g_autofree char *of_kind =
		of_samples && profile->recording->off_cpu
			? g_strdup_printf("%s: %s", sample_kind_text(profile->kind), of_samples)
			: NULL;

	write_caveat(jsonl->output, of_kind ?: of_samples);
	line_begin(jsonl->output, "end");
	line_words(jsonl->output, "gaps", gaps);
	line_end(jsonl->output);
}

static uint64_t find_origin(const struct export_job *job)
{
	const GArray *samples = job->profile ? job->profile->recording->samples : NULL;

	return reader_start_time(job->reader)
		       ?: samples && samples->len ? g_array_index(samples, struct sample, 0).time
						  : 0;
}

void export_jsonl(struct export_job *job)
{
	g_autoptr(GArray) tasks = ARRAY_NEW(struct told_task);
	g_autoptr(GPtrArray) function_keys = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) depths = job->samples_only_in_calls ? table_new(NULL) : NULL;
	struct jsonl jsonl = { job,   job->output,   find_origin(job),
			       tasks, function_keys, .depths = depths };
	bool only_samples = job->profile && job->reader == job->profile->reader;
	struct event event;

	job->error = time_range_parse(job->time_range, &jsonl.range);
	if (job->error)
		return;
	write_header(&jsonl);
	while (!only_samples && !job->output->stopped && reader_next(job->reader, &event)) {
		write_samples(&jsonl, event.time);
		write_event(&jsonl, &event);
		export_count(job, &event);
	}
	/* Without the last line, a script can tell that it has only a part. */
	job->error = reader_take_error(job->reader);
	if (job->error)
		return;
	write_samples(&jsonl, UINT64_MAX);
	write_ending(&jsonl);
}
