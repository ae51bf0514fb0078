/* An option is one row: parsing, the default, its commands and --help all come from it. */
#pragma once

#include <stddef.h>

#include "user/cli/options/config.h"

struct option_spec;

/* Stores `text`, NULL for a flag, in `field`. The text outlives the config. */
typedef struct error *option_parser(const struct option_spec *spec, const char *text, void *field);

struct option_spec {
	const char *name; /* NULL ends a table */
	const char *arg;  /* NULL for a flag */
	unsigned commands;
	char letter;
	option_parser *parse;
	size_t field;
	const char *const *choices; /* parse_choice: NULL-terminated, in the order of the enum */
	const char *initial;
	const char *help;
	/* For a name that is a flag to other commands: the value that may follow it. */
	const char *word;
};

#define FIELD(member) offsetof(struct config, member)

#define UNSUPPORTED(option, short_option, value, refused_by, remedy)                          \
	{                                                                                     \
		.name = option, .letter = short_option, .arg = value, .commands = refused_by, \
		.parse = parse_unsupported, .help = remedy                                    \
	}

/* The parser expands this option itself, so its row has no `parse`. */
#define OPT_FILE "opt-file"

option_parser parse_flag;	 /* bool */
option_parser parse_text;	 /* const char * */
option_parser parse_count;	 /* unsigned, from 1 */
option_parser parse_time;	 /* uint64_t; a bare number is nanoseconds */
option_parser parse_seconds;	 /* uint64_t nanoseconds, above 0; a bare number is seconds */
option_parser parse_size;	 /* uint64_t */
option_parser parse_percent;	 /* double, from 0 to 100 */
option_parser parse_list;	 /* const char *: every value given, joined */
option_parser parse_pattern;	 /* a GArray of struct filter_spec */
option_parser parse_choice;	 /* an enum */
option_parser parse_ignored;	 /* uftrace needs it and we do not */
option_parser parse_unsupported; /* an error, with the row's help as the remedy */

extern const struct option_spec record_option_table[];
extern const struct option_spec flight_option_table[];
extern const struct option_spec sampling_option_table[];
extern const struct option_spec filter_option_table[];
extern const struct option_spec values_option_table[];
extern const struct option_spec view_option_table[];
extern const struct option_spec export_option_table[];
extern const struct option_spec report_option_table[];
extern const struct option_spec general_option_table[];

struct option_table {
	const char *title; /* NULL ends option_tables */
	const struct option_spec *rows;
};

/* A name may repeat, spelled alike, for commands that do not overlap. */
extern const struct option_table option_tables[];
