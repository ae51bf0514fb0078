#include "user/record/overhead/monitor.h"

#include <tracer.skel.h>

#include "user/record/collect/windows.h"
#include "user/record/collect/young_tasks.h"
#include "user/record/outcome/engine_use.h"
#include "user/record/overhead/announcer.h"
#include "user/record/overhead/calibration.h"
#include "user/record/overhead/coverage.h"

#define CHECK_MS 10
#define CHECK_IN_GAPS_MS 5
#define CHECK_IN_WINDOWS_MS 2
#define MAX_CHECK_MS 25
#define PROBES_PER_MS 4000
#define CHECK_UNGOVERNED_MS 1000
/* Hit counts wrap around, so they are added up this often even if nothing is governed. */
#define UNGOVERNED_PERIOD_NS (60 * NS_PER_SEC)
#define HITS_PER_CALL 2
#define MIN_HITS_TO_TIME_AGAIN 10000
#define WRITE_INTERVAL_NS (500 * NS_PER_MS)

struct monitor {
	struct monitor_setup setup;
	struct tasks *tasks;
	struct tracer_bpf *bpf;
	struct calibration *calibration;
	struct coverage *coverage;
	struct announcer *announcer;
	uint64_t interrupt_ns;
	uint64_t window_placing_ns;
	uint64_t placing_ns; /* in this period */
	uint64_t checked_at;
	uint64_t written_at;
	struct {
		uint64_t time;
		uint64_t cpu_ns;
		uint64_t sampling_ns;
		uint64_t task_count;
		uint64_t following_ns;
	} at_start;		/* of the period */
	uint64_t emulated_hits; /* in the earlier periods */
	uint64_t stepped_hits;
	/* What monitor_advance() has yet to do */
	bool has_muted;
	bool has_restored;
	bool wants_open_calls;
	bool ends_period;
	uint64_t gap_start; /* of the latest gap between windows */
};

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

/* Samples that the user asked for are not the governor's to pay for. */
static uint64_t sampling_ns(struct monitor *monitor)
{
	uint64_t count = sampling_default_count(monitor->setup.collector->sink.sampling);

	if (count && !monitor->interrupt_ns && !monitor->bpf->rodata->tick_period_ns)
		monitor->interrupt_ns = calibration_time_interrupt();
	return count ? count * monitor->interrupt_ns + monitor->bpf->bss->sampling_ns : 0;
}

/* Following new processes and threads is a load without a source. */
static struct probe_load load_of_tasks(const struct monitor *monitor)
{
	const struct collector *collector = monitor->setup.collector;
	uint64_t count = collector->tasks.outcome->new_tasks - monitor->at_start.task_count;

	return (struct probe_load){
		.hits = count,
		.cost_ns = count * monitor->setup.costs->emulated_ns +
			   collector->tasks.outcome->following_ns - monitor->at_start.following_ns,
		.depth = 1,
		.is_muted = collector->young.are_left,
		.is_vital = collector->launch,
	};
}

static void start_period(struct monitor *monitor)
{
	g_autoptr(GArray) loads = ARRAY_NEW(struct probe_load);

	SOURCES_CALL(monitor->tasks->sources, count_hits, loads, true);
	ARRAY_FOREACH (const struct probe_load, load, loads)
		*(load->is_stepped ? &monitor->stepped_hits : &monitor->emulated_hits) +=
			load->takes_no_trap ? 0 : load->hits;
	engine_use_count(monitor->tasks->outcome, monitor->tasks->plan, monitor->tasks->writer,
			 tracer_hit_count, monitor->setup.collector->tracer);
	monitor->at_start.sampling_ns = sampling_ns(monitor);
	monitor->at_start.time = now_ns();
	monitor->at_start.cpu_ns = targets_cpu_ns(monitor);
	monitor->at_start.task_count = monitor->tasks->outcome->new_tasks;
	monitor->at_start.following_ns = monitor->tasks->outcome->following_ns;
}

static void declare_cost(const struct monitor *monitor)
{
	writer_set_cost(monitor->tasks->writer,
			(struct tracing_cost){
				.total_ns = monitor->tasks->outcome->cost_ns,
				.per_call_ns = HITS_PER_CALL *
					       monitor->setup.collector->sink.usual_hit_ns });
}

/* Half of a hit's cost comes before its time, and half after. */
static void time_hits(struct monitor *monitor)
{
	struct hit_costs *costs = monitor->setup.costs;
	uint64_t stub_ns = costs->stub_ns;

	/* Beside stubs few hits trap, and if many do, they are timed again at the end. */
	*costs = calibration_time_hits(monitor->calibration, stub_ns);
	costs->stub_ns = stub_ns;
	monitor->setup.collector->sink.usual_hit_ns = (stub_ns ?: costs->emulated_ns) / 2 * 2;
	declare_cost(monitor);
}

