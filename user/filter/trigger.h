/* Triggers: the actions after the @ of a pattern, and the rule that they add up to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

enum action {
	ACTION_FILTER = 1 << 0,	 /* -F */
	ACTION_NOTRACE = 1 << 1, /* -N */
	ACTION_CALLER = 1 << 2,	 /* -C */
	ACTION_HIDE = 1 << 3,	 /* -H, or outside -L */
	ACTION_PATCH = 1 << 4,	 /* -P; the later of -P and -U wins */
	ACTION_UNPATCH = 1 << 5, /* -U */
	ACTION_DEPTH = 1 << 6,
	ACTION_TIME = 1 << 7,
	ACTION_SIZE = 1 << 8,
	ACTION_TRACE = 1 << 9,
	ACTION_TRACE_ON = 1 << 10,
	ACTION_TRACE_OFF = 1 << 11,
	ACTION_FINISH = 1 << 12,
	ACTION_BACKTRACE = 1 << 13,
	ACTION_COLOR = 1 << 14,
	ACTION_LOCATION = 1 << 15, /* only from selector_actions(): there is an -L */
	ACTION_STACK = 1 << 16,	   /* record the stack at each call */
	ACTION_SNAPSHOT = 1 << 17, /* save the flight recorder's contents when a call ends */
	ACTION_CONDITION =
		1 << 20, /* if:, on which the CONDITIONAL_ACTIONS of its pattern depend */
	ACTION_CALLSITE = 1 << 21,
	ACTION_RECOVER = 1 << 22,    /* no uretprobe may replace its return address */
	ACTION_FIRST_READ = 1 << 24, /* read= has a bit for each enum counter_kind from here on */
	ACTION_READ = 0x1f << 24,
};

static inline unsigned actions_counter_kinds(unsigned actions)
{
	return (actions & ACTION_READ) / ACTION_FIRST_READ;
}

#define SWITCH_ACTIONS (ACTION_TRACE_ON | ACTION_TRACE_OFF | ACTION_FINISH)
#define CONDITIONAL_ACTIONS (ACTION_FILTER | ACTION_NOTRACE | SWITCH_ACTIONS)

/* Everything the patterns say about one function. */
struct rule {
	/* With conditions, as far as a plan must allow for them: a conditional -N is left out. */
	unsigned actions;
	uint16_t conditions;	/* a bit for each pattern with a condition; see selector_test() */
	uint16_t unconditional; /* the CONDITIONAL_ACTIONS that hold if none of those is met */
	unsigned depth;
	uint64_t min_time_ns;
	uint64_t snapshot_ns; /* how long a call must last to cause a snapshot */
	uint64_t min_size;
	const char *color; /* a static escape sequence */
};

/* Adds the action that `word` names to `rule`. Sets `*is_action` to false if it names none. */
MUST_CHECK struct error *trigger_parse(const char *word, struct rule *rule, bool *is_action);
/* Whether the word is clear or clear=ACTION+ACTION. */
bool trigger_names_clearing(const char *word);
/* The actions that clear=NAME takes back, or 0. */
unsigned trigger_cleared_by(const char *name);
/* Whether the word starts as argN, fpargN, retval or auto-args does, even if it is malformed. */
bool trigger_names_values(const char *word);
/* Where two actions exclude each other, that in `added` wins. */
unsigned actions_merge(unsigned actions, unsigned added);
/* Adds `added` to `rule`. Where they conflict, `added` wins. */
void rule_merge(struct rule *rule, const struct rule *added);

/* How long a span with this rule must last to be shown, where -t asks for `usual_ns`. */
static inline uint64_t rule_min_time(const struct rule *rule, uint64_t usual_ns)
{
	if (rule->actions & ACTION_TRACE)
		return 0;
	return rule->actions & ACTION_TIME ? rule->min_time_ns : usual_ns;
}
