/* The options that run a script. */
#include "user/cli/options/tables.h"

const struct option_spec script_option_table[] = {
	OPTION("script", 'S', "FILE", CMD_LIVE | CMD_RECORD | CMD_SCRIPT, parse_text, script.path,
	       "run the uftrace_entry, uftrace_exit and other hooks of a Python script"),
	/* Either of these makes script take the options of live, which has its own row for -p. */
	FLAG("record", 0, CMD_SCRIPT, script.records,
	     "record COMMAND first; all the options of record then apply"),
	OPTION("pid", 'p', "PID", CMD_SCRIPT, parse_ignored, argv,
	       "run the script on running processes (PID,PID,...), as their calls come"),
	UNSUPPORTED("record", 0, NULL, CMD_ALL & ~CMD_SCRIPT, "run bputrace record first"),
	{ NULL },
};
