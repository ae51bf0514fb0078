#include "user/runtime/v8/v8_inlined.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/base/warnings.h"

/*
 * Code is looked at again after this long, or as soon as another function runs in it. To be missed,
 * one function's code would have to be collected and replaced in the same place within that time.
 */
#define TRUST_NS (250 * NS_PER_MS)
/* Beyond this many pieces of code, or pages without any, all are forgotten. */
#define MAX_ENTRIES 32768
#define PAGE_BITS 12
/* A collection or the end of the process hides a few frames, which is not worth a warning. */
#define MIN_MISSED_FRAMES 100
#define MIN_MISSED_PERCENT 5

struct known_code {
	struct v8_code code;
	uint64_t checked_at;
	uint32_t last_frame; /* of the function that ran here then */
	bool is_read;
	uint32_t own_frame; /* of the function that was compiled; 0 if nothing was inlined */
	struct v8_code_functions functions;
	uint32_t *frames; /* for each inlining */
};

/* A search that found no code. */
struct miss {
	uint64_t time;
	enum code_search result;
};

struct v8_inlined {
	struct v8_inlined_options options;
	GTree *code;	    /* struct known_code, which do not overlap */
	GHashTable *misses; /* by page */
	bool is_given_up;
	uint64_t frames;
	uint64_t missed_frames;
};

static int compare_code(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
	const struct v8_code *a = first, *b = second;

	return a->start + a->size <= b->start ? -1 : b->start + b->size <= a->start;
}

static void known_code_free(void *pointer)
{
	struct known_code *known = pointer;

	v8_code_functions_clear(&known->functions);
	g_free(known->frames);
	g_free(known);
}

struct v8_inlined *v8_inlined_new(const struct v8_inlined_options *options)
{
	struct v8_inlined *inlined = g_new0(struct v8_inlined, 1);

	inlined->options = *options;
	inlined->code = g_tree_new_full(compare_code, NULL, NULL, known_code_free);
	inlined->misses = table_new(g_free);
	return inlined;
}

void v8_inlined_free(struct v8_inlined *inlined)
{
	if (!inlined)
		return;
	if (inlined->missed_frames >= MIN_MISSED_FRAMES &&
	    inlined->missed_frames * 100 >= inlined->frames * MIN_MISSED_PERCENT)
		warn_missing("the code of %" PRIu64
			     "%% of the JavaScript frames of process %d could "
			     "not be read; " INLINED_ARE_MISSING,
			     inlined->missed_frames * 100 / inlined->frames, inlined->options.pid);
	g_tree_unref(inlined->code);
	g_hash_table_unref(inlined->misses);
	g_free(inlined);
}

static void give_up(struct v8_inlined *inlined, const char *reason)
{
	warn_missing("process %d %s; " INLINED_ARE_MISSING, inlined->options.pid, reason);
	inlined->is_given_up = true;
}

static uint32_t frame_of(const struct v8_inlined *inlined, uint64_t shared_info, uint32_t thread)
{
	return v8_names_frame(inlined->options.names,
			      v8_live_shared_info(inlined->options.live, shared_info, thread));
}

/* All are named at once, since the process may have ended when a sample needs one. */
static bool name_functions(const struct v8_inlined *inlined, struct known_code *known,
			   uint32_t thread)
{
	const GArray *inlinings = known->functions.inlinings;
	struct sample_writer *samples = inlined->options.samples;

	known->frames = g_new0(uint32_t, inlinings->len);
	for (unsigned i = 0; i < inlinings->len; i++) {
		uint32_t frame = frame_of(
			inlined, g_array_index(inlinings, struct inlining, i).shared_info, thread);

		if (!frame)
			return false;
		struct sample_frame_name name = sample_writer_name(samples, frame, 0, 0);

		name.flags |= FRAME_INLINED;
		known->frames[i] = sample_writer_frame(samples, &name);
	}
	known->own_frame = frame_of(inlined, known->functions.shared_info, thread);
	return known->own_frame;
}

