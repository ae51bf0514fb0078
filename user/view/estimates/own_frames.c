#include "user/view/estimates/own_frames.h"

#include <string.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"

struct own_frames {
	struct selector *selector;
	GPtrArray *functions;
	GArray *by_frame;
	GHashTable *groups; /* by name, which it owns */
};

struct own_frames *own_frames_new(struct selector *selector)
{
	struct own_frames *own = g_new(struct own_frames, 1);

	*own = (struct own_frames){ selector, g_ptr_array_new_with_free_func(g_free),
				    ARRAY_NEW(struct sampled_function *),
				    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	return own;
}

void own_frames_free(struct own_frames *own)
{
	if (!own)
		return;
	g_hash_table_unref(own->groups);
	g_array_unref(own->by_frame);
	g_ptr_array_unref(own->functions);
	g_free(own);
}

static struct sampled_function *add_function(struct own_frames *own, struct sampled_function like)
{
	struct sampled_function *added = g_memdup2(&like, sizeof(like));

	added->function.index = own->functions->len;
	added->function.kind = FUNCTION_SAMPLED;
	g_ptr_array_add(own->functions, added);
	return added;
}

static bool is_generated(const struct sample_frame *frame)
{
	return frame->origin < ORIGIN_NATIVE ||
	       g_strv_contains(
		       (const char *const[]){ "[js]", "[python]", "[jit]", "[anonymous]", NULL },
		       frame->object);
}

const struct sampled_function *own_frames_function(struct own_frames *own,
						   const struct sample_frame *frame)
{
	struct sampled_function **slot =
		ARRAY_SLOT(struct sampled_function *, own->by_frame, frame->function.index);

	if (*slot)
		return *slot;
	struct sampled_function like = {
		.function = frame->function,
		.symbol = frame->symbol,
		.origin = frame->origin,
		.is_inlined_code = frame->flags & FRAME_INLINED,
		.is_opaque = is_generated(frame),
		.is_kernel = g_str_equal(frame->object, KERNEL_MODULE),
	};

	/* The frame's label changes if a later frame has its name. */
	like.function.same_as = function_identity(&frame->function);
	sample_frame_match(frame, own->selector, &like.function.rule);
	return *slot = add_function(own, like);
}

const struct sampled_function *own_frames_group(struct own_frames *own, const char *name,
						enum code_origin origin)
{
	g_autofree char *label = g_strdup_printf("[%s]", name);
	struct sampled_function *group = g_hash_table_lookup(own->groups, label);

	if (group)
		return group;
	group = add_function(own,
			     (struct sampled_function){
				     { .name = label, .name_length = strlen(label), .module = "" },
				     label,
				     .origin = origin });
	g_hash_table_insert(own->groups, TAKE(label), group);
	return group;
}

const struct sampled_function *own_frames_at(const struct own_frames *own, unsigned index)
{
	return index < own->functions->len ? own->functions->pdata[index] : NULL;
}

static const struct sampled_function *group_of(struct own_frames *own,
					       const struct sampled_function *function)
{
	g_autofree char *name = code_origin_group(function->function.source_file);

	return own_frames_group(own, name, function->origin);
}

/* Stubs lie between a script and the function that it called, and say nothing of either. */
static const struct sampled_function *first_callee(const struct sampled_function *const *frames,
						   unsigned count)
{
	unsigned level = 0;

	while (level + 1 < count && !frames[level + 1]->is_kernel &&
	       (g_str_has_prefix(frames[level]->function.name, "Builtins_") ||
		code_is_python_glue(frames[level]->function.name)))
		level++;
	return frames[level];
}

unsigned own_frames_fold(struct own_frames *own, const struct sampled_function *const *frames,
			 unsigned count, const struct sampled_function *folded[OWN_FRAMES_MAX])
{
	unsigned last = 0, length = 0;

	if (!count)
		return 0;
	for (unsigned level = 1; level < count; level++) {
		if (frames[level]->origin <= frames[last]->origin)
			last = level;
	}
	enum code_origin origin = frames[last]->origin;

	if (origin == ORIGIN_PACKAGE || origin == ORIGIN_RUNTIME_SCRIPT) {
		folded[length++] = group_of(own, frames[last]);
		folded[length++] = frames[last];
	} else {
		for (unsigned level = 0; level <= last; level++) {
			bool recurses = length && folded[length - 1] == frames[level];
			bool fits = length < OWN_FRAMES_MAX - 2 || level == last;

			if (frames[level]->origin == origin && !recurses && fits)
				folded[length++] = frames[level];
		}
	}
	if (last + 1 < count)
		folded[length++] = first_callee(frames + last + 1, count - last - 1);
	return length;
}
