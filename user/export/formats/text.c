/* Plain dump: the header and the records of a trace, file by file, as uftrace lists them. */
#include <elf.h>
#include <inttypes.h>

#include "user/base/containers.h"
#include "user/export/formats/formats.h"
#include "user/export/spool.h"
#include "user/trace/parse/header.h"
#include "user/trace/parse/perf_stream.h"
#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"

#define HEADER "uftrace file header: "
#define TID_WIDTH 5

static const char *const feature_names[] = {
	"PLTHOOK",	"TASK_SESSION",	   "KERNEL",   "ARGUMENT",   "RETVAL",
	"SYM_REL_ADDR", "MAX_STACK",	   "EVENT",    "PERF_EVENT", "AUTO_ARGS",
	"DEBUG_INFO",	"ESTIMATE_RETURN", "SYM_SIZE", NULL,
};

static const char *const section_names[] = {
	"EXE_NAME",	"EXE_BUILD_ID", "EXIT_STATUS", "CMDLINE",  "CPUINFO",  "MEMINFO",
	"OSINFO",	"TASKINFO",	"USAGEINFO",   "LOADINFO", "ARG_SPEC", "RECORD_DATE",
	"PATTERN_TYPE", "VERSION",	"UTC_OFFSET",  NULL,
};

static void write_mask(struct output *output, const char *label, uint64_t mask,
		       const char *const *names)
{
	const char *separator = "";

	output_printf(output, HEADER "%-13s = %#" PRIx64 " (", label, mask);
	for (unsigned bit = 0; names[bit]; bit++) {
		if (mask >> bit & 1) {
			output_printf(output, "%s%s", separator, names[bit]);
			separator = " | ";
		}
	}
	output_text(output, ")\n");
}

static void write_header(struct output *output, struct trace_files *files)
{
	g_autoptr(GString) info = trace_files_read(files, "info", 0);

	if (!info || info->len < sizeof(struct info_header))
		return;
#define VALUE(member) TRACE_FIELD(files, info->str, struct info_header, member)
	output_text(output, HEADER "magic         = ");
	for (size_t i = 0; i < sizeof(INFO_MAGIC); i++)
		output_printf(output, "%02x", info->str[i]);
	output_printf(output, "\n" HEADER "version       = %" PRIu64 "\n", VALUE(version));
	output_printf(output, HEADER "header size   = %" PRIu64 "\n", VALUE(header_size));
	output_printf(output, HEADER "endian        = %" PRIu64 " (%s)\n", VALUE(byte_order),
		      VALUE(byte_order) == ELFDATA2LSB ? "little" : "big");
	output_printf(output, HEADER "class         = %" PRIu64 " (%d bit)\n", VALUE(word_size),
		      VALUE(word_size) == ELFCLASS64 ? 64 : 32);
	write_mask(output, "features", VALUE(features), feature_names);
	write_mask(output, "info", VALUE(sections), section_names);
	output_char(output, '\n');
#undef VALUE
}

static void start_line(struct output *output, uint64_t time, int tid, const char *kind)
{
	char digits[DECIMAL_DIGITS_MAX];
	int length = format_decimal(digits, (unsigned)tid) - digits;

	output_timestamp(output, time, 0);
	output_repeat(output, ' ', 2 + MAX(TID_WIDTH - length, 0));
	output_bytes(output, digits, length);
	output_text(output, ": [");
	output_text(output, kind);
	output_text(output, "] ");
}

static void write_line(struct output *output, const struct event *event, const char *kind,
		       const char *rest)
{
	start_line(output, event->time, event->task->tid, kind);
	output_text(output, rest);
	output_char(output, '\n');
}

static void write_call(struct output *output, const struct event *event)
{
	bool is_entry = event->kind == EVENT_ENTRY;

	start_line(output, event->time, event->task->tid, is_entry ? "entry" : "exit ");
	output_text(output, event->function->name);
	output_char(output, '(');
	output_hex(output, event->address);
	output_text(output, ") depth: ");
	output_decimal(output, event->indent);
	output_char(output, '\n');
	if (event->text)
		write_line(output, event, is_entry ? "args " : "retval", event->text);
	if (event->details && event->details->call_site)
		write_line(output, event, "from ", event->details->call_site);
	if (event->details && event->details->stack) {
		ARRAY_FOREACH (const struct stack_frame, frame, event->details->stack) {
			g_autofree char *text = stack_frame_describe(frame);

			write_line(output, event, "stack", text);
		}
	}
	if (event->marks) {
		g_autofree char *marks = marks_describe(event->marks);

		write_line(output, event, "marks", marks);
	}
}

