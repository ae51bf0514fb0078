#include "user/trace/read/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "user/base/files.h"
#include "user/base/units.h"
#include "user/trace/decode/integrity.h"
#include "user/trace/parse/perf_stream.h"
#include "user/trace/read/pattern_check.h"
#include "user/trace/read/timeline.h"

#define SCOPE_ACTIONS                                                                \
	(ACTION_FILTER | ACTION_NOTRACE | ACTION_HIDE | ACTION_DEPTH | ACTION_SIZE | \
	 ACTION_LOCATION)

struct reader {
	struct timeline *timeline;
	struct filter_options filter;
	struct time_range range;
	struct selector *selector;
	struct trace_files *files;
	struct trace_header *header;
	struct function_table *functions;
	struct catalog *catalog;
	GHashTable *tids;
};

static struct error *select_tids(struct reader *reader, const char *list)
{
	g_auto(GStrv) words = g_strsplit_set(list, ",; \t\r\n", -1);

	reader->tids = table_new(NULL);
	for (char **word = words; *word; word++) {
		uint64_t tid;

		if (!**word)
			continue;
		TRY(units_parse_count(*word, 1, INT_MAX, &tid));
		if (!reader->files->growing && !catalog_task(reader->catalog, tid))
			return error_hint(
				error_new("%s has no task %" PRIu64, reader->files->path, tid),
				"bputrace info --task lists its tasks");
		g_hash_table_add(reader->tids, KEY(tid));
	}
	if (!g_hash_table_size(reader->tids))
		return error_hint(error_new("--tid names no task"), "write --tid TID,TID");
	return NULL;
}

static struct error *open_trace(struct reader *reader, const char *directory,
				const struct reader_options *options, bool growing)
{
	if (options->symbol_directory &&
	    !g_file_test(options->symbol_directory, G_FILE_TEST_IS_DIR))
		return error_hint(error_new("%s is not a directory", options->symbol_directory),
				  "give --with-syms the directory that holds the .sym files");
	TRY(trace_files_new(directory, &reader->files));
	reader->files->growing = growing;
	bool is_unlisted = !options->follower && !integrity_check_manifest(reader->files);

	TRY(trace_header_new(reader->files, &reader->header));
	reader->functions = function_table_new(reader->files, reader->header, &reader->filter,
					       reader->selector, options->symbol_directory);
	reader->catalog = catalog_new(reader->functions, options->no_values);
	reader->catalog->payloads->keeps_types = options->typed_values;
	catalog_update(reader->catalog);
	reader->filter.demangle =
		demangling_for_version(reader->filter.demangle, reader->catalog->version);
	if (is_unlisted && !reader->files->error)
		integrity_check_unlisted(reader->catalog);
	return TAKE(reader->files->error);
}

/*
 * Whether the program may have run on after the recording. If it exited normally instead, a call
 * that was still open, such as exit() itself, has its full duration.
 */
static bool outlasts_recording(const struct reader *reader)
{
	const char *text = reader_info(reader, "exit_status");
	int status = text ? strtol(text, NULL, 10) : 0;

	return reader->header->is_ours && !(text && WIFEXITED(status));
}

static void start_timeline(struct reader *reader, const struct reader_options *options,
			   uint64_t complete_until)
{
	const struct filter_options *filter = &reader->filter;
	unsigned actions = selector_actions(reader->selector);
	uint64_t recorded_min = reader->header->min_time_ns;
	uint64_t min_time =
		filter->min_time_given || filter->min_time_ns ? filter->min_time_ns : recorded_min;
	/* Our recorder has applied its -t, so a shorter call is one that a trigger kept. */
	uint64_t min_call_time =
		reader->catalog->recorded_by_bputrace && min_time == recorded_min ? 0 : min_time;
	struct timeline_options timeline = {
		.catalog = reader->catalog,
		.rules = {
			.filter = filter,
			.functions = reader->functions,
			.spans = { reader->functions, min_call_time },
			.outermost = scope_outermost(filter, reader->selector),
			.has_scopes = (actions & SCOPE_ACTIONS) || filter->depth ||
				      filter->min_size || filter->no_libcall,
			.has_window = (actions & (WINDOW_ACTIONS | ACTION_FINISH)) || filter->start_disabled ||
				      options->time_range,
			.callers_only = actions & ACTION_CALLER,
			.events_outside_calls = options->events_outside_calls,
			.events_everywhere = options->events_everywhere,
			.enabled = !filter->start_disabled,
		},
		.lookahead = {
			.needed = min_call_time || (actions & (ACTION_TIME | ACTION_CALLER)),
			.callers_only = actions & ACTION_CALLER,
			.min_time_ns = min_call_time,
		},
		.min_sleep_ns = min_time,
		.range = reader->range,
		.tids = reader->tids,
		.follower = options->follower,
		.cuts_calls = !options->time_range && outlasts_recording(reader),
		.complete_until = complete_until,
	};

	reader->timeline = timeline_new(&timeline);
}

