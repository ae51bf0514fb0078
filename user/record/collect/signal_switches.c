#include "user/record/collect/signal_switches.h"

#include "user/base/text.h"

void signal_switches_fire(struct trace_sink *sink, int signal, uint64_t time)
{
	struct filter_state *filters = &sink->filters;
	bool was_enabled = filters->enabled;
	g_autofree char *name = signal_short_name(signal);

	if (filters->finished)
		return;
	filter_state_switch(filters, sink->signals->actions[signal], time);
	if (filters->finished) {
		notice("SIG%s ends the recording; the target runs on", name);
	} else if (filters->enabled != was_enabled) {
		notice("SIG%s switches tracing %s", name, filters->enabled ? "on" : "off");
		outcome_inform(
			sink->outcome,
			"signals switched tracing, and the trace holds only the time in which it was on");
	}
}
