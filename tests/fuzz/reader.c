/*
 * Feeds the reader a whole trace directory. An input is one byte that chooses the filters, then
 * files, each as SEPARATOR, its name, a newline and its content.
 */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/filter_words.h"
#include "user/base/containers.h"
#include "user/view/text/graph.h"
#include "user/view/text/info.h"
#include "user/view/text/replay.h"
#include "user/view/text/report.h"

#define SEPARATOR "\n--file "
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"
#define MAX_NAME_LENGTH 40

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void unpack(const char *directory, const char *rest, const char *end, GPtrArray *paths)
{
	for (rest = memmem(rest, end - rest, SEPARATOR, strlen(SEPARATOR)); rest;) {
		const char *start = rest + strlen(SEPARATOR);
		g_autofree char *name = g_strndup(start, MIN(end - start, MAX_NAME_LENGTH));

		rest = memmem(start, end - start, SEPARATOR, strlen(SEPARATOR));
		name[strspn(name, NAME_CHARACTERS)] = '\0';
		const char *content = start + strlen(name) + 1, *stop = rest ? rest : end;

		if (!g_ascii_isalnum(*name) || content > stop)
			continue;
		char *path = g_build_filename(directory, name, NULL);

		g_file_set_contents_full(path, content, stop - content, G_FILE_SET_CONTENTS_NONE,
					 0600, NULL);
		g_ptr_array_add(paths, path);
	}
}

/* Whatever the files hold, each exit must close the latest entry of its task. */
static void check_balance(struct reader *reader)
{
	g_autoptr(GHashTable) stacks = table_new((GDestroyNotify)g_array_unref);
	struct event event;

	while (reader_next(reader, &event)) {
		GArray *stack = g_hash_table_lookup(stacks, event.task);

		if (!stack) {
			stack = ARRAY_NEW(struct event);
			g_hash_table_insert(stacks, (void *)event.task, stack);
		}
		if (event.kind == EVENT_EXIT) {
			g_assert(stack->len &&
				 ARRAY_LAST(struct event, stack)->function == event.function);
			g_assert(event.time - ARRAY_LAST(struct event, stack)->time ==
				 event.total_ns);
			g_assert(event.self_ns <= event.total_ns &&
				 event.overhead_ns <= event.total_ns - event.self_ns &&
				 event.off_cpu_ns <= event.total_ns);
			g_array_set_size(stack, stack->len - 1);
		}
		g_assert(event.depth == stack->len);
		if (event.kind == EVENT_ENTRY)
			g_array_append_val(stack, event);
	}
	AUTO(error) struct error *err = reader_take_error(reader);

	VALUES_FOREACH (const GArray, stack, stacks)
		g_assert(err || !stack->len);
}

static struct error *show_samples(struct trace_source source, unsigned choice)
{
	struct report_options options = { .sample_layout.tree = choice & 64 ? SAMPLE_TREE_CALLEE
									    : SAMPLE_TREE_CALLER,
					  .sample_layout.brief_trees = choice & 32 };
	AUTO(output) struct output *output = NULL;
	AUTO(report) struct report *report = NULL;
	AUTO(graph) struct graph *graph = NULL;

	source.samples = (struct sample_choice){ .wanted = true, .off_cpu = choice & 128 };
	TRY(output_new_file("/dev/null", &output));
	TRY(report_new(&source, &options, &report));
	report_print(report, output);
	TRY(graph_new(&source, &options, NULL, &graph));
	graph_print(graph, output);
	return NULL;
}

static struct error *read_trace(const char *directory, unsigned choice)
{
	static const char *const patterns[] = { "", "F:^[a-m] T:^l@backtrace H:nap",
						"C:^l T:^n@trace",
						"T:^m@trace_off T:^l@trace_on T:^u@finish" };
	g_autoptr(GArray) specs = filter_specs_from(patterns[choice & 3]);
	struct filter_options filter = { .specs = specs,
					 .min_time_ns = choice & 4 ? 500 : 0,
					 .depth = choice & 8 ? 3 : 0,
					 .min_size = choice & 8 ? 20 : 0 };
	struct reader_options options = { .time_range = choice & 16 ? "10us~1ms" : NULL,
					  .events_outside_calls = choice & 32 };
	struct view_options view = { .fields = choice & 64 ? "all" : NULL,
				     .srcline = choice & 64,
				     .libname = choice & 64 };
	AUTO(output) struct output *output = NULL;
	AUTO(reader) struct reader *reader = NULL;
	AUTO(replay) struct replay *replay = NULL;

	if (sample_file_exists(directory))
		error_free(show_samples(
			(struct trace_source){ directory, filter, .options = options }, choice));
	TRY(reader_new(directory, &filter, &options, &reader));
	if (choice & 128) {
		check_balance(reader);
		return NULL;
	}
	TRY(output_new_file("/dev/null", &output));
	info_print_summary(reader, output);
	info_print_tasks(reader, output);
	TRY(info_print_symbols(reader, output, NULL, DEMANGLE_SIMPLE));
	TRY(replay_new(reader, output, &view, options.time_range, &replay));
	return replay_run(replay);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	g_autofree char *directory = g_dir_make_tmp("fuzz-XXXXXX", NULL);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	unpack(directory, (const char *)data + 1, (const char *)data + size, paths);
	/* The same name each time, or the warnings, which are remembered, would pile up. */
	AUTO(fd) int home = open(".", O_RDONLY | O_CLOEXEC);

	if (chdir(directory) != 0)
		abort();
	error_free(read_trace(".", data[0]));
	if (fchdir(home) != 0)
		abort();
	POINTERS_FOREACH (const char, path, paths)
		g_unlink(path);
	g_rmdir(directory);
	return 0;
}
