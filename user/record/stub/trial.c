#include "user/record/stub/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "arch/stub_host.h"
#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/proc/proc.h"
#include "user/record/stub/rows.h"

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define BATCHES 9
#define HITS_PER_BATCH 128

/* The kernel takes the CPU's clock off that list if it drifts, or differs between CPUs. */
const char *stub_trial_check_host(void)
{
	g_autofree char *text = NULL;

	if (!stub_host)
		return "stubs exist only for x86-64";
	if (!stub_host->can_run())
		return "this CPU or kernel does not let a stub read the thread pointer";
	g_file_get_contents(CLOCK_SOURCES, &text, NULL, NULL);
	g_auto(GStrv) clocks = g_strsplit_set(text ?: "", " \n", 0);

	return g_strv_contains((const char *const *)clocks, stub_host->clock_name)
		       ? NULL
		       : "the kernel does not trust the CPU's clock";
}

static uint64_t write_stub(struct stub_area *area)
{
	const struct arch_ops *arch = arch_of_this_program();
	struct stub_row *row = stub_area_allocate(area, sizeof(*row));
	uint64_t entry = area->room.address;

	g_assert(row);
	*row = (struct stub_row){ .spec = { .frame = frame_rule_at_entry(arch).operand,
					    .condition = CONDITION_ALWAYS },
				  .mode = STUB_LOGS };
	row->simple = rows_simple_form(arch, row);
	arch->stubs->hit(&area->room, stub_area_address(area, row), area->runtime_slot);
	*area->room.next = stub_host->return_instruction;
	return entry;
}

static uint64_t time_hits(struct stub_memory *memory, void (*stub)(void))
{
	g_autoptr(GArray) times = ARRAY_NEW(uint64_t);
	uint64_t thread_pointer = stub_host->thread_pointer();
	struct stub_thread *thread = &memory->process.threads[stub_thread_slot(thread_pointer)];

	*thread = (struct stub_thread){ .key = thread_pointer + 1,
					.tid_address = (uintptr_t)&thread->tid };
	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = now_ns();

		memory->rings.all[0] = (struct stub_ring){ .check_at = UINT64_MAX };
		for (int i = 0; i < HITS_PER_BATCH; i++)
			stub();
		g_array_append_vals(times, &(uint64_t){ now_ns() - start }, 1);
	}
	g_array_sort(times, compare_leading_key);
	return MAX(g_array_index(times, uint64_t, BATCHES / 2) / HITS_PER_BATCH, 1);
}

struct error *stub_trial_run(uint64_t *hit_ns)
{
	AUTO(fd) int memory_fd = proc_open(getpid(), "mem", O_RDWR);
	AUTO(shared_memory) struct shared_memory *memory = NULL;

	TRY(shared_memory_new(&(struct memory_request){ .pid = getpid(), .memory_fd = memory_fd },
			      &memory));
	struct stub_memory *mapped = (void *)(uintptr_t)memory->address;
	/* The runtime works only while its trap has a breakpoint, which this ring never leads to.
	 */
	bool is_armed = pwrite(memory_fd, &stub_host->breakpoint, 1,
			       memory->address + (stub_host->trap - stub_host->runtime)) == 1;

	if (is_armed)
		*hit_ns = time_hits(mapped, (void (*)(void))(uintptr_t)write_stub(memory->areas));
	munmap(mapped, sizeof(*mapped));
	return is_armed ? NULL : error_errno(errno, "its code cannot be written");
}
