#include "user/view/text/replay.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/inline.h"
#include "user/view/model/caveats.h"
#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"
#include "user/view/text/replay_estimates.h"
#include "user/view/text/replay_fields.h"

#define INDENT_WIDTH 2
#define TID_COLUMN_SIZE 24
/* Most lines are indented by no more than this, and so can copy a fixed number of spaces. */
#define SHORT_INDENT 64

struct replay_task {
	uint64_t last_time;
	unsigned column; /* from 1; 0 until it has one */
	const char *event_color;
	size_t tid_column_length;
	char tid_column[TID_COLUMN_SIZE];
};

struct replay {
	struct reader *reader;
	struct output *output;
	const struct view_options *options;
	struct replay_fields fields;
	GArray *tasks;
	unsigned columns;
	const struct trace_task *last_task;
	bool is_plain;	   /* no option changes how a line looks, so begin_line() has a fast path */
	struct event held; /* an entry that is held back, to share a line with its exit */
	bool is_holding;
	bool held_while_idle;
	bool has_overhead_flags;
	uint64_t flat_lines;
	struct replay_estimates *estimates; /* NULL without samples */
};

static void print_comment(void *context, const struct replay_comment *comment);

struct error *replay_new(struct reader *reader, struct output *output,
			 const struct view_options *options, const struct trace_source *source,
			 struct replay **out)
{
	AUTO(replay) struct replay *replay = g_new0(struct replay, 1);

	replay->reader = reader;
	replay->output = output;
	replay->options = options;
	replay->tasks = ARRAY_NEW(struct replay_task);
	TRY(replay_fields_init(&replay->fields, options->fields, reader,
			       source->options.time_range));
	if (!options->flat && !options->no_comment)
		TRY(replay_estimates_new(reader, source, options,
					 (struct comment_printer){ print_comment, replay },
					 &replay->estimates));
	replay->is_plain = replay->fields.is_default && !output->color && !options->srcline &&
			   !options->libname && !options->column_view && !options->task_newline;
	*out = TAKE(replay);
	return NULL;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	replay_estimates_free(replay->estimates);
	g_array_unref(replay->tasks);
	event_details_unref(replay->held.details);
	g_free(replay);
}

static inline struct replay_task *task_state(struct replay *replay, const struct trace_task *task)
{
	struct replay_task *state = ARRAY_SLOT(struct replay_task, replay->tasks, task->index);

	if (G_UNLIKELY(!state->tid_column_length)) {
		state->tid_column_length =
			g_snprintf(state->tid_column, TID_COLUMN_SIZE, " [%6d] | ", task->tid);
		state->event_color = ANSI_GREEN;
	}
	return state;
}

static void separate_tasks(struct replay *replay, const struct trace_task *task)
{
	if (replay->options->task_newline && replay->last_task && replay->last_task != task) {
		replay_fields_print(&replay->fields, replay->output, NULL);
		output_char(replay->output, '\n');
	}
	replay->last_task = task;
}

static void begin_any_line(struct replay *replay, const struct event *event, uint64_t duration_ns,
			   uint64_t waited_ns, bool is_flagged)
{
	struct replay_task *state = task_state(replay, event->task);
	bool is_switch_out =
		event->function && function_is_off_cpu(event->function) && !duration_ns;
	struct replay_row row = {
		.task = event->task,
		.function = is_switch_out ? NULL : event->function,
		.address = event->address,
		.time = event->time,
		.delta_ns = event->time - MIN(state->last_time ?: event->time, event->time),
		.duration_ns = duration_ns,
		.waited_ns = waited_ns,
		.is_mostly_overhead = is_flagged,
	};
	size_t levels = event->indent;

	state->last_time = event->time;
	replay->has_overhead_flags |= is_flagged && replay->fields.has_duration;
	if (replay->options->column_view) {
		state->column = state->column ? state->column : ++replay->columns;
		levels += (size_t)(state->column - 1) * replay->options->column_offset;
	}
	separate_tasks(replay, event->task);
	replay_fields_print(&replay->fields, replay->output, &row);
	output_repeat(replay->output, ' ', levels * INDENT_WIDTH);
}

