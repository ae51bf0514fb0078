#include "user/record/overhead/monitor.h"

#include <tracer.skel.h>

#include "user/record/overhead/calibration.h"

/* Hit counts wrap around, so they are added up this often even if nothing is governed. */
#define UNGOVERNED_WINDOW_NS (60 * NS_PER_SEC)
/* A call takes this many hits. Any more than that happened outside the recorded calls. */
#define HITS_PER_CALL 2

static uint64_t targets_cpu_ns(const struct monitor *monitor)
{
	uint64_t total = 0;

	VALUES_FOREACH (const struct process, process, monitor->tasks->processes) {
		clockid_t clock;

		if (clock_getcpuclockid(process->pid, &clock) == 0)
			total += clock_ns(clock);
	}
	return total;
}

bool monitor_check(struct monitor *monitor)
{
	uint64_t now = now_ns(), before = monitor->cpu_at_start;

	if (monitor->governor->muting == NO_MUTING)
		return now - monitor->window_start >= UNGOVERNED_WINDOW_NS;
	if (now - monitor->window_start < MIN_WINDOW_NS)
		return false;
	g_autoptr(GArray) loads = ARRAY_NEW(struct probe_load);

	SOURCES_CALL(monitor->tasks->sources, count_hits, loads, false);
	uint64_t cpu_ns = targets_cpu_ns(monitor);
	struct window window = { now, now - monitor->window_start,
				 before && cpu_ns > before ? cpu_ns - before : 0 };
	bool is_over = governor_decide(monitor->governor, window, loads);

	tracer_skeleton(monitor->tracer)->bss->growth_paused =
		governor_pauses_growth(monitor->governor, now);
	SOURCES_CALL(monitor->tasks->sources, mute, loads);
	return is_over;
}

bool monitor_remove_muted(struct monitor *monitor)
{
	bool removed = false;

	POINTERS_FOREACH (struct source, source, monitor->tasks->sources)
		removed |= source->ops->remove_muted && source->ops->remove_muted(source);
	return removed;
}

void monitor_start_window(struct monitor *monitor)
{
	g_autoptr(GArray) loads = ARRAY_NEW(struct probe_load);

	SOURCES_CALL(monitor->tasks->sources, count_hits, loads, true);
	ARRAY_FOREACH (const struct probe_load, load, loads)
		*(load->is_stepped ? &monitor->stepped_hits : &monitor->emulated_hits) +=
			load->hits;
	monitor->window_start = now_ns();
	monitor->cpu_at_start = targets_cpu_ns(monitor);
}

void monitor_finish(struct monitor *monitor)
{
	struct outcome *outcome = monitor->tasks->outcome;

	monitor_start_window(monitor);
	outcome->hits = monitor->emulated_hits + monitor->stepped_hits;
	if (!outcome->hits)
		return;
	struct hit_costs costs = calibrate_hits(monitor->tracer);
	uint64_t traps_ns = monitor->emulated_hits * costs.emulated_ns +
			    monitor->stepped_hits * costs.stepped_ns;
	uint64_t per_call_ns =
		HITS_PER_CALL * traps_ns / MAX(outcome->hits, HITS_PER_CALL * outcome->calls);

	outcome->cost_ns = traps_ns + outcome->waited_ns;
	writer_set_cost(
		monitor->tasks->writer,
		(struct tracing_cost){ .total_ns = outcome->cost_ns, .per_call_ns = per_call_ns });
}
