#include "user/view/estimates/sample_hanger.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/filter/js_call_name.h"
#include "user/trace/common/time_range.h"
#include "user/trace/parse/files.h"
#include "user/trace/read/sample_reader.h"

/* How many open calls in a row may be missing from a stack, because they made tail calls. */
#define TAIL_CALLS_MAX 8
/* With these, a view shows only some calls, and what runs outside them is not wanted either. */
#define NARROWING_ACTIONS (ACTION_CALLER | ACTION_TRACE_ON | ACTION_TRACE_OFF | ACTION_FINISH)

struct sample_hanger {
	const struct reader *reader;
	struct sample_reader *samples;
	const struct sample_recording *recording;
	unsigned next;
	uint64_t lost;
	bool has_failed;

	struct selector *selector;
	struct own_frames *own;
	struct time_range range;
	uint64_t first_time;
	bool hides_outside;
	struct folding folding;

	GHashTable *tasks; /* by tid */
	unsigned task_count;
	GArray *open_calls; /* by task: a GArray of struct hanging_call, or NULL */
	struct hanging_call ended;
	GPtrArray *stack; /* of the current sample, outermost first */
	const struct sampled_function *folded[OWN_FRAMES_MAX];
};

void sample_hanger_free(struct sample_hanger *hanger)
{
	if (!hanger)
		return;
	for (unsigned i = 0; i < hanger->open_calls->len; i++)
		g_clear_pointer(&g_array_index(hanger->open_calls, GArray *, i), g_array_unref);
	g_array_unref(hanger->open_calls);
	g_hash_table_unref(hanger->tasks);
	g_ptr_array_unref(hanger->stack);
	own_frames_free(hanger->own);
	selector_free(hanger->selector);
	sample_reader_free(hanger->samples);
	g_free(hanger);
}

void sample_hanger_update(struct sample_hanger *hanger)
{
	if (hanger->has_failed)
		return;
	AUTO(error) struct error *err = sample_reader_update(hanger->samples, hanger->next);

	hanger->next = 0;
	hanger->has_failed = err;
	if (err)
		trace_warn("%s; the samples from there on are left out", error_text(err));
	ARRAY_FOREACH (const struct sample_loss, loss, hanger->recording->losses)
		hanger->lost += loss->count;
}

/* What -g has sampled without tracing a call is a profile, which has views of its own. */
static bool is_beside_calls(const struct reader *reader, unsigned flags)
{
	return (flags & SAMPLED_BY_DEFAULT) || reader_start_time(reader);
}

static bool has_samples(const struct reader *reader)
{
	struct sampling_mode mode = sample_file_mode(reader_directory(reader));

	return mode.sampled && is_beside_calls(reader, mode.flags);
}

struct error *sample_hanger_new(const struct reader *reader, const struct trace_source *source,
				struct sample_hanger **out)
{
	if (source->samples.hidden || (!source->options.follower && !has_samples(reader)))
		return NULL;
	AUTO(sample_hanger) struct sample_hanger *hanger = g_new0(struct sample_hanger, 1);

	hanger->reader = reader;
	hanger->folding = source->filter.folding;
	hanger->tasks = table_new(NULL);
	hanger->open_calls = ARRAY_NEW(GArray *);
	hanger->stack = g_ptr_array_new();
	TRY(selector_new(&source->filter, &hanger->selector));
	TRY(time_range_parse(source->options.time_range, &hanger->range));
	TRY(sample_reader_follow(source->directory, source->filter.demangle, &hanger->samples));
	hanger->recording = sample_reader_recording(hanger->samples);
	hanger->own = own_frames_new(hanger->selector);
	hanger->hides_outside = (selector_actions(hanger->selector) & NARROWING_ACTIONS) ||
				/* A sample has no arguments to test. */
				(selector_actions(hanger->selector) & ACTION_CONDITION) ||
				source->filter.start_disabled;
	sample_hanger_update(hanger);
	*out = TAKE(hanger);
	return NULL;
}

static const struct trace_task *find_task(struct sample_hanger *hanger, int tid)
{
	for (const struct trace_task *task;
	     (task = reader_task(hanger->reader, hanger->task_count)); hanger->task_count++)
		g_hash_table_insert(hanger->tasks, KEY(task->tid), (void *)task);
	return g_hash_table_lookup(hanger->tasks, KEY(tid));
}

static inline GArray *calls_of(struct sample_hanger *hanger, const struct trace_task *task)
{
	GArray **calls = ARRAY_SLOT(GArray *, hanger->open_calls, task->index);

	return *calls ?: (*calls = ARRAY_NEW(struct hanging_call));
}