/* Prints the columns and the indentation. `exit` gives the duration, and may be NULL. */
ALWAYS_INLINE static void begin_line(struct replay *replay, const struct event *event,
				     const struct event *exit)
{
	uint64_t duration_ns = exit ? exit->total_ns + exit->earlier_ns : 0;
	bool is_flagged = exit && call_is_mostly_overhead(exit) &&
			  is_mostly_overhead(duration_ns, exit->overhead_ns);

	if (G_UNLIKELY(!replay->is_plain || is_flagged)) {
		begin_any_line(replay, event, duration_ns, exit ? exit->waited_ns : 0, is_flagged);
		return;
	}
	const struct replay_task *state = task_state(replay, event->task);
	size_t spaces = (size_t)event->indent * INDENT_WIDTH;
	char *to =
		output_reserve(replay->output, 1 + DURATION_WIDTH + TID_COLUMN_SIZE + SHORT_INDENT);

	*to++ = ' ';
	to = format_duration(to, duration_ns);
	memcpy(to, state->tid_column, TID_COLUMN_SIZE);
	to += state->tid_column_length;
	memset(to, ' ', SHORT_INDENT);
	output_commit(replay->output, to + MIN(spaces, SHORT_INDENT));
	if (G_UNLIKELY(spaces > SHORT_INDENT))
		output_repeat(replay->output, ' ', spaces - SHORT_INDENT);
}

static inline void print_name(struct replay *replay, const struct trace_function *function)
{
	const char *library = G_UNLIKELY(replay->options->libname)
				      ? reader_library_of(replay->reader, function)
				      : NULL;

	output_bytes(replay->output, function->name, function->name_length);
	if (library)
		output_printf(replay->output, "@%s", library);
}

static inline void begin_comment(struct output *output)
{
	output_color(output, ANSI_GRAY);
	output_text(output, " /* ");
}

static inline void end_comment(struct output *output)
{
	output_text(output, " */");
	output_color(output, ANSI_RESET);
}

static void print_marks(struct replay *replay, unsigned marks)
{
	g_autofree char *words = marks_describe(marks);

	if (!*words || replay->options->no_comment)
		return;
	begin_comment(replay->output);
	output_text(replay->output, words);
	end_comment(replay->output);
}

static inline void end_line(struct replay *replay, const struct event *exit)
{
	/* A call that trace_on revealed shows its whole duration, so it needs no mark. */
	if (G_UNLIKELY(exit && exit->marks))
		print_marks(replay, exit->marks & ~(exit->earlier_ns ? MARK_ENTERED_EARLIER : 0));
	output_char(replay->output, '\n');
}

static void print_wakeup(struct replay *replay, const struct event *exit)
{
	g_autofree char *waker = waker_describe(&exit->details->wakeup);
	g_autofree char *wait = duration_text(exit->time - exit->details->wakeup.time);

	begin_comment(replay->output);
	output_printf(replay->output, "woken by %s, then %s for a CPU", waker, wait);
	end_comment(replay->output);
}

static void print_event_line(struct replay *replay, const struct event *event, const char *text,
			     const struct event *exit)
{
	begin_line(replay, event, exit);
	output_color(replay->output, task_state(replay, event->task)->event_color);
	output_text(replay->output, "/* ");
	output_text(replay->output, text);
	end_comment(replay->output);
	if (replay->options->wakeups && exit && event_wakeup(exit))
		print_wakeup(replay, exit);
	end_line(replay, exit);
}

/* Prints the beginning of a span, on one line with its end unless that is NULL. */
static void print_span(struct replay *replay, const struct event *begin, const struct event *end)
{
	if (!end) {
		print_event_line(replay, begin, begin->text, NULL);
		return;
	}
	const char *result = end->details->named.arguments;
	g_autofree char *name = named_event_describe(&begin->details->named, NULL);
	g_autofree char *text = result ? g_strdup_printf("%s (%s)", name, result) : TAKE(name);

	print_event_line(replay, begin, text, end);
}

