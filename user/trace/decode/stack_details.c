#include "user/trace/decode/stack_details.h"

#include "user/base/containers.h"
#include "user/trace/common/details.h"
#include "user/trace/common/folding.h"

bool stack_details_decode(const struct trace_files *files, const uint8_t *body, size_t size,
			  GArray *stack)
{
	if (!stack || size % sizeof(struct frame_body) ||
	    size / sizeof(struct frame_body) > stack->len)
		return false;
	for (size_t i = 0; i < size / sizeof(struct frame_body); i++) {
		struct stack_frame *frame = &g_array_index(stack, struct stack_frame, i);
		const uint8_t *bytes = body + i * sizeof(struct frame_body);

		frame->column = TRACE_FIELD(files, bytes, struct frame_body, column);
		frame->flags = TRACE_FIELD(files, bytes, struct frame_body, flags);
	}
	return true;
}

static enum code_origin origin_of(const struct stack_frame *frame)
{
	return stack_frame_is_script(frame) ? ORIGIN_SCRIPT : ORIGIN_NATIVE;
}

void stack_details_fold(GArray *stack, struct folding folding)
{
	enum code_origin own = ORIGIN_SYSTEM;
	unsigned kept = 0;

	if (!stack || !folding_is_on(folding))
		return;
	ARRAY_FOREACH (const struct stack_frame, frame, stack)
		own = MIN(own, origin_of(frame));
	ARRAY_FOREACH (const struct stack_frame, frame, stack) {
		/* A frame without a place says that the stack is broken or cut. */
		if (!frame->place || !folding_drops(folding, own, origin_of(frame),
						    frame->flags & STACK_FRAME_INLINED))
			g_array_index(stack, struct stack_frame, kept++) = *frame;
	}
	g_array_set_size(stack, kept);
}
