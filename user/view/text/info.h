/* What `info` prints. */
#pragma once

#include "user/trace/read/reader.h"
#include "user/view/output/output.h"

/* The machine, the process and what the recorder noted. */
void info_print_summary(struct reader *reader, struct output *output);
void info_print_tasks(struct reader *reader, struct output *output);
/* Those of `program`, or if that is NULL of the first executable. */
MUST_CHECK struct error *info_print_symbols(struct reader *reader, struct output *output,
					    const char *program, enum demangle_mode mode);
/* For --time. */
void info_print_times(const struct reader *reader, struct output *output);