static void print_stack(struct replay *replay, struct event entry)
{
	entry.indent++;
	ARRAY_FOREACH (const struct stack_frame, frame, entry.details->stack) {
		g_autofree char *text = stack_frame_describe(frame);

		begin_line(replay, &entry, NULL);
		output_color(replay->output, ANSI_GRAY);
		output_printf(replay->output, "/* at %s", text);
		end_comment(replay->output);
		end_line(replay, NULL);
	}
}

static const char *switch_name(const struct event *event)
{
	if (event->kind == EVENT_EXIT)
		return "linux:sched-in";
	return event->function->kind == FUNCTION_PREEMPTED ? "linux:sched-out (pre-empted)"
							   : "linux:sched-out";
}

static const char *call_site_of(const struct replay *replay, const struct event *entry)
{
	return entry->details && !replay->options->no_callsite ? entry->details->call_site : NULL;
}

/* Where the function is defined, and where it was called from. */
static void print_places(struct replay *replay, const struct event *entry)
{
	const struct trace_function *function = entry->function;
	bool has_source = replay->options->srcline && function->source_file;
	const char *site = call_site_of(replay, entry);

	if ((!has_source && !site) || replay->options->no_comment)
		return;
	begin_comment(replay->output);
	if (has_source)
		output_printf(replay->output, "%s:%u", function->source_file,
			      function->source_line);
	if (site)
		output_printf(replay->output, "%sfrom %s", has_source ? " " : "", site);
	end_comment(replay->output);
}

/* Prints an entry, on one line with its exit unless that is NULL. */
ALWAYS_INLINE static void print_entry(struct replay *replay, const struct event *entry,
				      const struct event *exit)
{
	const struct trace_function *function = entry->function;
	struct output *output = replay->output;
	const char *color = function->rule.color;

	if (G_UNLIKELY(function_is_off_cpu(function))) {
		print_event_line(replay, entry, exit ? function->name : switch_name(entry), exit);
		return;
	}
	begin_line(replay, entry, exit);
	if (G_UNLIKELY(output->color)) {
		task_state(replay, entry->task)->event_color = color ? color : ANSI_GREEN;
		output_text(output, color ? color : "");
	}
	print_name(replay, function);
	if (G_UNLIKELY(color))
		output_color(output, ANSI_RESET);
	if (G_UNLIKELY(entry->text))
		output_printf(output, "(%s)", entry->text);
	else if (!function_is_traced_js(function) &&
		 (!function->name_length || function->name[function->name_length - 1] != ')'))
		output_text(output, "()");
	if (G_UNLIKELY(exit && exit->text))
		output_printf(output, " = %s", exit->text);
	if (exit)
		output_char(output, ';');
	else
		output_text(output, " {");
	if (G_UNLIKELY(replay->options->srcline || entry->details))
		print_places(replay, entry);
	end_line(replay, exit);
}

ALWAYS_INLINE static void print_exit(struct replay *replay, const struct event *exit)
{
	struct output *output = replay->output;

	if (G_UNLIKELY(function_is_off_cpu(exit->function))) {
		print_event_line(replay, exit, switch_name(exit), exit);
		return;
	}
	begin_line(replay, exit, exit);
	output_char(output, '}');
	if (G_UNLIKELY(exit->text))
		output_printf(output, " = %s;", exit->text);
	if (!replay->options->no_comment) {
		begin_comment(output);
		print_name(replay, exit->function);
		end_comment(output);
	}
	end_line(replay, exit);
}

static void print_lost(struct replay *replay, struct event event)
{
	event.indent++;
	begin_line(replay, &event, NULL);
	output_color(replay->output, ANSI_RED);
	if (event.lost)
		output_printf(replay->output, "/* LOST %" PRIu64 " records!!", event.lost);
	else
		output_text(replay->output, "/* LOST some records!!");
	end_comment(replay->output);
	end_line(replay, NULL);
}

