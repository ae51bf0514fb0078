/* A call on a task's stack in the reader. */
#pragma once

#include "user/filter/scope.h"
#include "user/trace/common/call_times.h"
#include "user/trace/read/step.h"

enum frame_flag {
	FRAME_WANTED = 1 << 0,	   /* the filters pass it */
	FRAME_SHOWN = 1 << 1,	   /* its entry is in the stream */
	FRAME_INDENTS = 1 << 2,	   /* inherited from a fork, never exits, and only indents */
	FRAME_DISCARDED = 1 << 3,  /* as if never recorded: its time is its caller's self time */
	FRAME_UNRECORDED = 1 << 4, /* its entry lies outside the trace or -r */
};

struct frame {
	struct resolved_function *function;
	uint64_t address;
	struct call_times times;
	uint64_t waited_ns; /* the task's, at its start */
	uint64_t earlier_ns;
	uint32_t call_count; /* at its start */
	uint16_t marks;
	uint16_t flags;
	struct scope scope; /* only with rules->has_scopes */
};

/* Opens a call that is shown, at a plain step. */
static inline void frame_begin_plain(struct frame *frame, const struct step *step,
				     uint64_t waited_ns)
{
	frame->function = step->function;
	frame->address = step->address;
	frame->times = (struct call_times){ .start = step->time - waited_ns };
	frame->waited_ns = waited_ns;
	frame->earlier_ns = 0;
	frame->call_count = step->call_count;
	frame->marks = 0;
	frame->flags = FRAME_SHOWN;
}

static inline bool frame_is_plain(const struct frame *frame)
{
	return !frame->marks && (frame->flags & FRAME_SHOWN);
}