static void write_wakeup(struct output *output, const struct event *event)
{
	g_autofree char *waker = waker_describe(event_wakeup(event));

	start_line(output, event_wakeup(event)->time, event->task->tid, "woken");
	output_printf(output, "by %s\n", waker);
}

/* Writes nothing for an event that the reader made up or took from the scheduler's records. */
static void write_record(struct output *output, const struct event *event)
{
	if (event->kind == EVENT_LOST) {
		start_line(output, event->time, event->task->tid, "lost ");
		output_printf(output, "%" PRIu64 " records\n", event->lost);
	} else if (event->kind == EVENT_INSTANT) {
		write_line(output, event, "event", event->text);
	} else if (event_wakeup(event)) {
		write_wakeup(output, event);
	} else if (event->kind == EVENT_WAIT) {
		start_line(output, event->time - event->waited_ns, event->task->tid, "wait ");
		output_printf(output, "%" PRIu64 " ns for the tracer\n", event->waited_ns);
	} else if (!event->made_up && !event->switched_off &&
		   !function_is_off_cpu(event->function)) {
		write_call(output, event);
	}
}

/* The reader interleaves the tasks, so all but the first wait in a spool. */
static struct error *write_tasks(struct export_job *job)
{
	AUTO(spool) struct spool *spool = spool_new();
	g_autoptr(GString) text = g_string_new(NULL);
	AUTO(output) struct output *to_text = output_new_string(text);
	const struct trace_task *task = reader_task(job->reader, 0);
	struct event event;

	if (task)
		output_printf(job->output, "reading %d.dat\n", task->tid);
	while (export_next(job, &event)) {
		if (event.task->index == 0) {
			write_record(job->output, &event);
			continue;
		}
		g_string_truncate(text, 0);
		write_record(to_text, &event);
		output_flush(to_text);
		TRY(spool_add(spool, event.task->index, text));
	}
	for (unsigned i = 1; (task = reader_task(job->reader, i)); i++) {
		output_printf(job->output, "reading %d.dat\n", task->tid);
		TRY(spool_copy(spool, i, job->output));
	}
	return NULL;
}

static void write_perf_record(struct output *output, const struct perf_record *record)
{
	const char *name = "sched-out";
	int id = EVENT_ID_SWITCH_OUT;

	if (record->type == PERF_TYPE_NAME)
		name = "task-name", id = EVENT_ID_TASK_NAME;
	else if (record->type == PERF_TYPE_FORK)
		name = "task-new", id = EVENT_ID_TASK_NEW;
	else if (record->type == PERF_TYPE_EXIT)
		name = "task-exit", id = EVENT_ID_TASK_EXIT;
	else if (perf_is_switch_in(record))
		name = "sched-in", id = EVENT_ID_SWITCH_IN;
	else if (record->flags & PERF_FLAG_PREEMPTED)
		name = "sched-out (pre-empted)", id = EVENT_ID_PREEMPTED;
	start_line(output, record->time, record->tid, "event");
	output_printf(output, "linux:%s(%d)\n", name, id);
}

static void write_perf_records(struct export_job *job, struct trace_files *files)
{
	AUTO(perf_stream) struct perf_stream *perf = perf_stream_new(files);
	const struct perf_record *record;

	if (perf_stream_peek(perf))
		output_text(job->output, "\nreading perf-cpu*.dat\n");
	for (; !job->output->stopped && (record = perf_stream_peek(perf));
	     perf_stream_advance(perf)) {
		if ((!job->filter->no_sched || record->type != PERF_TYPE_SWITCH) &&
		    reader_selects(job->reader, record->tid, record->time))
			write_perf_record(job->output, record);
	}
}

static struct error *write_files(struct export_job *job)
{
	AUTO(trace_files) struct trace_files *files = NULL;
	AUTO(trace_header) struct trace_header *header = NULL;

	TRY(trace_files_new(job->directory, &files));
	/* Reading the header also sets the byte order of `files`. */
	TRY(trace_header_new(files, &header));
	write_header(job->output, files);
	TRY(write_tasks(job));
	if (!job->filter->no_event)
		write_perf_records(job, files);
	return TAKE(files->error);
}

void export_text(struct export_job *job)
{
	unsigned damage_count = damage_print(job->output, job->reader, 0);

	job->error = write_files(job);
	damage_print(job->output, job->reader, damage_count);
}
