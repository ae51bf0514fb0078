#include "user/export/page/stretches.h"

#include "user/base/containers.h"

#define FIRST_STEP_NS 1000

struct stretches *stretches_new(unsigned limit)
{
	struct stretches *stretches = g_new(struct stretches, 1);

	*stretches = (struct stretches){ ARRAY_NEW(struct stretch), limit, 2 * limit, 0 };
	return stretches;
}

void stretches_free(struct stretches *stretches)
{
	if (!stretches)
		return;
	g_array_unref(stretches->list);
	g_free(stretches);
}

/* The list is in order of time, and stays so. */
static void merge(GArray *list, uint64_t step_ns)
{
	g_autoptr(GArray) latest = ARRAY_NEW(unsigned); /* by key: its index + 1 */
	struct stretch *kept = (struct stretch *)list->data;
	unsigned length = 0;

	ARRAY_FOREACH (const struct stretch, next, list) {
		unsigned *index = ARRAY_SLOT(unsigned, latest, next->key);
		struct stretch *earlier = *index ? &kept[*index - 1] : NULL;

		if (earlier && earlier->start / step_ns == next->start / step_ns) {
			earlier->end = MAX(earlier->end, next->end);
			earlier->weight_ns += next->weight_ns;
			earlier->count += next->count;
		} else {
			kept[length] = *next;
			*index = ++length;
		}
	}
	g_array_set_size(list, length);
}

void stretches_finish(struct stretches *stretches)
{
	GArray *list = stretches->list;

	g_array_sort(list, compare_leading_key);
	if (stretches->step_ns)
		merge(list, stretches->step_ns);
	while (list->len > stretches->limit &&
	       stretches->step_ns <= ARRAY_LAST(struct stretch, list)->start -
					     g_array_index(list, struct stretch, 0).start &&
	       stretches->step_ns < UINT64_MAX / 2) {
		stretches->step_ns = stretches->step_ns ? 2 * stretches->step_ns : FIRST_STEP_NS;
		merge(list, stretches->step_ns);
	}
	stretches->merge_at = 2 * MAX(stretches->limit, list->len);
}

void stretches_add(struct stretches *stretches, struct stretch stretch)
{
	g_array_append_val(stretches->list, stretch);
	if (stretches->list->len >= stretches->merge_at)
		stretches_finish(stretches);
}
