/* The frames and stacks that samples refer to. */
#pragma once

#include "schema/sample_format.h"
#include "user/trace/common/folding.h"
#include "user/trace/common/model.h"

/* Frames with the same name and object are one frame. */
struct sample_frame {
	struct trace_function function; /* its name is "handler /srv/app.js:42" for JavaScript */
	const char *symbol;		/* as stored: mangled, and without the script */
	const char *object;		/* the whole path */
	uint64_t twin_offset; /* not 0 if an earlier function of the object has the same symbol */
	unsigned column;
	unsigned flags; /* enum sample_frame_flag; only a stack knows if a script was inlined */
	enum code_origin origin;
};

/* Adds to `rule` the actions of each pattern that matches the frame. */
static inline void sample_frame_match(const struct sample_frame *frame, struct selector *selector,
				      struct rule *rule)
{
	const struct trace_function *function = &frame->function;
	struct place place = { function->module, function->offset, function->source_file,
			       function->source_line };

	selector_match_at(selector,
			  &(struct candidate){ .symbol = frame->symbol, .module = frame->object },
			  function->name, &place, rule);
	selector_match_location(selector, function->source_file, rule);
}

/* Stacks are interned, so equal ones have the same address. */
struct sample_stack {
	const struct sample_frame *frame;  /* the innermost */
	const struct sample_stack *caller; /* NULL at the outermost frame */
	unsigned depth;			   /* from 1 */
	bool is_inlined;		   /* the innermost frame, in its caller */
	enum code_origin own;		   /* the lowest origin of its frames */
};

/* Whether the innermost frame of `part`, which is `whole` or a caller of it, is folded away. */
static inline bool sample_stack_folds(const struct sample_stack *whole,
				      const struct sample_stack *part, struct folding folding)
{
	return folding_drops(folding, whole->own, part->frame->origin, part->is_inlined);
}
