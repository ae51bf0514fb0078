/* The option tables as text, for --help and for the pages that are made from them. */
#pragma once

#include "user/cli/options/option.h"

/* A new array of the struct option_spec that `commands` accept and that do something. */
GPtrArray *help_options(unsigned commands);
/* A new string with the help and the default. */
char *help_description(const struct option_spec *spec);
/* A new string such as "-D, --depth=N". */
char *help_usage(const struct option_spec *spec);
/* Describes `command` on stdout. With NULL, it lists `commands` and the options of the first. */
void help_print(const struct command_spec *commands, const struct command_spec *command);
