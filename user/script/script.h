/* A uftrace script, which runs in a python3 process of its own. */
#pragma once

#include "user/base/error.h"
#include "user/filter/filter_options.h"
#include "user/script/protocol.h"

/* Added while recording, so that on a busy CPU the target goes first. */
#define SCRIPT_NICENESS 10

enum script_timing {
	SCRIPT_ON_TRACE,
	SCRIPT_AFTER_RECORDING,
	SCRIPT_WHILE_RECORDING,
};

struct script_request {
	const char *path;
	char **cmds; /* for uftrace_begin() */
	enum script_timing timing;
	enum match_type match; /* of UFTRACE_FUNCS */
};

struct script;
/*
 * Returns once Python has loaded the script. It forks, so call it before there are threads, and
 * before anything is opened that takes privileges.
 */
MUST_CHECK struct error *script_new(const struct script_request *request, struct script **out);
/* While recording, lets uftrace_begin() start now and not with the first record. */
void script_begin_early(struct script *script);
/* Kills a script that still runs. */
void script_free(struct script *script);
DEFINE_AUTO(script)

/* What follows "# uftrace-option:" in its source, or "". */
const char *script_options(const struct script *script);
/* Whether it has a hook for entries, exits or events. */
bool script_wants(const struct script *script, enum script_record_kind kind);
/* Whether UFTRACE_FUNCS is empty or matches the name. */
bool script_selects(const struct script *script, const char *name);

/*
 * These two may be called from one other thread. Sending blocks while the script is busy, and
 * returns false once it has ended. `names` and `extras` are the insides of JSON arrays.
 */
bool script_send(struct script *script, const GArray *records, const char *names,
		 const char *extras);
/* Ends the input. uftrace_end() runs only if it was complete. */
void script_end_input(struct script *script, bool is_complete);

/* Never blocks. */
bool script_has_ended(struct script *script);
/*
 * Waits for its end, or kills it at Ctrl-C. A status that it chose goes to `*exit_status`, unless
 * that has one already.
 */
MUST_CHECK struct error *script_wait(struct script *script, int *exit_status);
