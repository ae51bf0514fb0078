#include "user/filter/signal_triggers.h"

#include <signal.h>
#include <string.h>

#include "user/filter/trigger.h"

char *signal_short_name(int signal)
{
	if (signal == SIGRTMIN)
		return g_strdup("RTMIN");
	if (signal > SIGRTMIN)
		return g_strdup_printf("RTMIN+%d", signal - SIGRTMIN);
	return g_strdup(signal == SIGIO ? "IO" : sigabbrev_np(signal));
}

/* Returns `otherwise` unless all of the text is a small number. */
static int number_or(const char *text, int otherwise)
{
	gint64 number;

	return g_ascii_string_to_signed(text, 10, -MAX_SIGNAL, MAX_SIGNAL, &number, NULL)
		       ? (int)number
		       : otherwise;
}

/* Returns 0 if there is none. The C library keeps those between the named ones and SIGRTMIN. */
static int signal_named(const char *text)
{
	g_autofree char *upper = g_ascii_strup(text, -1);
	const char *name = upper + (g_str_has_prefix(upper, "SIG") ? strlen("SIG") : 0);
	int number = number_or(upper, 0);

	for (int signal = 1; signal <= SIGSYS; signal++) {
		g_autofree char *own = signal_short_name(signal);

		if (signal == number || g_str_equal(own, name))
			return signal;
	}
	if (g_str_has_prefix(name, "RTMIN") || g_str_has_prefix(name, "RTMAX")) {
		const char *offset = name + strlen("RTMIN");

		number = (g_str_has_prefix(name, "RTMIN") ? SIGRTMIN : SIGRTMAX) +
			 (*offset ? number_or(offset, -MAX_SIGNAL) : 0);
	}
	return number >= SIGRTMIN && number <= MIN(SIGRTMAX, MAX_SIGNAL) ? number : 0;
}

static struct error *add_trigger(char *text, struct signal_triggers *triggers)
{
	char *suffix = text;
	const char *name = g_strstrip(strsep(&suffix, "@"));
	int signal = signal_named(name);
	struct rule rule = { 0 };

	if (!signal)
		return error_hint(error_new("'%s' is not a known signal", name),
				  "write for example SIGUSR1, USR1, 10 or SIGRTMIN+1");
	do {
		char *word = suffix ? g_strstrip(strsep(&suffix, ",")) : NULL;
		bool is_action = false;

		if (word)
			error_free(trigger_parse(word, &rule, &is_action));
		if (!is_action || !rule.actions || (rule.actions & ~SWITCH_ACTIONS))
			return error_hint(
				error_new(
					"a signal takes the action trace_on, trace_off or finish"),
				"write for example %s@trace_on", name);
	} while (suffix);
	triggers->signals |= signal_bit(signal);
	triggers->actions[signal] = actions_merge(triggers->actions[signal], rule.actions);
	return NULL;
}

struct error *signal_triggers_parse(const char *text, struct signal_triggers *triggers)
{
	g_auto(GStrv) parts = g_strsplit(*text ? text : ";", ";", -1);

	for (char **part = parts; *part; part++) {
		if (*g_strstrip(*part) || part == parts)
			TRY(add_trigger(*part, triggers));
	}
	return NULL;
}
