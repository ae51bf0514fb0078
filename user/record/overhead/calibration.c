#include "user/record/overhead/calibration.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/binary/binary.h"
#include "user/record/kernel/closer.h"

#define OWN_FILE "/proc/self/exe"
#define BATCHES 9
#define ROUGH_BATCHES 3
#define CALLS_PER_BATCH 32
#define MIN_PACES 16
#define FUNCTION_BYTES 64

#define CLOCK_PERIOD_NS (200 * NS_PER_US)
#define CLOCK_TICKS 9
/* Reading the time never takes this long by itself. */
#define MIN_INTERRUPT_NS 500

extern const char __ehdr_start[];

struct calibration {
	struct tracer *tracer;
	struct binary *own; /* NULL until the first measurement, and if it cannot be read */
	int emulated_link;
	int stepped_link;
};

static volatile unsigned counter;

static __attribute__((noinline)) void count(void)
{
	counter++;
}

/* The kernel emulates a call instruction, and single-steps an increment. Each gets one probe. */
static __attribute__((noinline)) void run_emulated(void)
{
	count();
	counter++;
}

static __attribute__((noinline)) void run_stepped(void)
{
	counter += 2;
}

/* The mean time of bpf/pace.h's fixed work since the last call, or 0 if it was timed too rarely. */
static double take_pace(struct tracer *tracer)
{
	struct tracer_bpf__bss *bss = tracer_skeleton(tracer)->bss;
	double mean =
		bss->paces_timed < MIN_PACES ? 0 : (double)bss->pace_total_ns / bss->paces_timed;

	bss->pace_total_ns = bss->paces_timed = 0;
	return mean;
}

/* The time of one call, scaled to the speed at which the targets' CPUs ran, if that is known. */
static uint64_t time_call(struct tracer *tracer, void (*function)(void), int batches,
			  double targets_pace)
{
	g_autoptr(GArray) times = ARRAY_NEW(uint64_t);

	for (int batch = 0; batch < batches; batch++) {
		uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (int i = 0; i < CALLS_PER_BATCH; i++)
			function();
		uint64_t elapsed = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
		double own_pace = take_pace(tracer);

		if (targets_pace && own_pace)
			elapsed *= targets_pace / own_pace;
		g_array_append_val(times, elapsed);
	}
	g_array_sort(times, compare_leading_key);
	return g_array_index(times, uint64_t, batches / 2) / CALLS_PER_BATCH;
}

/* The file offset of the first instruction in the function with this fit, or 0. */
static uint64_t find_instruction(const struct binary *own, void (*function)(void),
				 enum probe_fit fit)
{
	uint64_t start = (uintptr_t)function - (uintptr_t)__ehdr_start + own->base, found = 0;
	const uint8_t *bytes = binary_bytes(own, start, FUNCTION_BYTES);
	struct decoder *decoder = own->arch->decoder_new();
	struct instruction instruction = { 0 };

	for (size_t at = 0;
	     bytes && !found && instruction.kind != INSTRUCTION_RETURN &&
	     own->arch->decode(decoder, bytes + at, FUNCTION_BYTES - at, start + at, &instruction);
	     at += instruction.size) {
		if (instruction.fit == fit)
			found = binary_file_offset(own, start + at);
	}
	own->arch->decoder_free(decoder);
	return found;
}

static int probe_own(struct tracer *tracer, const struct binary *own, void (*function)(void),
		     enum probe_fit fit)
{
	g_autofree char *path = descriptor_path(own->fd);
	uint64_t offset = find_instruction(own, function, fit),
		 cookie = COOKIE(PROBE_WITHOUT_ROW, 0, 0);

	return !offset ? -1
		       : tracer_link(tracer, &(struct link_request){ .pid = getpid(),
								     .path = path,
								     .offsets = &offset,
								     .cookies = &cookie,
								     .count = 1 });
}

struct calibration *calibration_new(struct tracer *tracer)
{
	return g_memdup2(&(struct calibration){ tracer, NULL, -1, -1 }, sizeof(struct calibration));
}

void calibration_free(struct calibration *calibration)
{
	if (calibration->emulated_link >= 0)
		close_later(calibration->emulated_link);
	if (calibration->stepped_link >= 0)
		close_later(calibration->stepped_link);
	binary_free(calibration->own);
	g_free(calibration);
}

static void place_probes(struct calibration *calibration)
{
	AUTO(error)
	struct error *err =
		binary_new(open(OWN_FILE, O_RDONLY | O_CLOEXEC), OWN_FILE, &calibration->own);

	if (err || calibration->own->arch->has_thumb)
		return;
	calibration->emulated_link =
		probe_own(calibration->tracer, calibration->own, run_emulated, FIT_EMULATED);
	calibration->stepped_link =
		probe_own(calibration->tracer, calibration->own, run_stepped, FIT_STEPPED);
}

struct hit_costs calibration_time_hits(struct calibration *calibration, bool roughly)
{
	const struct arch_ops *arch = arch_of_this_program();
	struct hit_costs costs = { arch->emulated_hit_ns, arch->stepped_hit_ns, 0 };
	int batches = roughly ? ROUGH_BATCHES : BATCHES;
	double pace = take_pace(calibration->tracer);

	if (!calibration->own)
		place_probes(calibration);
	if (calibration->emulated_link >= 0)
		costs.emulated_ns = time_call(calibration->tracer, run_emulated, batches, pace);
	if (calibration->stepped_link >= 0)
		costs.stepped_ns = MAX(time_call(calibration->tracer, run_stepped, batches, pace),
				       costs.emulated_ns);
	return costs;
}

/* An interrupt shows as a jump in the time, to a loop that does nothing but read it. */
uint64_t calibration_time_interrupt(void)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(clock),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = CLOCK_PERIOD_NS };
	AUTO(fd) int fd = syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	g_autoptr(GArray) jumps = ARRAY_NEW(uint64_t);
	uint64_t last = now_ns(), end = last + CLOCK_TICKS * CLOCK_PERIOD_NS;

	for (uint64_t now; fd >= 0 && last < end; last = now) {
		now = now_ns();
		if (now - last > MIN_INTERRUPT_NS)
			g_array_append_vals(jumps, &(uint64_t){ now - last }, 1);
	}
	g_array_sort(jumps, compare_leading_key);
	return jumps->len ? g_array_index(jumps, uint64_t,
					  jumps->len - MIN(jumps->len, CLOCK_TICKS / 2))
			  : MIN_INTERRUPT_NS;
}
