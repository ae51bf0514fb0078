#include "user/cli/commands.h"

#define TARGET "COMMAND... | -p PID"

const struct command_spec command_table[] = {
	{ "live", CMD_LIVE, TARGET, "trace and print the call tree (the default)",
	  .record = command_live },
	{ "record", CMD_RECORD, TARGET, "trace or sample into a directory",
	  .record = command_record },
	{ "top", CMD_TOP, TARGET, "show each second what is called, writing no trace",
	  .record = command_top },
	{ "stalls", CMD_STALLS, "[" TARGET "]",
	  "show each long turn of an event loop, and its cause", .record = command_stalls },
	{ "plan", CMD_PLAN, "PROGRAM | -p PID", "show what would be probed, without privileges",
	  .run = command_plan },
	{ "replay", CMD_REPLAY, "[PROGRAM]", "print the call tree of a trace",
	  .run = command_replay },
	{ "report", CMD_REPORT, "[PROGRAM]", "sum calls or samples up by function",
	  .run = command_report },
	{ "graph", CMD_GRAPH, "[FUNCTION]", "print the call graph of a trace",
	  .run = command_graph },
	{ "tui", CMD_TUI, "[PROGRAM]", "browse a trace", .run = command_tui },
	{ "dump", CMD_DUMP, "[PROGRAM]", "export a trace", .run = command_dump },
	{ "script", CMD_SCRIPT, "-S FILE [ARGUMENT... | --record COMMAND... | -p PID]",
	  "run a Python script on each call of a trace", .record = command_script },
	{ "info", CMD_INFO, "[PROGRAM]", "describe a trace", .run = command_info },
	{ "doctor", CMD_DOCTOR, "", "check the kernel and privileges", .run = command_doctor },
	{ NULL },
};
