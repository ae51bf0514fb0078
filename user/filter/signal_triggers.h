/* The triggers of --signal, such as SIGUSR1@trace_on. */
#pragma once

#include <stdint.h>

#include "user/base/error.h"

#define MAX_SIGNAL 64

struct signal_triggers {
	uint64_t signals;		  /* a bit for each that has an action: see signal_bit() */
	unsigned actions[MAX_SIGNAL + 1]; /* SWITCH_ACTIONS */
};

/* As in /proc/PID/status. */
static inline uint64_t signal_bit(int signal)
{
	return UINT64_C(1) << (signal - 1);
}

/* Adds those of one option, which are separated by semicolons. */
MUST_CHECK struct error *signal_triggers_parse(const char *text, struct signal_triggers *triggers);
/* The name that kill takes, such as "USR1" or "RTMIN+2". For g_free(). */
char *signal_short_name(int signal);
