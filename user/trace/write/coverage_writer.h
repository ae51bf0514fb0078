/* Writes the times in which functions were not watched into a trace. */
#pragma once

#include "schema/coverage_format.h"
#include "user/trace/write/writer.h"

/* It stores nothing until it is used. `writer` flushes it and must outlive it. */
struct coverage_writer *coverage_writer_new(struct writer *writer);
void coverage_writer_free(struct coverage_writer *coverage);

/* Returns the id of a function in a module, or with COVERAGE_OF_EVENT of an event. */
uint32_t coverage_writer_define(struct coverage_writer *coverage, const char *name,
				uint64_t offset);
/* Only after a definition. */
void coverage_writer_gap(struct coverage_writer *coverage, uint32_t id, uint64_t start,
			 uint64_t end);