/* A trace has the path that links led to, with blanks replaced. */
static struct symbol_file *find_program(const struct reader *reader, const char *program)
{
	g_autofree char *path = program ? g_find_program_in_path(program) : NULL;
	g_autofree char *target = path ? realpath(path, NULL) : NULL;
	const char *names[] = { program, target };

	POINTERS_FOREACH (const struct session, session, reader->catalog->sessions) {
		struct symbol_file *executable = address_space_load(session->space);

		if (!program)
			return executable;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(names) && names[i]; i++) {
		const char *name = path_base_name(names[i]);
		g_autofree char *unbroken = g_strdelimit(g_strdup(name), " \"", '_');

		POINTERS_FOREACH (struct symbol_file, file, reader->functions->modules) {
			if (g_str_equal(file->base_name, name) ||
			    g_str_equal(file->base_name, unbroken))
				return file;
		}
	}
	return NULL;
}

/* A script is no module, but the command line names it. */
static void check_program(const struct reader *reader, const char *program)
{
	g_auto(GStrv) words = g_strsplit_set(reader_info(reader, "cmdline") ?: "", " /", -1);

	if (!find_program(reader, program) &&
	    !g_strv_contains((const char *const *)words, path_base_name(program)))
		trace_warn(
			"%s is a trace of %s, not of %s; -d DIR names a trace, and -F FUNC a function",
			reader->files->path, reader_info(reader, "exename") ?: "another program",
			program);
}

struct error *reader_new(const char *directory, const struct filter_options *filter,
			 const struct reader_options *options, struct reader **out)
{
	AUTO(reader) struct reader *reader = g_new0(struct reader, 1);
	const struct trace_follower *follower = options->follower;

	reader->filter = *filter;
	TRY(selector_new(filter, &reader->selector));
	TRY(time_range_parse(options->time_range, &reader->range));
	uint64_t complete_until = follower ? follower->wait(follower->context) : UINT64_MAX;

	TRY(open_trace(reader, directory, options, complete_until != UINT64_MAX));
	if (options->program)
		check_program(reader, options->program);
	if (options->tids)
		TRY(select_tids(reader, options->tids));
	if (!follower)
		TRY(pattern_check(reader->catalog, reader->selector, filter->demangle,
				  options->shows_samples));
	if (reader->header->features & FEATURE_KERNEL)
		trace_warn("the kernel functions in %s are not shown; uftrace can show them",
			   directory);
	POINTERS_FOREACH (const char, note, reader->catalog->notes) {
		if (!follower && !options->no_notes)
			trace_warn("%s", note);
	}
	start_timeline(reader, options, complete_until);
	*out = TAKE(reader);
	return NULL;
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	timeline_free(reader->timeline);
	g_clear_pointer(&reader->tids, g_hash_table_unref);
	catalog_free(reader->catalog);
	function_table_free(reader->functions);
	trace_header_free(reader->header);
	trace_files_free(reader->files);
	selector_free(reader->selector);
	g_free(reader);
}

bool reader_next(struct reader *reader, struct event *event)
{
	return timeline_next(reader->timeline, event);
}

bool reader_begin_run(struct reader *reader, struct call_run *run)
{
	return timeline_begin_run(reader->timeline, run);
}

bool reader_end_run(struct reader *reader, const struct call_run *run)
{
	return timeline_end_run(reader->timeline, run);
}

bool reader_is_at_end(const struct reader *reader)
{
	return timeline_is_at_end(reader->timeline);
}

struct stream_gaps reader_gaps(const struct reader *reader)
{
	return timeline_gaps(reader->timeline);
}

struct error *reader_take_error(struct reader *reader)
{
	return TAKE(reader->files->error);
}

static void *item_at(const GPtrArray *array, unsigned index)
{
	return index < array->len ? array->pdata[index] : NULL;
}

/* Each public struct is the first member of the private one. */
const struct trace_session *reader_session(const struct reader *reader, unsigned index)
{
	return item_at(reader->catalog->sessions, index);
}

const struct trace_task *reader_task(const struct reader *reader, unsigned index)
{
	return item_at(reader->catalog->tasks, index);
}

const struct trace_function *reader_function(const struct reader *reader, unsigned index)
{
	return item_at(reader->functions->functions, index);
}