static void print_backtrace(struct replay *replay, const struct event *entry)
{
	g_autoptr(GArray) calls = reader_open_calls(replay->reader, entry->task);

	separate_tasks(replay, entry->task);
	for (unsigned i = 0; i + 1 < calls->len; i++) {
		const struct open_call *call = &g_array_index(calls, struct open_call, i);
		struct replay_row row = { .task = entry->task,
					  .function = call->function,
					  .address = call->address,
					  .time = entry->time,
					  .is_backtrace = true };

		replay_fields_print(&replay->fields, replay->output, &row);
		output_color(replay->output, ANSI_GRAY);
		output_printf(replay->output, "/* [%2u] %s", i, call->function->name);
		end_comment(replay->output);
		end_line(replay, NULL);
	}
}

G_GNUC_NO_INLINE static void print_held_with_details(struct replay *replay,
						     const struct event *exit)
{
	struct event *held = &replay->held;

	if (held->kind == EVENT_INSTANT)
		print_span(replay, held, exit);
	else
		print_entry(replay, held, exit);
	if (held->details->stack)
		print_stack(replay, *held);
	event_details_unref(held->details);
	*held = (struct event){ .kind = EVENT_ENTRY };
}

ALWAYS_INLINE static void release_held(struct replay *replay, const struct event *exit)
{
	if (G_UNLIKELY(replay->held.details))
		print_held_with_details(replay, exit);
	else if (replay->is_holding)
		print_entry(replay, &replay->held, exit);
	replay->is_holding = replay->held_while_idle = false;
}

static inline void hold(struct replay *replay, const struct event *entry)
{
	replay->held.task = entry->task;
	replay->held.function = entry->function;
	replay->held.time = entry->time;
	replay->held.address = entry->address;
	replay->held.indent = entry->indent;
	replay->is_holding = true;
	if (G_UNLIKELY(entry->details)) {
		replay->held.kind = entry->kind;
		replay->held.text = entry->text;
		replay->held.details = event_details_ref(entry->details);
	}
}

G_GNUC_NO_INLINE static void print_instant(struct replay *replay, const struct event *event)
{
	const struct event_details *details = event->details, *held = replay->held.details;
	bool ends_held = held && held->span && held->span == details->span &&
			 event->task == replay->held.task && !replay->options->no_merge;

	release_held(replay, ends_held ? event : NULL);
	if (event_phase_begins(details->named.phase))
		hold(replay, event);
	else if (!ends_held)
		print_event_line(replay, event, event->text, event);
}

static void print_comment(void *context, const struct replay_comment *comment)
{
	struct replay *replay = context;

	release_held(replay, NULL);
	uint64_t last_time = task_state(replay, comment->task)->last_time;
	struct event line = { .task = comment->task,
			      .indent = comment->indent,
			      .time = MAX(comment->time, last_time),
			      .total_ns = comment->duration_ns };

	/* A line of samples is no event, so it takes no part in the deltas. */
	task_state(replay, comment->task)->last_time = comment->duration_ns ? last_time : 0;
	begin_line(replay, &line, &line);
	if (!comment->duration_ns)
		task_state(replay, comment->task)->last_time = last_time;
	output_color(replay->output, comment->duration_ns ? ANSI_GREEN : ANSI_CYAN);
	output_printf(replay->output, "/* %s", comment->text);
	end_comment(replay->output);
	end_line(replay, NULL);
}

static inline bool ends_held_call(const struct replay *replay, const struct event *exit)
{
	return replay->is_holding && !exit->made_up && !exit->switched_off &&
	       exit->task == replay->held.task && replay->held.kind == EVENT_ENTRY &&
	       !replay->options->no_merge;
}

ALWAYS_INLINE static void print_tree_event(struct replay *replay, const struct event *event)
{
	if (event->kind == EVENT_ENTRY) {
		release_held(replay, NULL);
		if (event->made_up)
			return;
		if (G_UNLIKELY(event->function->rule.actions & ACTION_BACKTRACE))
			print_backtrace(replay, event);
		hold(replay, event);
	} else if (G_LIKELY(event->kind == EVENT_EXIT)) {
		bool is_hidden = event->made_up || event->switched_off;
		bool is_leaf = ends_held_call(replay, event);

		release_held(replay, is_leaf ? event : NULL);
		if (!is_leaf && !is_hidden)
			print_exit(replay, event);
	} else if (event->kind == EVENT_INSTANT) {
		print_instant(replay, event);
	} else if (event->kind == EVENT_LOST) {
		release_held(replay, NULL);
		print_lost(replay, *event);
	}
}

