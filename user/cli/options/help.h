/* The option tables as text, for --help and for the pages that are made from them. */
#pragma once

#include "user/cli/options/option.h"

/* A new array of the struct option_spec that `commands` accept and that do something. */
GPtrArray *help_options(unsigned commands);
/* The same, of one table. */
GPtrArray *help_table_options(const struct option_table *table, unsigned commands);
/* A new string with the help and the default. */
char *help_description(const struct option_spec *spec);
/* A new string such as "-D, --depth=N". */
char *help_usage(const struct option_spec *spec);
/* Describes `command`, or with 0 the program as a whole, on stdout. */
void help_print(enum command command);
