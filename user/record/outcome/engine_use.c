#include "user/record/outcome/engine_use.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/plan/describe.h"

#define BUSIEST_SITES 5
/* The name of a template can fill pages. */
#define MAX_NAME_CHARACTERS 120

static void add_up(struct engine_use *use)
{
	g_array_set_size(use->hits, use->plan->probes->len);
	for (unsigned id = 0; use->tracer && id < use->hits->len; id++) {
		uint64_t *hits = &g_array_index(use->hits, uint64_t, id);

		*hits += (uint32_t)(use->count_hits(use->tracer, id) - *hits);
	}
}

static uint64_t hits_of(const struct engine_use *use, const struct probe *probe)
{
	return g_array_index(use->hits, uint64_t, probe->id);
}

static int compare_by_hits(const void *left, const void *right, void *use)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;

	return COMPARE(hits_of(use, b), hits_of(use, a)) ?: COMPARE(a->id, b->id);
}

static char *site_line(const struct outcome *outcome, const struct probe *probe)
{
	g_autofree char *name = function_display_name(probe->owner);
	bool is_cut = g_utf8_strlen(name, -1) > MAX_NAME_CHARACTERS;
	/* A function's cold piece may lie before its start. */
	int64_t offset = probe->address - probe->owner->address;

	if (is_cut)
		*g_utf8_offset_to_pointer(name, MAX_NAME_CHARACTERS) = '\0';
	return g_strdup_printf("SITE %" PRIu64 " %s %s%s%c0x%" PRIx64,
			       hits_of(&outcome->engine_use, probe),
			       outcome_has_stub(outcome, probe) ? "stub" : "uprobe", name,
			       is_cut ? "..." : "", offset < 0 ? '-' : '+', (uint64_t)ABS(offset));
}

static void describe(void *context, GPtrArray *lines)
{
	struct outcome *outcome = context;
	struct engine_use *use = &outcome->engine_use;
	g_autoptr(GPtrArray) busiest = g_ptr_array_new();
	uint64_t traps = 0, uprobe_hits = 0;

	if (!use->plan->probes->len)
		return;
	add_up(use);
	POINTERS_FOREACH (struct probe, probe, use->plan->probes) {
		*(outcome_has_stub(outcome, probe) ? &traps : &uprobe_hits) += hits_of(use, probe);
		if (hits_of(use, probe))
			g_ptr_array_add(busiest, probe);
	}
	g_ptr_array_add(lines, g_strdup_printf("ENGINES %u %u %" PRIu64 " %" PRIu64 " %" PRIu64,
					       outcome->stub_count,
					       use->plan->probes->len - outcome->stub_count,
					       outcome->stub_hits, traps, uprobe_hits));
	if (!outcome->stub_count && outcome->reason_against_stubs)
		g_ptr_array_add(lines,
				g_strconcat("NOSTUBS ", outcome->reason_against_stubs, NULL));
	g_ptr_array_sort_with_data(busiest, compare_by_hits, use);
	for (unsigned i = 0; i < MIN(busiest->len, BUSIEST_SITES); i++)
		g_ptr_array_add(lines, site_line(outcome, busiest->pdata[i]));
}

void engine_use_count(struct outcome *outcome, const struct plan *plan, struct writer *writer,
		      hit_counter *count_hits, const struct tracer *tracer)
{
	struct engine_use *use = &outcome->engine_use;

	*use = (struct engine_use){ plan, count_hits, tracer, use->hits };
	add_up(use);
	writer_set_closing_lines(writer, describe, outcome);
}