struct hanging_call *sample_hanger_innermost(struct sample_hanger *hanger,
					     const struct trace_task *task)
{
	GArray *calls = calls_of(hanger, task);

	return calls->len ? ARRAY_LAST(struct hanging_call, calls) : NULL;
}

struct hanging_call *sample_hanger_add(struct sample_hanger *hanger, const struct event *event)
{
	if (event->kind > EVENT_EXIT || function_is_off_cpu(event->function))
		return NULL;
	GArray *calls = calls_of(hanger, event->task);

	if (event->kind == EVENT_EXIT) {
		hanger->ended = *ARRAY_LAST(struct hanging_call, calls);
		hanger->ended.marks |= event->marks;
		array_drop_last(calls);
		return &hanger->ended;
	}
	struct hanging_call call = { event->function, event->time, event->indent,
				     .marks = event->marks };

	if (calls->len)
		ARRAY_LAST(struct hanging_call, calls)->has_callees = true;
	g_array_append_val(calls, call);
	return ARRAY_LAST(struct hanging_call, calls);
}

uint64_t sample_hanger_due(const struct sample_hanger *hanger, const struct event *event)
{
	bool stays_open = event->made_up && reader_is_at_end(hanger->reader) &&
			  !(selector_actions(hanger->selector) & ACTION_FINISH);

	return stays_open ? UINT64_MAX : event->time;
}

static inline const struct sampled_function *frame_at(const struct sample_hanger *hanger,
						      unsigned level)
{
	return hanger->stack->pdata[level];
}

static unsigned count_user_frames(const struct sample_hanger *hanger)
{
	unsigned count = hanger->stack->len;

	while (count && frame_at(hanger, count - 1)->is_kernel)
		count--;
	return count;
}

/* A stack does not tell whether a JavaScript function was resumed. */
static size_t sampled_length(const struct trace_function *function)
{
	bool is_resumed =
		function_is_traced_js(function) && g_str_has_suffix(function->name, JS_RESUMED);

	return function->name_length - (is_resumed ? strlen(JS_RESUMED) : 0);
}

static bool is_namesake(const struct trace_function *a, const struct trace_function *b)
{
	size_t length = sampled_length(a);

	return a == b || (length == sampled_length(b) && memcmp(a->name, b->name, length) == 0);
}

/*
 * Returns the level after the frame of an open call, or 0. A function that is open N times is the
 * Nth frame of its name, counted from the outermost call, since its callers may not be traced.
 */
static unsigned level_beneath(const struct sample_hanger *hanger, const struct hanging_call *calls,
			      unsigned index)
{
	unsigned level = 0, found = 0, times = 0;

	for (unsigned i = 0; i <= index; i++)
		times += is_namesake(calls[i].function, calls[index].function);
	while (level < hanger->stack->len &&
	       !is_namesake(&frame_at(hanger, level)->function, calls[0].function))
		level++;
	if (level == hanger->stack->len)
		level = 0;
	for (; level < hanger->stack->len && times; level++) {
		if (is_namesake(&frame_at(hanger, level)->function, calls[index].function)) {
			found = level + 1;
			times--;
		}
	}
	return found;
}

/* Returns the first level of the stack that lies beneath the last of `count` open calls. */
static unsigned find_cut(const struct sample_hanger *hanger, const struct hanging_call *calls,
			 unsigned count, bool is_broken)
{
	if (g_str_equal(calls[count - 1].function->module, KERNEL_MODULE))
		return level_beneath(hanger, calls, count - 1) ?: count_user_frames(hanger);
	for (unsigned back = 1; back <= MIN(count, TAIL_CALLS_MAX); back++) {
		unsigned level = level_beneath(hanger, calls, count - back);

		if (level)
			return level;
	}
	if (is_broken)
		return 0;
	/* No call is on the stack under its own name, so only the innermost frames are certain. */
	unsigned level = hanger->stack->len;

	while (level && frame_at(hanger, level - 1)->origin == ORIGIN_SYSTEM)
		level--;
	return level - (level && calls[count - 1].function->kind != FUNCTION_LIBCALL);
}

/* Returns the first level that -F keeps of a sample in no call, or the stack's length. */
static unsigned find_root(const struct sample_hanger *hanger)
{
	unsigned level = 0;

	if (hanger->hides_outside)
		return hanger->stack->len;
	while ((selector_actions(hanger->selector) & ACTION_FILTER) && level < hanger->stack->len &&
	       !(frame_at(hanger, level)->function.rule.actions & ACTION_FILTER))
		level++;
	return level;
}

