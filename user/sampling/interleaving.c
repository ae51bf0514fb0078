#include "user/sampling/interleaving.h"

#include "user/base/containers.h"

static bool is_in_interpreter(const struct native_frame *frame)
{
	return frame->module && frame->module->runtime->evaluator_part;
}

static enum evaluator_part part_of(const struct native_frame *frame)
{
	return is_in_interpreter(frame) && frame->site->symbol
		       ? frame->module->runtime->evaluator_part(frame->site->symbol->name)
		       : EVALUATOR_NONE;
}

/* An evaluator without captured frames counts too, so that the runtime learns of its failure. */
static bool may_have_frames(const struct runtime_stack *captured,
			    const struct unwound_stack *native)
{
	if (captured && captured->count)
		return true;
	ARRAY_FOREACH (const struct native_frame, frame, native->frames) {
		if (captured ? part_of(frame) == EVALUATOR_LOOP : is_in_interpreter(frame))
			return true;
	}
	return false;
}

void interleaving_begin(struct interleaving *state, struct frame_namers *runtimes, int pid, int tid,
			const struct runtime_stack *captured, const struct unwound_stack *native)
{
	state->next = state->count = 0;
	if (may_have_frames(captured, native))
		state->count =
			frame_namers_name_interpreted(runtimes, pid, tid, captured, state->frames);
}

/* Where the frames end that one call of the evaluator runs. */
static size_t end_of_call(const struct interleaving *state)
{
	size_t end = state->next + 1;

	while (end < state->count && !state->frames[end - 1].address)
		end++;
	return end;
}

static void append_until(struct interleaving *state, size_t end, GArray *names)
{
	for (; state->next < end; state->next++)
		g_array_append_val(names, state->frames[state->next].frame);
}

/*
 * Addresses decide, since the evaluator's cold part has no symbol in a stripped file, and a call of
 * it that has just begun runs no frame yet. Only a call whose outer frames were cut has no address.
 */
bool interleaving_add(struct interleaving *state, const struct native_frame *frame, GArray *names)
{
	size_t first = state->next;

	if (first < state->count && part_of(frame) == EVALUATOR_OPCODE)
		return true;
	while (state->next < state->count) {
		size_t end = end_of_call(state);
		uint64_t address = state->frames[end - 1].address;

		if (address ? address >= frame->address
			    : state->next > first || part_of(frame) != EVALUATOR_LOOP)
			break;
		append_until(state, end, names);
	}
	return state->next > first && is_in_interpreter(frame);
}

void interleaving_end(struct interleaving *state, GArray *names)
{
	append_until(state, state->count, names);
}
