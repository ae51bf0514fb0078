#include "user/record/overhead/coverage.h"

#include "user/base/clock.h"
#include "user/base/files.h"
#include "user/trace/write/coverage_writer.h"

struct gap {
	uint32_t id;
	uint64_t start; /* 0 while it is watched */
};

struct coverage {
	struct tasks *tasks;
	struct coverage_writer *writer;
	GHashTable *gaps;    /* by struct function, or by the name of an event */
	uint64_t written_to; /* 0 while the recording does not run */
};

struct coverage *coverage_new(struct tasks *tasks)
{
	struct coverage *coverage = g_new(struct coverage, 1);

	*coverage = (struct coverage){ tasks, coverage_writer_new(tasks->writer),
				       .gaps = table_new(g_free) };
	return coverage;
}

void coverage_free(struct coverage *coverage)
{
	if (!coverage)
		return;
	coverage_writer_free(coverage->writer);
	g_hash_table_unref(coverage->gaps);
	g_free(coverage);
}

void coverage_begin(struct coverage *coverage, uint64_t time)
{
	coverage->written_to = time;
	VALUES_FOREACH (struct gap, gap, coverage->gaps)
		gap->start = gap->start ? time : 0;
}

static void write_gap(struct coverage *coverage, const void *subject, struct gap *gap,
		      uint64_t time)
{
	if (!coverage->written_to || !gap->start || gap->start >= time)
		return;
	coverage_writer_gap(coverage->writer, gap->id, gap->start, time);
	outcome_count_unwatched(coverage->tasks->outcome, subject, time - gap->start);
	gap->start = time;
}

static void open_gap(struct coverage *coverage, const void *subject, const char *name,
		     uint64_t offset, uint64_t time)
{
	struct gap *gap = g_hash_table_lookup(coverage->gaps, subject);

	if (!gap) {
		gap = g_new0(struct gap, 1);
		gap->id = coverage_writer_define(coverage->writer, name, offset);
		g_hash_table_insert(coverage->gaps, (void *)subject, gap);
	}
	gap->start = gap->start ?: time;
}

void coverage_update(struct coverage *coverage, uint64_t time)
{
	g_autoptr(GHashTable) functions = table_new(NULL);
	g_autoptr(GHashTable) events = table_new(NULL);
	GHashTableIter iter;
	void *subject, *gap;

	SOURCES_CALL(coverage->tasks->sources, list_unwatched, functions, events);
	VALUES_FOREACH (const struct function, function, functions) {
		const struct binary *binary = function->module->binary;

		open_gap(coverage, function, path_base_name(function->module->path),
			 function->address - (binary ? binary->base : 0), time);
	}
	VALUES_FOREACH (const char, event, events)
		open_gap(coverage, event, event, COVERAGE_OF_EVENT, time);
	for (g_hash_table_iter_init(&iter, coverage->gaps);
	     g_hash_table_iter_next(&iter, &subject, &gap);) {
		if (g_hash_table_contains(functions, subject) ||
		    g_hash_table_contains(events, subject))
			continue;
		write_gap(coverage, subject, gap, time);
		((struct gap *)gap)->start = 0;
	}
}

void coverage_write(struct coverage *coverage, uint64_t time, bool ends)
{
	GHashTableIter iter;
	void *subject, *gap;

	for (g_hash_table_iter_init(&iter, coverage->gaps);
	     g_hash_table_iter_next(&iter, &subject, &gap);)
		write_gap(coverage, subject, gap, time);
	/* A trace in which nothing was given up has no such file. */
	if (coverage->written_to && coverage->written_to < time &&
	    g_hash_table_size(coverage->gaps)) {
		coverage_writer_gap(coverage->writer, COVERAGE_OF_RECORDING, coverage->written_to,
				    time);
		coverage->tasks->outcome->recorded_ns += time - coverage->written_to;
		coverage->written_to = time;
	}
	if (ends)
		coverage->written_to = 0;
}