/* A call's samples come before its closing brace, or after it if it takes one line. */
G_GNUC_NO_INLINE static void print_with_estimates(struct replay *replay, const struct event *event)
{
	if (!replay_estimates_add(replay->estimates, event))
		return;
	if (!ends_held_call(replay, event))
		replay_estimates_print_ended(replay->estimates);
	print_tree_event(replay, event);
	replay_estimates_print_ended(replay->estimates);
}

static void print_flat_event(struct replay *replay, const struct event *event)
{
	struct output *output = replay->output;
	int tid = event->task->tid;

	if (event->made_up || event->switched_off || event->kind == EVENT_WAIT)
		return;
	output_printf(output, "[%" PRIu64 "] ", replay->flat_lines++);
	if (event->kind == EVENT_LOST)
		output_printf(output, "XXX %d: lost %" PRIu64 " records\n", tid, event->lost);
	else if (event->kind == EVENT_INSTANT || function_is_off_cpu(event->function))
		output_printf(output, "!!! %d: %s time (%" PRIu64 ")\n", tid,
			      event->function ? switch_name(event) : event->text, event->time);
	else if (event->kind == EVENT_ENTRY)
		output_printf(output, "==> %d/%u: ip (%s), time (%" PRIu64 ")\n", tid,
			      event->indent, event->function->name, event->time);
	else
		output_printf(output, "<== %d/%u: ip (%s), time (%" PRIu64 ":%" PRIu64 ")\n", tid,
			      event->indent, event->function->name, event->time,
			      event->total_ns + event->earlier_ns);
}

static void print_header(struct replay *replay)
{
	if (!replay->options->flat)
		replay_fields_print_header(&replay->fields, replay->output);
	if (replay->fields.count)
		output_text(replay->output, replay->options->srcline ? " [SOURCE]\n" : "\n");
}

/* The heading is uftrace's, word for word, because scripts look for it. */
static void print_open_calls(struct replay *replay)
{
	const char *heading = "\nuftrace stopped tracing with remaining functions\n"
			      "================================================\n";
	const struct trace_task *task;

	for (unsigned i = 0; (task = reader_task(replay->reader, i)); i++) {
		g_autoptr(GArray) calls = reader_open_calls(replay->reader, task);

		if (!calls->len)
			continue;
		output_printf(replay->output, "%stask: %d\n", heading, task->tid);
		heading = "";
		for (unsigned level = calls->len; level-- > 0;) {
			const struct open_call *call =
				&g_array_index(calls, struct open_call, level);

			output_printf(replay->output, "[%u] %s", level, call->function->name);
			/* "began earlier" qualifies a duration, and an open call shows none. */
			print_marks(replay, call->marks & ~MARK_ENTERED_EARLIER);
			end_line(replay, NULL);
		}
		end_line(replay, NULL);
	}
}

struct error *replay_run(struct replay *replay)
{
	struct event event;

	print_header(replay);
	while (!replay->output->stopped && reader_next(replay->reader, &event)) {
		if (G_UNLIKELY(replay->options->flat))
			print_flat_event(replay, &event);
		else if (G_UNLIKELY(replay->estimates))
			print_with_estimates(replay, &event);
		else
			print_tree_event(replay, &event);
	}
	release_held(replay, NULL);
	if (replay->output->stopped)
		return NULL;
	TRY(reader_take_error(replay->reader));
	if (replay->estimates)
		replay_estimates_finish(replay->estimates);
	if (replay->has_overhead_flags)
		overhead_explain_sign(replay->output);
	print_open_calls(replay);
	return NULL;
}

void replay_idle(struct replay *replay)
{
	if (replay->estimates)
		replay_estimates_idle(replay->estimates);
	if (replay->held_while_idle)
		release_held(replay, NULL);
	replay->held_while_idle = replay->is_holding;
	output_flush(replay->output);
}

void replay_update(struct replay *replay, uint64_t complete_until)
{
	if (replay->estimates)
		replay_estimates_update(replay->estimates, complete_until);
}
