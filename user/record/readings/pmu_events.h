/* Opens the PMU's events on every CPU, for bpf/readings/pmu.h. */
#pragma once

#include "user/record/source/source.h"

/* `kinds` has a bit for each enum counter_kind. The events last as long as the BPF map. */
MUST_CHECK struct error *pmu_events_open(const struct source *source, unsigned kinds);
