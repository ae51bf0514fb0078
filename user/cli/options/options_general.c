/* The options that every command takes. */
#include "user/cli/options/tables.h"

#define CMD_LOADS_BPF (CMD_LIVE | CMD_RECORD | CMD_TOP | CMD_STALLS | CMD_DOCTOR)

const char default_directory[] = "bputrace.data";

const struct option_spec general_option_table[] = {
	OPTION("data", 'd', "DIR", CMD_ALL, parse_text, directory, "the trace directory",
	       .initial = default_directory),
	OPTION("with-syms", 0, "DIR", CMD_ALL, parse_text, record.symbol_directory,
	       "take symbols from the .sym or debug files in DIR"),
	FLAG("strict", 0, CMD_RECORD | CMD_VIEWS, strict,
	     "exit with status 3 if the result is incomplete"),
	FLAG("verbose", 'v', CMD_LOADS_BPF, record.verbose,
	     "print why the kernel refused a BPF program, or how many instructions it verified"),
	IGNORED("verbose", 'v', NULL, CMD_ALL & ~CMD_LOADS_BPF),
	{ .name = OPT_FILE,
	  .arg = "FILE",
	  .commands = CMD_ALL,
	  .help = "read more options from FILE" },
	FLAG("help", 'h', CMD_ALL, show_help, "show this help"),
	FLAG("version", 'V', CMD_ALL, show_version, "show the version"),
	FLAG("usage", 0, CMD_ALL, show_help, NULL),
	UNSUPPORTED("logfile", 0, "FILE", CMD_ALL, "redirect stderr instead"),
	UNSUPPORTED("run-cmd", 0, "COMMAND", CMD_ALL, "run the command after bputrace"),
	IGNORED("debug", 0, NULL, CMD_ALL),
	IGNORED("debug-domain", 0, "DOMAIN", CMD_ALL),
	IGNORED("force", 0, NULL, CMD_ALL),
	IGNORED("no-pltbind", 0, NULL, CMD_ALL),
	IGNORED("libmcount-path", 0, "PATH", CMD_ALL),
	IGNORED("libmcount-single", 0, NULL, CMD_ALL),
	IGNORED("num-thread", 0, "N", CMD_ALL),
	IGNORED("rt-prio", 0, "PRIORITY", CMD_ALL),
	IGNORED("kernel-buffer", 0, "SIZE", CMD_ALL),
	IGNORED("estimate-return", 'e', NULL, CMD_ALL),
	{ NULL },
};
