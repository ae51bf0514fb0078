#include "tests/support/scripted_trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/units.h"

#define MODULE_BASE 0x400000
#define SYMBOL_STRIDE 0x10000
#define MODULE_SIZE (1 << 30)
#define BYTES_PER_CHARACTER 16

struct scripted_thread {
	struct writer_thread *handle;
	struct writer_session *session;
	struct writer_module *module;
	int pid;
	unsigned cpu; /* its own, so that each CPU's file is in time order */
};

struct scripted_trace {
	char *parent_directory;
	char *path;
	struct writer *writer;
	GHashTable *modules;
	GHashTable *offsets;
	GHashTable *threads;
	GStringChunk *strings;
	struct scripted_thread *current;
	uint64_t time;
	unsigned cpu_count;
};

void must_succeed(struct error *err)
{
	if (err)
		g_error("%s", error_text(err));
}

static void start_thread(struct scripted_trace *trace, int tid, struct scripted_thread like)
{
	like.handle = writer_add_thread(trace->writer, trace->time, like.pid, tid);
	like.cpu = trace->cpu_count++;
	trace->current = g_memdup2(&like, sizeof(like));
	g_hash_table_insert(trace->threads, KEY(tid), trace->current);
}

static void start_process(struct scripted_trace *trace, int pid, int parent, const char *path)
{
	struct scripted_thread thread = {
		.pid = pid,
		.module = g_hash_table_lookup(trace->modules, path),
		.session = writer_add_session(trace->writer, trace->time, pid, parent, path),
	};

	if (!thread.module) {
		thread.module = writer_add_module(trace->writer, path, NULL, MODULE_SIZE);
		g_hash_table_insert(trace->modules, g_strdup(path), thread.module);
	}
	writer_set_command_line(thread.session, path);
	start_thread(trace, pid, thread);
}

static uint64_t address_of(struct scripted_trace *trace, const char *word)
{
	bool is_libcall = g_str_has_suffix(word, "@plt");
	g_autofree char *name = g_strndup(word, strlen(word) - (is_libcall ? strlen("@plt") : 0));
	g_autofree char *source_file = g_strconcat(name, ".c", NULL);

	if (!g_hash_table_contains(trace->offsets, word))
		g_hash_table_insert(trace->offsets, g_strdup(word),
				    KEY((g_hash_table_size(trace->offsets) + 1) * SYMBOL_STRIDE));
	struct writer_symbol symbol = {
		.name = name,
		.offset = (uintptr_t)g_hash_table_lookup(trace->offsets, word),
		.size = strlen(name) * BYTES_PER_CHARACTER,
		.type = is_libcall ? 'P' : 'T',
		.source_file = is_libcall ? NULL : source_file,
		.source_line = strlen(name),
	};

	return writer_add_symbol(trace->current->session, trace->current->module, MODULE_BASE,
				 &symbol);
}

static uint64_t parse_time(const char *text)
{
	return SCRIPT_EPOCH_NS + (uint64_t)(g_ascii_strtod(text, NULL) * NS_PER_US + 0.5);
}

static void add_timed_line(struct scripted_trace *trace, const char *verb, const char *rest)
{
	struct writer_thread *thread = trace->current->handle;
	unsigned cpu = trace->current->cpu;

	if (*verb == '>')
		writer_entry(thread, trace->time, address_of(trace, rest),
			     strtoul(verb + 1, NULL, 10));
	else if (*verb == '<')
		writer_exit(thread, trace->time, strtoul(verb + 1, NULL, 10));
	else if (g_str_equal(verb, "out") || g_str_equal(verb, "preempt"))
		writer_switch_out(thread, cpu, trace->time, *verb == 'p');
	else if (g_str_equal(verb, "in"))
		writer_switch_in(thread, cpu, trace->time);
	else if (g_str_equal(verb, "wait"))
		writer_wait(thread, trace->time, parse_time(rest));
	else if (g_str_equal(verb, "lost"))
		writer_lost(thread, trace->time, strtoull(rest, NULL, 10));
	else if (g_str_equal(verb, "name"))
		writer_thread_name(thread, cpu, trace->time, rest);
	else
		g_error("unknown verb '%s' in a trace script", verb);
}

