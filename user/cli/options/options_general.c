#include "user/cli/options/option.h"

#define IGNORED(option, short_option, value)                                               \
	{                                                                                  \
		.name = option, .letter = short_option, .arg = value, .commands = CMD_ALL, \
		.parse = parse_ignored                                                     \
	}

const char default_directory[] = "bputrace.data";

const struct option_spec general_option_table[] = {
	{ .name = "data",
	  .letter = 'd',
	  .arg = "DIR",
	  .commands = CMD_ALL,
	  .parse = parse_text,
	  .field = FIELD(directory),
	  .initial = default_directory,
	  .help = "the trace directory" },
	{ .name = "with-syms",
	  .arg = "DIR",
	  .commands = CMD_ALL,
	  .parse = parse_text,
	  .field = FIELD(record.symbol_directory),
	  .help = "take symbols from the .sym or debug files in DIR" },
	{ .name = "strict",
	  .commands = CMD_RECORD | CMD_VIEWS,
	  .parse = parse_flag,
	  .field = FIELD(strict),
	  .help = "exit with status 3 if the result is incomplete" },
	{ .name = OPT_FILE,
	  .arg = "FILE",
	  .commands = CMD_ALL,
	  .help = "read more options from FILE" },
	{ .name = "help",
	  .letter = 'h',
	  .commands = CMD_ALL,
	  .parse = parse_flag,
	  .field = FIELD(show_help),
	  .help = "show this help" },
	{ .name = "version",
	  .letter = 'V',
	  .commands = CMD_ALL,
	  .parse = parse_flag,
	  .field = FIELD(show_version),
	  .help = "show the version" },
	{ .name = "usage", .commands = CMD_ALL, .parse = parse_flag, .field = FIELD(show_help) },
	UNSUPPORTED("logfile", 0, "FILE", CMD_ALL, "redirect stderr instead"),
	UNSUPPORTED("record", 0, NULL, CMD_ALL, "run bputrace record first"),
	UNSUPPORTED("run-cmd", 0, "COMMAND", CMD_ALL, "run the command after bputrace"),
	IGNORED("verbose", 'v', NULL),
	IGNORED("debug", 0, NULL),
	IGNORED("debug-domain", 0, "DOMAIN"),
	IGNORED("force", 0, NULL),
	IGNORED("no-pltbind", 0, NULL),
	IGNORED("libmcount-path", 0, "PATH"),
	IGNORED("libmcount-single", 0, NULL),
	IGNORED("num-thread", 0, "N"),
	IGNORED("rt-prio", 0, "PRIORITY"),
	IGNORED("kernel-buffer", 0, "SIZE"),
	IGNORED("estimate-return", 'e', NULL),
	{ NULL },
};
