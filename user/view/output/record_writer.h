/* JSON or CSV, written cell by cell, so that one function gives both titles and values. */
#pragma once

#include <stdint.h>

#include "user/view/options/report_options.h"
#include "user/view/output/output.h"

struct record_writer {
	struct output *output;
	bool json;
	bool titles_only;
	unsigned cells;
	unsigned records;
};

/* For CSV, `titles_only` starts true, and the first record gives only its keys, as the titles. */
struct record_writer records_begin(struct output *output, enum report_format format);
void records_end(const struct record_writer *writer);

/* `text` may be NULL. */
void record_put_text(struct record_writer *writer, const char *key, const char *text);
void record_put_number(struct record_writer *writer, const char *key, uint64_t value);
void record_put_change(struct record_writer *writer, const char *key, int64_t value);
void record_put_real(struct record_writer *writer, const char *key, double value);
void record_put_flag(struct record_writer *writer, const char *key, bool value);
void record_end(struct record_writer *writer);
