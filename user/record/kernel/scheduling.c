#include "user/record/kernel/scheduling.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "user/base/clock.h"

#define NICE_STEP (-10)
#define SLICE_NS (100 * NS_PER_US)

void scheduling_ask_for_priority(void)
{
	/* The kernel's struct sched_attr, whose header clashes with the C library's. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = { .size = sizeof(attributes),
			 .nice = getpriority(PRIO_PROCESS, 0),
			 .runtime = SLICE_NS };

	syscall(SYS_sched_setattr, 0, &attributes, 0);
	attributes.nice += NICE_STEP;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void scheduling_avoid_cpu(unsigned cpu)
{
	static cpu_set_t given;
	static unsigned avoided = CPU_SETSIZE;

	if (avoided == CPU_SETSIZE)
		sched_getaffinity(0, sizeof(given), &given);
	if (cpu == avoided || cpu >= CPU_SETSIZE)
		return;
	cpu_set_t others = given;

	CPU_CLR(cpu, &others);
	sched_setaffinity(0, sizeof(others), &others);
	avoided = cpu;
}

void scheduling_visit_cpu(unsigned cpu)
{
	cpu_set_t before, only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_getaffinity(0, sizeof(before), &before) == 0 &&
	    sched_setaffinity(0, sizeof(only), &only) == 0)
		sched_setaffinity(0, sizeof(before), &before);
}

void scheduling_leave_cpu(int cpu)
{
	cpu_set_t allowed, others;

	if (cpu < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR(cpu, &others);
	if (sched_setaffinity(0, sizeof(others), &others) == 0)
		sched_setaffinity(0, sizeof(allowed), &allowed);
}
