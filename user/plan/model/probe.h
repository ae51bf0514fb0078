/* One probed instruction and what a hit on it means. The plan owns it. */
#pragma once

#include "schema/probe.h"
#include "user/code/function.h"

enum probe_role {
	ROLE_ENTRY = 1 << 0,
	ROLE_CALL = 1 << 1,
	ROLE_TAIL = 1 << 2,
	ROLE_RESUME = 1 << 3,
	ROLE_LEAVE = 1 << 4,
	ROLE_URETPROBE = 1 << 5, /* stands alone, and fires when the function returns */
	/* Hooks, at the start of well-known functions */
	ROLE_CATCH = 1 << 6,	  /* deeper frames were unwound */
	ROLE_LONGJMP = 1 << 7,	  /* deeper frames are about to be dropped */
	ROLE_LOADER = 1 << 8,	  /* libraries came or went */
	ROLE_SPAWN = 1 << 9,	  /* a fork or an exec follows */
	ROLE_TEXT_COPY = 1 << 10, /* node is about to copy its code */
	ROLE_THROW = 1 << 11,	  /* the open frames may be unwound */
	ROLE_SETJMP = 1 << 12,	  /* where a longjmp or a throw lands: deeper frames were dropped */
	ROLE_EVENT = 1 << 13,	  /* its call is an event, or begins one */
	ROLE_EVENT_END = 1 << 14,
	ROLE_SIGACTION = 1 << 15,   /* its target is a signal handler */
	ROLE_LANDING = 1 << 16,	    /* its target is where an exception is about to land */
	ROLE_HIDES_CALLS = 1 << 17, /* the innermost open call is about to have unseen children */
	ROLE_SCHEDULER = 1 << 18,   /* a goroutine stops, goes on or ends */
};

/*
 * The target's safety or the following of it depends on these. The governor mutes none but the
 * loader's, and that only in an attached process, whose libraries can be found by polling.
 */
#define VITAL_ROLES (ROLE_LOADER | ROLE_SPAWN | ROLE_TEXT_COPY)

/* Whose result a probe sees. A resume site that has slid onto a return sees the owner's. */
enum result_owner {
	RESULT_OF_CALLEE = 1 << 0,
	RESULT_OF_OWNER = 1 << 1,
};

/* For muting.h. */
struct probe_use {
	struct function *served[2];
	GHashTable *more_served;	/* a set, or NULL */
	struct function *marked_caller; /* while it is muted */
	unsigned depth;			/* of the last call that it began or ended, from 1 */
	bool hides_calls;
	bool hides_exits;
};

struct probe {
	struct probe_spec spec;
	uint64_t address;
	struct function *owner;
	struct function *callee; /* named by the call or jump; NULL if that is indirect */
	struct probe *resume;	 /* where the call returns; NULL if it cannot */
	const struct event_hook *event_hook;
	struct probe_use use;
	uint32_t id;
	uint32_t roles;
	uint32_t mutings; /* how often it has been muted; no span may last across one */
	uint8_t change;	  /* enum goroutine_change, with ROLE_SCHEDULER */
	bool stepped;
	bool ends_with_caller; /* its call needs no resume site: the owner returns right after it */
	bool standalone;       /* its call counts even when the owner's own call was not seen */
	bool leaves_library;   /* its call counts only as a callback from a leaf */
	bool muted;	       /* by the governor, or because the kernel refused it */
	bool changed;
	/* Which values the registers hold at this instruction */
	bool sees_own_arguments;
	bool sees_callee_arguments;
	uint8_t sees_result;	  /* enum result_owner */
	uint8_t reads_any_result; /* a bit for each enum result_source */
};