/* Returns false if -N leaves the sample out. */
static bool load_stack(struct sample_hanger *hanger, const struct sample_stack *stack)
{
	g_ptr_array_set_size(hanger->stack, stack->depth);
	for (; stack; stack = stack->caller) {
		const struct sampled_function *frame =
			own_frames_function(hanger->own, stack->frame);

		if (frame->function.rule.actions & ACTION_NOTRACE)
			return false;
		hanger->stack->pdata[stack->depth - 1] = (void *)frame;
	}
	return true;
}

/* Leaves only the frames from `cut` on that are not folded, and that -H and -L do not hide. */
static void trim_stack(struct sample_hanger *hanger, const struct sample_stack *whole, unsigned cut)
{
	unsigned kept = 0;

	for (const struct sample_stack *part = whole; part; part = part->caller) {
		if (sample_stack_folds(whole, part, hanger->folding))
			hanger->stack->pdata[part->depth - 1] = NULL;
	}
	for (unsigned level = cut; level < hanger->stack->len; level++) {
		if (frame_at(hanger, level) &&
		    !(frame_at(hanger, level)->function.rule.actions & ACTION_HIDE))
			hanger->stack->pdata[kept++] = hanger->stack->pdata[level];
	}
	g_ptr_array_set_size(hanger->stack, kept);
}

static enum sample_finding finding_of(const struct sample_hanger *hanger, bool is_broken)
{
	unsigned count = count_user_frames(hanger);
	bool is_in_kernel = count < hanger->stack->len;

	if (!hanger->stack->len)
		return FOUND_NOTHING;
	/* A probe traps in inlined code too, which is no callee. */
	POINTERS_FOREACH (const struct sampled_function, frame, hanger->stack)
		count -= frame->is_inlined_code;
	if (is_in_kernel && !count)
		return FOUND_KERNEL;
	POINTERS_FOREACH (const struct sampled_function, frame, hanger->stack) {
		if (frame->is_opaque || is_broken)
			return FOUND_OPAQUE_CODE;
	}
	return is_in_kernel && count == 1 ? FOUND_KERNEL_IN_CALLEE : FOUND_CALLEE;
}

/* In a trace without calls the reader has no -r to apply, and it counts from the first sample. */
static bool is_selected(struct sample_hanger *hanger, const struct sample *sample)
{
	hanger->first_time = hanger->first_time ?: sample->time;
	uint64_t origin = reader_start_time(hanger->reader) ?: hanger->first_time;

	return sample->kind == SAMPLE_ON_CPU &&
	       is_beside_calls(hanger->reader, hanger->recording->flags) &&
	       reader_selects(hanger->reader, sample->tid, sample->time) &&
	       sample->time >= time_bound_resolve(hanger->range.start, origin) &&
	       sample->time <= time_bound_resolve(hanger->range.stop, origin);
}

static bool hang(struct sample_hanger *hanger, const struct sample *sample, struct hung_sample *out)
{
	const struct trace_task *task = find_task(hanger, sample->tid);

	if (!task || !is_selected(hanger, sample) || !load_stack(hanger, sample->stack))
		return false;
	GArray *open = calls_of(hanger, task);
	struct hanging_call *calls = (struct hanging_call *)open->data;
	unsigned count = open->len;

	/* While a trace grows, a sample can reach it after a later call. */
	while (count && calls[count - 1].start > sample->time)
		count--;
	trim_stack(hanger, sample->stack,
		   count ? find_cut(hanger, calls, count, sample->broken) : find_root(hanger));
	*out = (struct hung_sample){
		.task = task,
		.call = count ? &calls[count - 1] : NULL,
		.time = sample->time,
		.weight_ns = sample->weight_ns,
		.finding = finding_of(hanger, sample->broken),
		.frames = hanger->folded,
		.depth = own_frames_fold(
			hanger->own, (const struct sampled_function *const *)hanger->stack->pdata,
			hanger->stack->len, hanger->folded),
	};
	return out->call || out->depth;
}

bool sample_hanger_next(struct sample_hanger *hanger, uint64_t time, struct hung_sample *out)
{
	const GArray *samples = hanger->recording->samples;

	while (hanger->next < samples->len) {
		const struct sample *sample = &g_array_index(samples, struct sample, hanger->next);

		if (sample->time >= time)
			break;
		hanger->next++;
		if (hang(hanger, sample, out))
			return true;
	}
	return false;
}

bool sample_hanger_is_default(const struct sample_hanger *hanger)
{
	return hanger->recording->flags & SAMPLED_BY_DEFAULT;
}

uint64_t sample_hanger_lost(const struct sample_hanger *hanger)
{
	return hanger->lost;
}

struct own_frames *sample_hanger_frames(const struct sample_hanger *hanger)
{
	return hanger->own;
}
