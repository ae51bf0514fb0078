#include "user/filter/trigger.h"

#include <limits.h>
#include <string.h>

#include "user/base/color.h"
#include "user/base/units.h"

#define ACTIONS_WITH_VALUE (ACTION_DEPTH | ACTION_TIME | ACTION_SIZE | ACTION_COLOR | ACTION_READ)

_Static_assert(CONDITIONAL_ACTIONS <= UINT16_MAX, "they fit in a rule's `unconditional`");

static const struct {
	const char *name;
	enum action action;
} action_names[] = {
	{ "filter", ACTION_FILTER },	  { "notrace", ACTION_NOTRACE },
	{ "caller", ACTION_CALLER },	  { "hide", ACTION_HIDE },
	{ "depth", ACTION_DEPTH },	  { "time", ACTION_TIME },
	{ "size", ACTION_SIZE },	  { "trace", ACTION_TRACE },
	{ "trace_on", ACTION_TRACE_ON },  { "traceon", ACTION_TRACE_ON },
	{ "trace-on", ACTION_TRACE_ON },  { "trace_off", ACTION_TRACE_OFF },
	{ "traceoff", ACTION_TRACE_OFF }, { "trace-off", ACTION_TRACE_OFF },
	{ "finish", ACTION_FINISH },	  { "backtrace", ACTION_BACKTRACE },
	{ "color", ACTION_COLOR },	  { "stack", ACTION_STACK },
	{ "snapshot", ACTION_SNAPSHOT },  { "callsite", ACTION_CALLSITE },
	{ "recover", ACTION_RECOVER },	  { "read", ACTION_READ },
};

static const struct {
	const char *name;
	const char *sequence;
} colors[] = {
	{ "red", ANSI_RED },	   { "green", ANSI_GREEN },	{ "blue", ANSI_BLUE },
	{ "yellow", ANSI_YELLOW }, { "magenta", ANSI_MAGENTA }, { "cyan", ANSI_CYAN },
	{ "bold", ANSI_BOLD },	   { "gray", ANSI_GRAY },
};

static struct error *parse_color(const char *name, const char **out)
{
	for (size_t i = 0; i < G_N_ELEMENTS(colors); i++) {
		if (g_ascii_strcasecmp(colors[i].name, name) == 0) {
			*out = colors[i].sequence;
			return NULL;
		}
	}
	return error_hint(error_new("'%s' is not a known color", name),
			  "use red, green, blue, yellow, magenta, cyan, bold or gray");
}

static struct error *parse_counters(const char *name, unsigned *actions)
{
	/* In the order of enum counter_kind. */
	static const char *const names[] = { "proc/statm", "page-fault", "pmu-cycle", "pmu-cache",
					     "pmu-branch" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (g_ascii_strcasecmp(names[i], name) == 0) {
			*actions = ACTION_FIRST_READ << i;
			return NULL;
		}
	}
	return error_hint(error_new("'%s' is not a known counter", name),
			  "use proc/statm, page-fault, pmu-cycle, pmu-cache or pmu-branch");
}

static struct error *parse_value(const char *value, struct rule *rule)
{
	uint64_t depth;

	if (rule->actions == ACTION_TIME)
		return units_parse_time(value, 1, &rule->min_time_ns);
	if (rule->actions == ACTION_SIZE)
		return units_parse_size(value, &rule->min_size);
	if (rule->actions == ACTION_COLOR)
		return parse_color(value, &rule->color);
	if (rule->actions == ACTION_READ)
		return parse_counters(value, &rule->actions);
	TRY(units_parse_count(value, 0, INT_MAX, &depth));
	rule->depth = depth;
	return NULL;
}

static unsigned action_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(action_names); i++) {
		if (g_ascii_strcasecmp(action_names[i].name, name) == 0)
			return action_names[i].action;
	}
	return 0;
}

bool trigger_names_clearing(const char *word)
{
	return g_regex_match_simple("^clear(=|$)", word, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

unsigned trigger_cleared_by(const char *name)
{
	unsigned action = action_named(name);

	if (action & (ACTION_FILTER | ACTION_NOTRACE))
		return ACTION_FILTER | ACTION_NOTRACE;
	return action == ACTION_TRACE ? ACTION_TRACE | ACTION_TRACE_ON | ACTION_TRACE_OFF : action;
}

bool trigger_names_values(const char *word)
{
	return g_regex_match_simple("^((fp)?arg([0-9/%]|$)|retval|auto-args$)", word, G_REGEX_RAW,
				    0);
}

struct error *trigger_parse(const char *word, struct rule *rule, bool *is_action)
{
	const char *equals = strchr(word, '=');
	g_autofree char *name = g_strchomp(g_ascii_strdown(word, equals ? equals - word : -1));
	struct rule added = { .actions = action_named(name) };

	*is_action = added.actions;
	if (!added.actions && equals)
		return error_hint(
			error_new("the action '%s' is not supported", word),
			"use depth=, time=, size=, color=, read=, trace, trace_on, trace_off, "
			"finish, filter, notrace, caller, hide, backtrace, stack, snapshot, "
			"callsite, if:argN==NUMBER, argN, fpargN, retval or auto-args");
	if (!equals && (added.actions & ACTIONS_WITH_VALUE))
		return error_hint(error_new("the action '%s' needs a value", name),
				  "write %s=VALUE", name);
	if (equals && !(added.actions & ACTIONS_WITH_VALUE))
		return error_hint(error_new("the action '%s' takes no value", name),
				  "write just %s", name);
	if (equals)
		TRY(parse_value(equals + 1, &added));
	rule_merge(rule, &added);
	return NULL;
}

unsigned actions_merge(unsigned actions, unsigned added)
{
	static const unsigned opposites[] = {
		ACTION_FILTER | ACTION_NOTRACE,
		ACTION_PATCH | ACTION_UNPATCH,
		ACTION_TRACE_ON | ACTION_TRACE_OFF,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++) {
		if (added & opposites[i])
			actions &= ~opposites[i];
	}
	return actions | added;
}

void rule_merge(struct rule *rule, const struct rule *added)
{
	if (added->conditions) {
		rule->conditions |= added->conditions;
		rule->actions = actions_merge(rule->actions,
					      added->actions & ~(ACTION_NOTRACE | SWITCH_ACTIONS)) |
				(added->actions & SWITCH_ACTIONS);
	} else {
		unsigned switches = rule->conditions ? rule->actions & SWITCH_ACTIONS : 0;

		rule->actions = actions_merge(rule->actions, added->actions) | switches;
		rule->unconditional =
			actions_merge(rule->unconditional, added->actions & CONDITIONAL_ACTIONS);
	}
	if (added->actions & ACTION_DEPTH)
		rule->depth = added->depth;
	if (added->actions & ACTION_TIME)
		rule->min_time_ns = added->min_time_ns;
	if (added->actions & ACTION_SNAPSHOT)
		rule->snapshot_ns = added->snapshot_ns;
	if (added->actions & ACTION_SIZE)
		rule->min_size = added->min_size;
	if (added->actions & ACTION_COLOR)
		rule->color = added->color;
}