static bool read_functions(struct v8_inlined *inlined, struct known_code *known, uint32_t thread)
{
	const struct v8_inlined_options *options = &inlined->options;
	struct v8_code again;

	if (!known->code.deopt_data)
		return true;
	bool fits = v8_code_read_functions(options->live, options->layout, &known->code,
					   &known->functions);

	if (fits && !known->functions.ranges)
		return true;
	if (v8_code_find(options->live, options->layout, known->code.start, &again) != CODE_FOUND ||
	    memcmp(&again, &known->code, sizeof(again)) != 0)
		return false;
	/* If the format has changed, other tables may fit by chance. */
	if (!fits && options->layout->is_untested)
		give_up(inlined, "has optimised code of an unknown layout");
	return fits && name_functions(inlined, known, thread);
}

static struct known_code *add_code(struct v8_inlined *inlined, const struct v8_code *code,
				   uint32_t thread)
{
	struct known_code *known = g_new0(struct known_code, 1);

	known->code = *code;
	known->is_read = read_functions(inlined, known, thread);
	if (g_tree_nnodes(inlined->code) >= MAX_ENTRIES)
		g_tree_remove_all(inlined->code);
	while (g_tree_remove(inlined->code, code))
		continue;
	g_tree_insert(inlined->code, &known->code, known);
	return known;
}

static enum code_search search(struct v8_inlined *inlined, uint64_t pc, uint64_t now,
			       struct v8_code *code)
{
	const struct miss *miss = g_hash_table_lookup(inlined->misses, KEY(pc >> PAGE_BITS));

	if (miss && now - miss->time < TRUST_NS)
		return miss->result;
	enum code_search result =
		v8_code_find(inlined->options.live, inlined->options.layout, pc, code);

	if (result == CODE_FOUND)
		return result;
	if (result == CODE_UNREADABLE && errno == EPERM)
		give_up(inlined, "cannot be read without sudo or CAP_SYS_PTRACE");
	if (g_hash_table_size(inlined->misses) >= MAX_ENTRIES)
		g_hash_table_remove_all(inlined->misses);
	g_hash_table_insert(inlined->misses, KEY(pc >> PAGE_BITS),
			    g_memdup2(&(struct miss){ now, result }, sizeof(*miss)));
	return result;
}

/* NULL if nothing is known. */
static const struct known_code *code_at(struct v8_inlined *inlined, uint64_t pc, uint64_t function,
					uint32_t frame)
{
	struct known_code *known =
		g_tree_lookup(inlined->code, &(struct v8_code){ .start = pc, .size = 1 });
	uint64_t now = now_ns();
	struct v8_code code;

	if (known && known->last_frame == frame && now - known->checked_at < TRUST_NS)
		return known;
	enum code_search result = search(inlined, pc, now, &code);

	/* The sample is older than this look, so what has gone since was most likely still there.
	 */
	if (result != CODE_FOUND && known && known->last_frame == frame)
		return known;
	if (result != CODE_FOUND) {
		/* V8 may run its builtins from a copy, which has no headers. */
		inlined->missed_frames +=
			result == CODE_UNREADABLE || !g_tree_nnodes(inlined->code);
		return NULL;
	}
	if (!known || !known->is_read || memcmp(&known->code, &code, sizeof(code)) != 0)
		known = add_code(inlined, &code, v8_names_thread(inlined->options.names, function));
	known->checked_at = now;
	known->last_frame = frame;
	return known;
}

size_t v8_inlined_frames(struct v8_inlined *inlined, uint64_t pc, uint64_t function,
			 uint32_t *frames, size_t room)
{
	uint32_t frame = v8_names_frame(inlined->options.names, function);
	size_t count = 0;

	if (inlined->is_given_up || !frame)
		return 0;
	const struct known_code *known = code_at(inlined, pc, function, frame);

	inlined->frames++;
	inlined->missed_frames += known && !known->is_read;
	if (!known || known->own_frame != frame)
		return 0;
	const struct inlined_range *range =
		array_floor(known->functions.ranges, pc - known->code.start);

	for (int at = range ? range->inlining : NOT_INLINED; at != NOT_INLINED && count < room;
	     at = g_array_index(known->functions.inlinings, struct inlining, at).caller)
		frames[count++] = known->frames[at];
	return count;
}
