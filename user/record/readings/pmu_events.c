#include "user/record/readings/pmu_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <tracer.skel.h>

#include "schema/readings.h"
#include "user/base/perf_access.h"

/* For tests on a machine with no PMU: each pair counts all page faults, and the minor ones. */
#define STAND_IN_VARIABLE "BPUTRACE_SOFTWARE_PMU"

static const struct {
	const char *name;
	unsigned events[PMU_EVENTS_PER_KIND];
} pairs[PMU_KINDS] = {
	{ "pmu-cycle", { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS } },
	{ "pmu-cache", { PERF_COUNT_HW_CACHE_REFERENCES, PERF_COUNT_HW_CACHE_MISSES } },
	{ "pmu-branch", { PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_BRANCH_MISSES } },
};

static int open_event(int cpu, unsigned kind, unsigned event, int leader)
{
	/* A pinned group never takes turns with others, which would leave holes in its counts. */
	struct perf_event_attr attributes = { .type = PERF_TYPE_HARDWARE,
					      .size = sizeof(attributes),
					      .config = pairs[kind].events[event],
					      .pinned = leader < 0,
					      .exclude_kernel = true };

	if (g_getenv(STAND_IN_VARIABLE)) {
		attributes.type = PERF_TYPE_SOFTWARE;
		attributes.config =
			event ? PERF_COUNT_SW_PAGE_FAULTS_MIN : PERF_COUNT_SW_PAGE_FAULTS;
	}
	return syscall(SYS_perf_event_open, &attributes, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno value. */
static int open_pair(const struct bpf_map *map, int cpu, unsigned kind)
{
	AUTO(fd) int leader = open_event(cpu, kind, 0, -1);
	AUTO(fd) int member = leader < 0 ? -1 : open_event(cpu, kind, 1, leader);
	int fds[PMU_EVENTS_PER_KIND] = { leader, member };

	if (member < 0)
		return errno;
	for (unsigned event = 0; event < PMU_EVENTS_PER_KIND; event++) {
		uint32_t index = PMU_EVENT_INDEX(cpu, kind, event);

		if (bpf_map__update_elem(map, &index, sizeof(index), &fds[event], sizeof(*fds),
					 BPF_ANY))
			return errno;
	}
	return 0;
}

static bool is_absent(int code)
{
	return code == ENOENT || code == ENODEV || code == EOPNOTSUPP || code == EINVAL;
}

/* A CPU may be offline, or of a kind that lacks the events. A call that runs there is marked. */
static struct error *open_kind(const struct bpf_map *map, unsigned kind)
{
	bool has_any = false;

	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int code = open_pair(map, cpu, kind);

		if (code && !is_absent(code))
			return error_wrap(perf_open_error(code), "read=%s", pairs[kind].name);
		has_any |= !code;
	}
	if (has_any)
		return NULL;
	return error_hint(
		error_new("this machine has no hardware counters (PMU) for read=%s",
			  pairs[kind].name),
		"a virtual machine has them only if its host passes them on; read=page-fault and read=proc/statm need none");
}

struct error *pmu_events_open(const struct source *source, unsigned kinds)
{
	for (unsigned kind = 0; kind < PMU_KINDS; kind++) {
		if (kinds & 1 << (FIRST_PMU_KIND + kind))
			TRY(open_kind(source->bpf->maps.pmu_events, kind));
	}
	if (g_getenv(STAND_IN_VARIABLE))
		outcome_inform(source->outcome,
			       "the pmu events count page faults, since " STAND_IN_VARIABLE
			       " is set");
	return NULL;
}
