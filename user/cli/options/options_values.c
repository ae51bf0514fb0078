#include "user/cli/options/option.h"

#define SPEC(option, short_option, value, member, description)                                   \
	{                                                                                        \
		.name = option, .letter = short_option, .arg = value, .commands = CMD_RECORDERS, \
		.parse = parse_pattern, .field = FIELD(filter.member), .help = description       \
	}

const struct option_spec values_option_table[] = {
	SPEC("argument", 'A', "FUNC@SPEC", value_specs,
	     "record FUNC's arguments: arg1/s,arg2/i32,fparg1, or all if there is no SPEC"),
	SPEC("retval", 'R', "FUNC@SPEC", value_specs, "record FUNC's return value: retval/x"),
	{ .name = "auto-args",
	  .letter = 'a',
	  .commands = CMD_RECORDERS,
	  .parse = parse_flag,
	  .field = FIELD(filter.auto_args),
	  .help = "record the arguments and return values whose types are known" },
	{ .name = "no-args",
	  .commands = CMD_RECORD | CMD_PLAN,
	  .parse = parse_flag,
	  .field = FIELD(filter.no_args),
	  .help = "record no values, whatever other options ask for" },
	SPEC("event", 'E', "EVENT", event_specs,
	     "record an event: a USDT probe as PROVIDER:NAME, or v8:gc, v8:compile, v8:deopt, v8:trace"),
	{ .name = "list-event",
	  .commands = CMD_RECORDERS,
	  .parse = parse_flag,
	  .field = FIELD(filter.list_events),
	  .help = "list the events of a program or of -p PID, and record nothing" },
	{ NULL },
};