struct monitor *monitor_new(const struct monitor_setup *setup)
{
	struct monitor *monitor = g_new(struct monitor, 1);
	struct collector *collector = setup->collector;

	*monitor = (struct monitor){
		*setup,
		&collector->tasks,
		tracer_skeleton(collector->tracer),
		calibration_new(collector->tracer),
		coverage_new(&collector->tasks),
		.announcer = announcer_new(setup->governor, collector->tasks.outcome,
					   setup->has_display),
	};
	if (!collector->tasks.plan->is_empty)
		time_hits(monitor);
	start_period(monitor);
	return monitor;
}

void monitor_free(struct monitor *monitor)
{
	if (!monitor)
		return;
	calibration_free(monitor->calibration);
	coverage_free(monitor->coverage);
	announcer_free(monitor->announcer);
	g_free(monitor);
}

unsigned monitor_patience_ms(const struct monitor *monitor)
{
	const struct governor *governor = monitor->setup.governor;

	if (governor->muting == NO_MUTING || monitor->tasks->plan->is_empty)
		return CHECK_UNGOVERNED_MS;
	/* A check reads the count of every probe. */
	return CLAMP(monitor->tasks->plan->probes->len / PROBES_PER_MS,
		     governor->window_is_open  ? CHECK_IN_WINDOWS_MS
		     : governor->windowed->len ? CHECK_IN_GAPS_MS
					       : CHECK_MS,
		     MAX_CHECK_MS);
}

static bool has_load_of_tasks(GArray *loads)
{
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		if (!load->source)
			return true;
	}
	return false;
}

static void carry_out(struct monitor *monitor, const struct verdict *verdict, uint64_t now)
{
	struct collector *collector = monitor->setup.collector;
	GPtrArray *sources = monitor->tasks->sources;

	SOURCES_CALL(sources, mute, verdict->muted, false);
	SOURCES_CALL(sources, mute, verdict->windowed, true);
	SOURCES_CALL(sources, mute, verdict->paused, true);
	SOURCES_CALL(sources, restore, verdict->restored, false);
	uint64_t before_ns = verdict->resumed->len ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;

	SOURCES_CALL(sources, restore, verdict->resumed, true);
	/* Each probe locks the target's memory and interrupts it, and does again as it goes. */
	if (before_ns)
		monitor->window_placing_ns = 2 * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
	if (has_load_of_tasks(verdict->muted) || has_load_of_tasks(verdict->restored))
		young_tasks_leave(collector, has_load_of_tasks(verdict->muted));
	/* It is billed afterwards, so that it cannot close a window in which a slow call makes no
	 * hits. */
	if (verdict->paused->len)
		monitor->placing_ns += monitor->window_placing_ns;
	monitor->has_muted = verdict->muted->len || verdict->windowed->len || verdict->paused->len;
	monitor->has_restored = verdict->restored->len || verdict->resumed->len;
	monitor->wants_open_calls =
		verdict->resumed->len &&
		g_array_index(verdict->resumed, struct probe_load, 0).rank == RANK_TRIGGER;
	if (verdict->paused->len || (verdict->windowed->len && !monitor->gap_start))
		monitor->gap_start = now;
	if (monitor->has_muted)
		coverage_update(monitor->coverage, now);
}

static void judge(struct monitor *monitor, uint64_t now)
{
	struct governor *governor = monitor->setup.governor;
	g_autoptr(GArray) loads = ARRAY_NEW(struct probe_load);
	uint64_t cpu_ns = targets_cpu_ns(monitor), before = monitor->at_start.cpu_ns;
	struct period period = { now, now - monitor->at_start.time,
				 before && cpu_ns > before ? cpu_ns - before : 0,
				 sampling_ns(monitor) - monitor->at_start.sampling_ns,
				 monitor->placing_ns };

	/* A target that has used no CPU time at all is idle, not unknown. */
	period.cpu_ns = period.cpu_ns ?: before && cpu_ns == before;
	SOURCES_CALL(monitor->tasks->sources, count_hits, loads, false);
	g_array_append_vals(loads, (struct probe_load[]){ load_of_tasks(monitor) }, 1);
	if (governor->muting == MUTING_ANYWHERE && governor_is_over_budget(governor, period, loads))
		SOURCES_CALL(monitor->tasks->sources, economise, loads);
	__attribute__((cleanup(verdict_clear))) struct verdict verdict =
		governor_decide(governor, period, loads);

	monitor->bpf->bss->growth_pause = governor_growth(governor, now);
	monitor->ends_period = verdict.ends_period;
	monitor->placing_ns *= !verdict.ends_period;
	carry_out(monitor, &verdict, now);
	announcer_tell(monitor->announcer, &verdict, now);
}