static void add_line(struct scripted_trace *trace, char *rest)
{
	const char *first = strsep(&rest, " ");

	g_assert(rest);
	if (g_str_equal(first, "note")) {
		writer_note(trace->writer, rest);
	} else if (g_str_equal(first, "cost")) {
		writer_set_cost(
			trace->writer,
			(struct tracing_cost){ .per_call_ns = parse_time(rest) - SCRIPT_EPOCH_NS });
	} else if (g_str_equal(first, "process")) {
		int pid = strtol(rest, &rest, 10), parent = strtol(rest, &rest, 10);

		start_process(trace, pid, parent, g_strchug(rest));
	} else if (g_str_equal(first, "thread")) {
		int tid = strtol(rest, NULL, 10);

		if (g_hash_table_contains(trace->threads, KEY(tid)))
			trace->current = g_hash_table_lookup(trace->threads, KEY(tid));
		else
			start_thread(trace, tid, *trace->current);
	} else {
		const char *verb = strsep(&rest, " ");

		trace->time = parse_time(first);
		add_timed_line(trace, verb, rest ? rest : "");
	}
}

void scripted_trace_add(struct scripted_trace *trace, const char *script)
{
	g_autofree char *copy = g_strdup(script);

	for (char *line = copy, *end; line; line = end ? end + 1 : NULL) {
		end = strchr(line, '\n');
		if (end)
			*end = '\0';
		if (*g_strstrip(line))
			add_line(trace, line);
	}
	must_succeed(writer_close(trace->writer));
}

void scripted_trace_add_cost(struct scripted_trace *trace, int tid, uint64_t index,
			     uint64_t cost_ns)
{
	struct side_header header = { COSTS_MAGIC, SIDE_FILE_VERSION, sizeof(struct cost_record) };
	struct cost_record record = { index, cost_ns };
	g_autofree char *path = g_strdup_printf("%s/%d.costs", trace->path, tid);
	bool is_new = !g_file_test(path, G_FILE_TEST_EXISTS);
	FILE *file = fopen(path, "ae");

	if (!file || (is_new && !fwrite(&header, sizeof(header), 1, file)) ||
	    !fwrite(&record, sizeof(record), 1, file) || fclose(file))
		g_error("cannot write %s", path);
}

struct scripted_trace *scripted_trace_new(const char *script)
{
	struct scripted_trace *trace = g_new0(struct scripted_trace, 1);
	struct writer_options options = { .exe_name = "/bin/app",
					  .command_line = "bputrace record app" };

	trace->parent_directory = g_dir_make_tmp("bputrace-test-XXXXXX", NULL);
	g_assert(trace->parent_directory);
	trace->path = g_build_filename(trace->parent_directory, "trace", NULL);
	trace->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	trace->offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	trace->threads = table_new(g_free);
	trace->strings = g_string_chunk_new(256);
	trace->time = SCRIPT_EPOCH_NS;
	must_succeed(writer_new(trace->path, &options, &trace->writer));
	start_process(trace, SCRIPT_PID, 0, options.exe_name);
	scripted_trace_add(trace, script);
	return trace;
}

void scripted_trace_free(struct scripted_trace *trace)
{
	if (!trace)
		return;
	writer_free(trace->writer);
	must_succeed(trace_directory_remove(trace->path));
	rmdir(trace->parent_directory);
	g_hash_table_unref(trace->modules);
	g_hash_table_unref(trace->offsets);
	g_hash_table_unref(trace->threads);
	g_string_chunk_free(trace->strings);
	g_free(trace->parent_directory);
	g_free(trace->path);
	g_free(trace);
}

const char *scripted_trace_path(const struct scripted_trace *trace)
{
	return trace->path;
}

const char *scripted_trace_file(struct scripted_trace *trace, const char *name)
{
	g_autofree char *path = g_build_filename(trace->path, name, NULL);

	return g_string_chunk_insert_const(trace->strings, path);
}
