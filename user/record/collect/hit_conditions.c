#include "user/record/collect/hit_conditions.h"

#include <inttypes.h>

#include "user/plan/describe.h"
#include "user/record/collect/hit_values.h"

static void read_arguments(const struct thread *thread, const struct value_list *list,
			   enum seen_at seen_at, struct tested_arguments *arguments)
{
	struct value_payload payload;
	const uint8_t *bytes = payload.bytes;

	hit_values_encode(thread, list, hit_values_sees_arguments(thread, seen_at),
			  seen_at == SEEN_AT_CALL, NULL, &payload);
	for (unsigned i = 0; i < list->item_count; i++) {
		const struct value_item *item = &list->items[i];
		unsigned index = item->number - 1;

		if (!(payload.unavailable & 1U << i))
			arguments->types[index] = integer_type_of(item->format, item->size);
		for (unsigned byte = 0; byte < item->size; byte++)
			arguments->bits[index] |= (uint64_t)bytes[byte] << 8 * byte;
		bytes += abi_align(item->size, 4);
	}
}

static void note_untested(struct outcome *outcome, struct function *function, bool was_seen)
{
	g_autofree char *name = function_display_name(function);

	outcome_note(outcome, "calls to %s %s count as not meeting its condition", name,
		     was_seen ? "whose argument cannot be read" : "that were already open");
}

unsigned hit_conditions_test(void *context, struct function *function, enum seen_at seen_at)
{
	const struct thread *thread = context;
	const struct tasks *tasks = thread->process->tasks;
	const struct function_values *values = seen_at ? function_final_values(function) : NULL;
	struct tested_arguments arguments = { 0 };

	if (values && values->tested)
		read_arguments(thread, values->tested, seen_at, &arguments);
	struct condition_result result =
		selector_test(tasks->plan->selector, &function->selection->rule, &arguments);

	if (result.is_partial && !function->selection->was_untested[!!seen_at]) {
		function->selection->was_untested[!!seen_at] = true;
		note_untested(tasks->outcome, function, seen_at);
	}
	return result.met;
}

void hit_conditions_note_unmet(const struct selector *selector, struct outcome *outcome)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(selector, i)); i++) {
		if (pattern->tested_calls && !pattern->was_met)
			outcome_inform(outcome, "-%c '%s' was met by none of %" PRIu64 " calls",
				       pattern->letter, pattern->text, pattern->tested_calls);
	}
}
