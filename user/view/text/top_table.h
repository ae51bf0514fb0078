/* Prints top's tables. */
#pragma once

#include "user/view/model/top_rows.h"
#include "user/view/output/output.h"

/* Parses the value of -s. NULL gives TOP_TOTAL. */
MUST_CHECK struct error *top_key_parse(const char *text, enum top_key *out);

/* Only the last of these writes newlines. The title `marked` gets a star, unless that is -1. */
void top_print_status(struct output *output, const struct top_table *table);
void top_print_titles(struct output *output, int marked);
void top_print_row(struct output *output, const struct top_table *table, unsigned index);
void top_print_table(struct output *output, const struct top_table *table);