static bool remove_muted(struct monitor *monitor)
{
	bool removed = false;

	POINTERS_FOREACH (struct source, source, monitor->tasks->sources)
		removed |= source->ops->remove_muted && source->ops->remove_muted(source);
	return removed;
}

bool monitor_check(struct monitor *monitor)
{
	struct stack_dumps *dumps = &monitor->setup.collector->dumps;
	uint64_t now = now_ns();

	if (monitor->tasks->plan->scheduler_probes->len)
		governor_note_scheduler(monitor->setup.governor);
	if (now - monitor->checked_at < monitor_patience_ms(monitor) * NS_PER_MS)
		return false;
	monitor->checked_at = now;
	if (monitor->setup.has_display || now - monitor->written_at >= WRITE_INTERVAL_NS) {
		coverage_write(monitor->coverage, now, false);
		monitor->written_at = now;
	}
	/* The first period began before any process was known. */
	monitor->at_start.cpu_ns = monitor->at_start.cpu_ns ?: targets_cpu_ns(monitor);
	if (monitor->setup.governor->muting != NO_MUTING && !monitor->tasks->plan->is_empty)
		judge(monitor, now);
	else
		monitor->ends_period = now - monitor->at_start.time >= UNGOVERNED_PERIOD_NS;
	/* The hits that muted probes take until they are out belong to the next period. */
	if (monitor->ends_period)
		start_period(monitor);
	if (monitor->wants_open_calls && !windows_find_open_calls(dumps, monitor->gap_start))
		announcer_note_gap(monitor->announcer, UINT64_MAX);
	monitor->wants_open_calls = false;
	return (!monitor->has_restored && remove_muted(monitor)) || monitor->has_muted ||
	       monitor->has_restored;
}

/* The hits from before the probes were all in place have been drained, and were ignored. */
static void settle(struct monitor *monitor)
{
	uint64_t now = now_ns();

	POINTERS_FOREACH (struct source, source, monitor->tasks->sources) {
		if (source->ops->settle)
			source->ops->settle(source);
	}
	coverage_update(monitor->coverage, now);
	if (!monitor->setup.governor->window_is_open || !monitor->gap_start)
		return;
	announcer_note_gap(monitor->announcer, now - monitor->gap_start);
	monitor->gap_start = 0;
}

bool monitor_advance(struct monitor *monitor)
{
	if (monitor->has_muted)
		windows_end_unwatched_calls(monitor->tasks, monitor->checked_at);
	if (monitor->has_restored)
		settle(monitor);
	monitor->has_muted = monitor->has_restored = false;
	return remove_muted(monitor);
}

void monitor_resume(struct monitor *monitor)
{
	coverage_begin(monitor->coverage, monitor->setup.collector->armed_at);
}

void monitor_suspend(struct monitor *monitor, uint64_t time)
{
	coverage_write(monitor->coverage, time, true);
	monitor->gap_start = 0;
}

void monitor_finish(struct monitor *monitor, uint64_t time)
{
	struct outcome *outcome = monitor->tasks->outcome;

	coverage_write(monitor->coverage, time, true);
	announcer_finish(monitor->announcer);
	start_period(monitor);
	outcome->hits = monitor->emulated_hits + monitor->stepped_hits + outcome->stub_hits;
	if (!outcome->hits && !outcome->kernel_ns &&
	    (monitor->tasks->plan->is_empty || !outcome->new_tasks))
		return;
	/* The targets' CPUs may have run at another pace than ours did at the start. */
	struct hit_costs costs = outcome->hits - outcome->stub_hits < MIN_HITS_TO_TIME_AGAIN
					 ? *monitor->setup.costs
					 : calibration_time_hits(monitor->calibration, false);

	outcome->following_ns += outcome->new_tasks * costs.emulated_ns;
	outcome->sampling_ns += monitor->at_start.sampling_ns;
	outcome->cost_ns = monitor->emulated_hits * costs.emulated_ns +
			   monitor->stepped_hits * costs.stepped_ns +
			   outcome->stub_hits * monitor->setup.costs->stub_ns + outcome->waited_ns +
			   outcome->following_ns + outcome->sampling_ns + outcome->kernel_ns +
			   outcome->reading_ns;
	declare_cost(monitor);
}
