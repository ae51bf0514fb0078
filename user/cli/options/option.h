/* An option is one row: parsing, the default, its commands and --help all come from it. */
#pragma once

#include <stddef.h>

#include "user/cli/options/config.h"

struct option_spec;

/* Stores `text`, NULL for a flag, in `field`. The text outlives the config. */
typedef struct error *option_parser(const struct option_spec *spec, const char *text, void *field);

struct option_spec {
	const char *name; /* NULL ends a table */
	const char *arg;  /* the name of its value in --help, or NULL for a flag */
	char letter;
	unsigned commands;
	int constant; /* for a flag that stands for one value of an enum */
	option_parser *parse;
	size_t field;		    /* the offset in struct config */
	const char *const *choices; /* parse_choice: NULL-terminated, in the order of the enum */
	const char *initial;	    /* the default, which is parsed like a given value */
	const char *help;	    /* NULL hides the option from --help */
	/* The name of a value that may follow a flag as a separate word, as in "-g callee". */
	const char *word;
	const char *section; /* its heading in --help; set by option_list() */
};

/* Further members, such as `.initial` or CHOICES(), may follow the description. */
#define OPTION(option, short_option, value, accepted_by, parser, member, description, ...)      \
	{                                                                                       \
		.name = option, .letter = short_option, .arg = value, .commands = accepted_by,  \
		.parse = parser, .field = offsetof(struct config, member), .help = description, \
		__VA_ARGS__                                                                     \
	}
#define CHOICES(...) .choices = ((const char *const[]){ __VA_ARGS__, NULL })
#define FLAG(option, short_option, accepted_by, member, description) \
	OPTION(option, short_option, NULL, accepted_by, parse_flag, member, description)
/* These two are for options of uftrace. Their parsers store nothing, so any member will do. */
#define IGNORED(option, short_option, value, accepted_by) \
	OPTION(option, short_option, value, accepted_by, parse_ignored, argv, NULL)
#define UNSUPPORTED(option, short_option, value, refused_by, remedy) \
	OPTION(option, short_option, value, refused_by, parse_unsupported, argv, remedy)

/* config_parse() expands this option itself, so its row has no `parse`. */
#define OPT_FILE "opt-file"

/* Each comment gives the type of the field. */
option_parser parse_flag;	 /* bool */
option_parser parse_text;	 /* const char * */
option_parser parse_count;	 /* unsigned, from 1 */
option_parser parse_time;	 /* uint64_t; a bare number is nanoseconds */
option_parser parse_seconds;	 /* uint64_t nanoseconds, above 0; a bare number is seconds */
option_parser parse_size;	 /* uint64_t */
option_parser parse_percent;	 /* double, from 0 to 100 */
option_parser parse_list;	 /* const char *: every value given, joined */
option_parser parse_choice;	 /* an enum */
option_parser parse_ignored;	 /* none: the option is accepted and does nothing */
option_parser parse_unsupported; /* none: it fails, with the row's help as the remedy */
