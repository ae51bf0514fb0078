#include "user/record/overhead/calibration.h"

#include <fcntl.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/binary/binary.h"
#include "user/record/kernel/closer.h"

#define OWN_FILE "/proc/self/exe"
#define BATCHES 9
#define CALLS_PER_BATCH 32
#define MIN_PACES 16
#define FUNCTION_BYTES 64
/* For an id without a row, BPF only times bpf/pace.h, which costs about as much as a real hit. */
#define UNUSED_PROBE 0xffffff

extern const char __ehdr_start[];

static volatile unsigned counter;

static __attribute__((noinline)) void count(void)
{
	counter++;
}

/* The kernel emulates its call instruction, and single-steps its increment. */
static __attribute__((noinline)) void sample(void)
{
	count();
	counter++;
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
static uint64_t time_sample(struct tracer *tracer, double targets_pace)
{
	g_autoptr(GArray) times = ARRAY_NEW(uint64_t);

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (int i = 0; i < CALLS_PER_BATCH; i++)
			sample();
		uint64_t elapsed = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
		double own_pace = take_pace(tracer);

		if (targets_pace && own_pace)
			elapsed *= targets_pace / own_pace;
		g_array_append_val(times, elapsed);
	}
	g_array_sort(times, compare_leading_key);
	return g_array_index(times, uint64_t, BATCHES / 2) / CALLS_PER_BATCH;
}

/* The file offset of the first instruction in sample() with this fit, or 0. */
static uint64_t find_instruction(const struct binary *own, enum probe_fit fit)
{
	uint64_t start = (uintptr_t)sample - (uintptr_t)__ehdr_start + own->base, found = 0;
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

static int probe_sample(struct tracer *tracer, const struct binary *own, enum probe_fit fit)
{
	g_autofree char *path = descriptor_path(own->fd);
	uint64_t offset = find_instruction(own, fit), cookie = COOKIE(UNUSED_PROBE, 0, 0);

	return !offset ? -1
		       : tracer_link(tracer, &(struct link_request){ .pid = getpid(),
								     .path = path,
								     .offsets = &offset,
								     .cookies = &cookie,
								     .count = 1 });
}

struct hit_costs calibrate_hits(struct tracer *tracer)
{
	AUTO(binary) struct binary *own = NULL;
	AUTO(error)
	struct error *err = binary_new(open(OWN_FILE, O_RDONLY | O_CLOEXEC), OWN_FILE, &own);

	if (err)
		return (struct hit_costs){ 0 };
	struct hit_costs costs = { own->arch->emulated_hit_ns, own->arch->stepped_hit_ns };
	double pace = take_pace(tracer);
	int emulated = own->arch->has_thumb ? -1 : probe_sample(tracer, own, FIT_EMULATED);

	if (emulated < 0)
		return costs;
	costs.emulated_ns = time_sample(tracer, pace);
	int stepped = probe_sample(tracer, own, FIT_STEPPED);

	if (stepped >= 0) {
		costs.stepped_ns =
			MAX(time_sample(tracer, pace), 2 * costs.emulated_ns) - costs.emulated_ns;
		close_later(stepped);
	}
	close_later(emulated);
	return costs;
}
