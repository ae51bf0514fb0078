#include "user/record/overhead/cost.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/record/overhead/calibration.h"
#include "user/record/recording.h"

#define COUNT_INTERVAL_NS (60 * NS_PER_SEC)
/* Any more than these were hits outside the calls on display. */
#define HITS_PER_CALL 2

static void count_hits(struct recording *recording)
{
	struct cost_meter *meter = &recording->cost;

	if (!meter->counted)
		meter->counted = ARRAY_NEW(uint32_t);
	g_array_set_size(meter->counted, recording->published);
	for (unsigned id = 0; id < recording->published; id++) {
		uint32_t *counted = &g_array_index(meter->counted, uint32_t, id);
		uint32_t hits = tracer_hit_count(recording->tracer, id) - *counted;

		if (hits && ((const struct probe *)recording->plan->probes->pdata[id])->stepped)
			meter->stepped_hits += hits;
		else
			meter->emulated_hits += hits;
		*counted += hits;
	}
}

void cost_count_hits(struct recording *recording, uint64_t now)
{
	if (now - MAX(recording->cost.counted_at, recording->armed_at) < COUNT_INTERVAL_NS)
		return;
	recording->cost.counted_at = now;
	count_hits(recording);
}

void cost_close(struct recording *recording)
{
	struct cost_meter *meter = &recording->cost;
	struct outcome *outcome = recording->outcome;

	count_hits(recording);
	g_clear_pointer(&meter->counted, g_array_unref);
	outcome->hits = meter->emulated_hits + meter->stepped_hits;
	if (!outcome->hits)
		return;
	struct hit_costs costs = calibrate_hits(recording->tracer);
	uint64_t traps_ns =
		meter->emulated_hits * costs.emulated_ns + meter->stepped_hits * costs.stepped_ns;

	outcome->cost_ns = traps_ns + meter->waited_ns;
	writer_set_cost(
		recording->writer,
		(struct tracing_cost){
			.total_ns = outcome->cost_ns,
			.per_call_ns = HITS_PER_CALL * traps_ns /
				       MAX(outcome->hits, HITS_PER_CALL * outcome->calls) });
}
