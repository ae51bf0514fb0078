#include "user/record/stub/ticks.h"

#include <math.h>

#include "arch/stub_host.h"
#include "user/base/clock.h"

/* Readings that lie closer together would give a poor rate. */
#define MIN_INTERVAL_NS NS_PER_MS
#define TRIES 3

/* An interrupt can come between the two clocks, so the quickest of a few tries counts. */
static struct tick_reading read_clocks(void)
{
	struct tick_reading best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = stub_host->ticks(), ns = now_ns();
		uint64_t spent = stub_host->ticks() - before;

		if (spent < least)
			best = (struct tick_reading){ before + spent / 2, ns };
		least = MIN(least, spent);
	}
	return best;
}

static const struct tick_reading *reading(const struct tick_clock *clock, uint64_t number)
{
	return &clock->readings[number % TICK_READINGS];
}

void tick_clock_update(struct tick_clock *clock)
{
	if (clock->count > 1 && now_ns() - reading(clock, clock->count - 1)->ns < MIN_INTERVAL_NS)
		return;
	clock->readings[clock->count++ % TICK_READINGS] = read_clocks();
	clock->length = 0;
}

uint64_t tick_clock_search(struct tick_clock *clock, uint64_t ticks)
{
	tick_clock_update(clock);
	uint64_t later = clock->count - 1,
		 earlier = clock->count - MIN(clock->count, TICK_READINGS);

	while (later > earlier + 1) {
		uint64_t middle = earlier + (later - earlier) / 2;

		if (ticks < reading(clock, middle)->ticks)
			later = middle;
		else
			earlier = middle;
	}
	const struct tick_reading *start = reading(clock, later - 1), *end = reading(clock, later);
	double rate = (double)(end->ns - start->ns) / (double)(end->ticks - start->ticks);
	uint64_t longest = UINT64_C(1) << TICK_RATE_BITS;
	uint64_t stop =
		ticks < end->ticks ? end->ticks : end->ticks + (uint64_t)(MIN_INTERVAL_NS / rate);

	ticks = MIN(ticks, stub_host->ticks());
	start = ticks < end->ticks ? start : end;
	int64_t passed = ticks - start->ticks;
	struct tick_reading found = {
		ticks, MAX((int64_t)start->ns + (int64_t)((double)passed * rate), 0)
	};

	clock->start = stop - start->ticks <= longest ? *start : found;
	clock->length = MIN(stop - MIN(stop, clock->start.ticks), longest);
	clock->ns_per_tick = llround(rate * (double)longest);
	return found.ns;
}