const char *reader_directory(const struct reader *reader)
{
	return reader->files->path;
}

const char *reader_info(const struct reader *reader, const char *key)
{
	return trace_header_value(reader->header, key);
}

const char *reader_damage(const struct reader *reader, unsigned index)
{
	return item_at(reader->files->damage, index);
}

void reader_add_truncated_file(struct reader *reader, const char *name)
{
	trace_files_warn_truncated(reader->files, name);
}

const char *reader_note(const struct reader *reader, unsigned index)
{
	return reader_damage(reader, index)
		       ?: item_at(reader->catalog->notes, index - reader->files->damage->len);
}

const char *reader_shortfall(const struct reader *reader, unsigned index)
{
	return item_at(reader->catalog->shortfalls, index);
}

unsigned reader_inlined_copies(const struct reader *reader, const struct trace_function *function)
{
	GHashTable *copies = reader->catalog->inlined_copies;

	if (!g_hash_table_size(copies) || function->kind != FUNCTION_PLAIN)
		return 0;
	g_autofree char *key =
		g_strdup_printf("%" PRIx64 " %s", function->offset, function->module);

	return GPOINTER_TO_UINT(g_hash_table_lookup(copies, key));
}

struct tracing_cost reader_cost(const struct reader *reader)
{
	return reader->catalog->cost;
}

bool reader_has_record_costs(const struct reader *reader)
{
	return reader->catalog->has_record_costs;
}

unsigned reader_word_size(const struct reader *reader)
{
	return reader->header->word_size;
}

uint64_t reader_start_time(const struct reader *reader)
{
	return timeline_start_time(reader->timeline);
}

bool reader_selects(const struct reader *reader, int tid, uint64_t time)
{
	return timeline_selects(reader->timeline, tid, time);
}

bool reader_range_is_elapsed(const struct reader *reader)
{
	return reader->range.start.is_elapsed || reader->range.stop.is_elapsed;
}

void reader_scan_tasks(struct reader *reader)
{
	AUTO(perf_stream) struct perf_stream *perf = perf_stream_new(reader->files);

	for (const struct perf_record *record; (record = perf_stream_peek(perf));
	     perf_stream_advance(perf)) {
		struct task *task = catalog_task(reader->catalog, record->tid);

		if (!task)
			continue;
		task->public.start_time = MIN(task->public.start_time, record->time);
		if (record->type == PERF_TYPE_NAME)
			task->public.name = function_table_keep(reader->functions, record->name);
	}
}

uint64_t reader_task_bytes(const struct reader *reader, const struct trace_task *task)
{
	g_autofree char *name = g_strdup_printf("%d.dat", task->tid);

	return trace_files_size(reader->files, name);
}

GArray *reader_open_calls(const struct reader *reader, const struct trace_task *task)
{
	return timeline_open_calls(reader->timeline, task);
}

static bool defines(struct symbol_file *file, const char *name)
{
	ARRAY_FOREACH (const struct trace_symbol, symbol, symbol_file_symbols(file)) {
		if (symbol->type != 'P' && g_str_equal(symbol->name, name))
			return true;
	}
	return false;
}

static bool is_in_program(const struct reader *reader, const struct resolved_function *function)
{
	POINTERS_FOREACH (const struct session, session, reader->catalog->sessions) {
		if (g_str_equal(session->public.exe_name, function->file->path))
			return true;
	}
	return false;
}

/* For a function whose symbol names no library. */
static const char *find_library(struct reader *reader, const struct resolved_function *function)
{
	bool is_ours = reader->header->is_ours;

	/* bputrace records a function inside a library if a pointer or a pattern led to it. */
	if (function->public.kind == FUNCTION_PLAIN)
		return is_ours && !is_in_program(reader, function) ? function->public.module : "";
	POINTERS_FOREACH (struct symbol_file, file, reader->functions->modules) {
		if (defines(file, function->symbol))
			return function_table_keep(reader->functions, file->base_name);
	}
	/* Version 1 stores a library call in its caller's module, and libc's own in libc. */
	return is_ours && g_str_has_prefix(function->public.module, "libc.so")
		       ? function->public.module
		       : "";
}

const char *reader_library_of(struct reader *reader, const struct trace_function *function)
{
	struct resolved_function *own = reader->functions->functions->pdata[function->index];

	if (!own->file)
		return NULL;
	if (!own->library)
		own->library = find_library(reader, own);
	return *own->library ? own->library : NULL;
}

const GArray *reader_program_symbols(struct reader *reader, const char *program)
{
	struct symbol_file *file = find_program(reader, program);

	return file ? symbol_file_symbols(file) : NULL;
}
