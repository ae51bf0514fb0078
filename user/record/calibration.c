#include "user/record/calibration.h"

#include <fcntl.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/units.h"
#include "user/binary/binary.h"
#include "user/record/closer.h"

#define OWN_FILE "/proc/self/exe"
#define BATCHES 9
#define CALLS_PER_BATCH 32
#define FUNCTION_BYTES 64
/* No probe has this id, so the BPF program returns at once... */
#define UNUSED_PROBE 0xffffff
/* ...and this share of an emulated hit is what it would have taken to record it. */
#define RECORDING_SHARE 0.2

extern const char __ehdr_start[];

static volatile unsigned counter;

static __attribute__((noinline)) void count(void)
{
	counter++;
}

/* Its call is emulated, and its count is stepped. */
static __attribute__((noinline)) void sample(void)
{
	count();
	counter++;
}

static uint64_t time_sample(void)
{
	g_autoptr(GArray) times = ARRAY_NEW(uint64_t);

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (int i = 0; i < CALLS_PER_BATCH; i++)
			sample();
		g_array_append_vals(times, &(uint64_t){ clock_ns(CLOCK_THREAD_CPUTIME_ID) - start },
				    1);
	}
	g_array_sort(times, compare_leading_key);
	return g_array_index(times, uint64_t, BATCHES / 2) / CALLS_PER_BATCH;
}

/* The file offset of sample()'s first such instruction, or 0. */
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
		       : tracer_link(tracer,
				     &(struct link_request){ .pid = getpid(),
							     .path = path,
							     .offsets = &offset,
							     .cookies = &cookie,
							     .count = 1 },
				     false);
}

struct hit_costs calibrate_hits(struct tracer *tracer)
{
	AUTO(binary) struct binary *own = NULL;
	AUTO(error)
	struct error *err = binary_new(open(OWN_FILE, O_RDONLY | O_CLOEXEC), OWN_FILE, &own);

	if (err)
		return (struct hit_costs){ 0 };
	struct hit_costs costs = { own->arch->emulated_hit_ns, own->arch->stepped_hit_ns };
	int emulated = own->arch->has_thumb ? -1 : probe_sample(tracer, own, FIT_EMULATED);

	if (emulated < 0)
		return costs;
	uint64_t with_one = time_sample();
	int stepped = probe_sample(tracer, own, FIT_STEPPED);

	costs.emulated_ns = with_one * (1 + RECORDING_SHARE);
	if (stepped >= 0) {
		costs.stepped_ns =
			MAX(time_sample(), 2 * with_one) - with_one * (1 - RECORDING_SHARE);
		close_later(stepped);
	}
	close_later(emulated);
	return costs;
}
