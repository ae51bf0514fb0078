#include "user/trace/write/coverage_writer.h"

#include <string.h>

struct coverage_writer {
	struct writer *writer;
	struct writer_stream *stream; /* NULL until the first definition */
	uint32_t last_id;
};

struct coverage_writer *coverage_writer_new(struct writer *writer)
{
	return g_memdup2(&(struct coverage_writer){ .writer = writer },
			 sizeof(struct coverage_writer));
}

void coverage_writer_free(struct coverage_writer *coverage)
{
	g_free(coverage);
}

uint32_t coverage_writer_define(struct coverage_writer *coverage, const char *name, uint64_t offset)
{
	static const struct side_header header = { COVERAGE_MAGIC, SIDE_FILE_VERSION,
						   sizeof(struct coverage_record) };
	struct coverage_record record = { ++coverage->last_id, strnlen(name, MAX_COVERAGE_NAME),
					  offset, 0 };
	g_autofree char *bytes = g_malloc(sizeof(record) + record.name_length);

	if (!coverage->stream) {
		coverage->stream = writer_add_stream(coverage->writer, COVERAGE_FILE);
		writer_stream_define(coverage->stream, &header, sizeof(header));
	}
	memcpy(mempcpy(bytes, &record, sizeof(record)), name, record.name_length);
	writer_stream_define(coverage->stream, bytes, sizeof(record) + record.name_length);
	return record.id;
}

void coverage_writer_gap(struct coverage_writer *coverage, uint32_t id, uint64_t start,
			 uint64_t end)
{
	struct coverage_record record = { id, 0, start, end };

	writer_stream_record(coverage->stream, end, &record, sizeof(record));
}
