#include "user/trace/read/coverage.h"

#include <inttypes.h>

#include "schema/coverage_format.h"
#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/trace/parse/files.h"

/* A time is cut into this many pieces, each of which -r keeps or drops whole. */
#define PIECES 16
#define FIELD(member) TRACE_FIELD(cursor->files, cursor->next, struct coverage_record, member)

struct trace_coverage {
	GHashTable *ids;   /* by key_of() */
	GArray *totals_ns; /* uint64_t, by id */
};

static char *key_of(const char *name, uint64_t offset)
{
	return g_strdup_printf("%" PRIx64 " %s", offset, name);
}

static bool read_definition(struct trace_coverage *coverage, struct cursor *cursor)
{
	uint64_t id = FIELD(id), length = FIELD(name_length), offset = FIELD(start_or_offset);

	if (id != coverage->totals_ns->len || length > MAX_COVERAGE_NAME) {
		cursor_reject_record(cursor);
		return false;
	}
	if (!cursor_need(cursor, sizeof(struct coverage_record) + length))
		return false;
	g_autofree char *raw =
		g_strndup((const char *)cursor->next + sizeof(struct coverage_record), length);
	g_autofree char *name = text_printable(raw);

	g_hash_table_insert(coverage->ids, key_of(name, offset), KEY(id));
	g_array_set_size(coverage->totals_ns, id + 1);
	cursor->next += sizeof(struct coverage_record) + length;
	return true;
}

static bool read_time(struct trace_coverage *coverage, struct cursor *cursor,
		      const struct reader *reader, int tid)
{
	uint64_t id = FIELD(id), start = FIELD(start_or_offset), end = FIELD(end), kept = 0;

	if (id >= coverage->totals_ns->len || end < start || end > INT64_MAX / PIECES) {
		cursor_reject_record(cursor);
		return false;
	}
	for (unsigned piece = 0; piece < PIECES; piece++)
		kept += reader_selects(reader, tid, start + (end - start) * piece / PIECES);
	g_array_index(coverage->totals_ns, uint64_t, id) += (end - start) * kept / PIECES;
	cursor->next += sizeof(struct coverage_record);
	return true;
}

static void read_file(struct trace_coverage *coverage, struct cursor *cursor,
		      const struct reader *reader, int tid)
{
	if (!cursor_need(cursor, sizeof(struct side_header)))
		return;
	if (memcmp(cursor->next, COVERAGE_MAGIC, sizeof(COVERAGE_MAGIC)) != 0)
		return trace_files_corrupt(cursor->files, cursor->name,
					   "it is not a coverage file");
	/* A version is a small number, so a large one means the other byte order. */
	cursor->files->swapped =
		TRACE_FIELD(cursor->files, cursor->next, struct side_header, version) > UINT16_MAX;
	if (!trace_files_check_version(
		    cursor->files, cursor->name,
		    TRACE_FIELD(cursor->files, cursor->next, struct side_header, version)))
		return;
	cursor->next += sizeof(struct side_header);
	while (cursor_need(cursor, sizeof(struct coverage_record)) &&
	       (FIELD(name_length) ? read_definition(coverage, cursor)
				   : read_time(coverage, cursor, reader, tid)))
		continue;
}

struct error *trace_coverage_new(const struct reader *reader, int tid, struct trace_coverage **out)
{
	AUTO(trace_files) struct trace_files *files = NULL;
	struct cursor cursor;

	TRY(trace_files_new(reader_directory(reader), &files));
	if (!trace_files_have(files, COVERAGE_FILE))
		return NULL;
	struct trace_coverage *coverage = *out = g_new(struct trace_coverage, 1);

	coverage->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	coverage->totals_ns = g_array_set_size(ARRAY_NEW(uint64_t), COVERAGE_OF_RECORDING + 1);
	cursor_init(&cursor, files, g_strdup(COVERAGE_FILE), MAX_COVERAGE_NAME);
	read_file(coverage, &cursor, reader, tid);
	cursor_clear(&cursor);
	return TAKE(files->error);
}

void trace_coverage_free(struct trace_coverage *coverage)
{
	if (!coverage)
		return;
	g_hash_table_unref(coverage->ids);
	g_array_unref(coverage->totals_ns);
	g_free(coverage);
}

uint64_t trace_coverage_recorded_ns(const struct trace_coverage *coverage)
{
	return coverage ? g_array_index(coverage->totals_ns, uint64_t, COVERAGE_OF_RECORDING) : 0;
}

uint64_t trace_coverage_unwatched_ns(const struct trace_coverage *coverage,
				     const struct trace_function *function)
{
	if (!coverage)
		return 0;
	g_autofree char *key = function->kind == FUNCTION_SPAN
				       ? key_of(function->name, COVERAGE_OF_EVENT)
				       : key_of(function->module ?: "", function->offset);
	unsigned id = GPOINTER_TO_UINT(g_hash_table_lookup(coverage->ids, key));

	return id ? MIN(g_array_index(coverage->totals_ns, uint64_t, id),
			trace_coverage_recorded_ns(coverage))
		  : 0;
}
