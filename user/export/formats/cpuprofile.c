/*
 * V8's .cpuprofile, for Chrome DevTools and VS Code. It has one timeline and knows no threads. The
 * busiest thread keeps its times, and the others follow it, each beneath a frame with its name.
 */
#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/export/formats/formats.h"
#include "user/export/v8_profile.h"
#include "user/trace/parse/files.h"
#include "user/view/model/overhead.h"
#include "user/view/output/format.h"

static const struct trace_function incomplete_trace = { .name = "[incomplete trace]" };
static const struct trace_function lost_records = { .name = "[lost records]" };

/* A time for which one call was the innermost. */
struct stretch {
	uint64_t start;
	uint64_t length_ns;
	unsigned node;
};

struct thread {
	struct trace_function frame; /* it is named once the order of the threads is known */
	int tid;
	const char *name;
	uint64_t busy_ns;
	unsigned top;			  /* the node of the frame */
	const struct sample_track *track; /* NULL in a profile of calls, which has the rest */
	GArray *stretches;
	unsigned innermost;
	uint64_t edge; /* the time of its last event */
	bool has_loss; /* since then */
};

/* What the name of a traced function has to warn of. */
struct doubts {
	unsigned marks;
	uint64_t total_ns;
	uint64_t overhead_ns;
};

struct cpuprofile {
	struct export_job *job;
	struct v8_profile *profile;
	GPtrArray *threads;
	GHashTable *doubts; /* by function */
};

static void thread_free(void *pointer)
{
	struct thread *thread = pointer;

	g_free((char *)thread->frame.name);
	g_array_unref(thread->stretches);
	g_free(thread);
}

static struct thread *add_thread(struct cpuprofile *out, int tid, const char *name)
{
	struct thread *thread = g_new(struct thread, 1);
	unsigned parent = V8_ROOT;

	/* The warning is a frame, because the viewers show nothing else. */
	if (reader_damage(out->job->reader, 0))
		parent = v8_profile_child(out->profile, parent, &incomplete_trace);
	*thread =
		(struct thread){ .tid = tid, .name = name, .stretches = ARRAY_NEW(struct stretch) };
	thread->top = thread->innermost = v8_profile_child(out->profile, parent, &thread->frame);
	g_ptr_array_add(out->threads, thread);
	return thread;
}

/* Gives the time since the thread's last event to its innermost call, if it is in one. */
static void advance(struct v8_profile *profile, struct thread *thread, uint64_t time)
{
	/* The format has no finer times, and what rounds to nothing then takes no memory. */
	time -= time % NS_PER_US;
	if (thread->innermost != thread->top && time > thread->edge) {
		struct stretch stretch = { thread->edge, time - thread->edge, thread->innermost };

		if (!function_is_off_cpu(v8_profile_node(profile, stretch.node)->function))
			thread->busy_ns += stretch.length_ns;
		if (thread->has_loss)
			stretch.node = v8_profile_child(profile, stretch.node, &lost_records);
		g_array_append_val(thread->stretches, stretch);
	}
	thread->edge = MAX(thread->edge, time);
	thread->has_loss = false;
}

static void add_doubts(GHashTable *table, const struct event *exit)
{
	const struct trace_function *function = function_identity(exit->function);
	struct doubts *doubts = g_hash_table_lookup(table, function);

	if (!doubts)
		g_hash_table_insert(table, (void *)function, doubts = g_new0(struct doubts, 1));
	doubts->marks |= exit->marks;
	doubts->total_ns += exit->total_ns;
	doubts->overhead_ns += exit->overhead_ns;
}

/* For g_free(), or NULL if there are none. */
static char *describe_doubts(const struct doubts *doubts)
{
	g_autofree char *marks = doubts && doubts->marks ? marks_describe(doubts->marks) : NULL;

	if (!doubts || !is_mostly_overhead(doubts->total_ns, doubts->overhead_ns))
		return TAKE(marks);
	return g_strconcat(marks ?: "", marks ? ", " : "", OVERHEAD_WORDS, NULL);
}

static void add_event(struct cpuprofile *out, struct thread *thread, const struct event *event)
{
	struct v8_profile *profile = out->profile;

	if (event->kind == EVENT_LOST) {
		thread->has_loss = true;
	} else if (event->kind == EVENT_WAIT) {
		advance(profile, thread, event->time - event->waited_ns);
		thread->edge = MAX(thread->edge, event->time - event->time % NS_PER_US);
	} else if (event->kind == EVENT_ENTRY) {
		advance(profile, thread, event->time);
		thread->innermost = v8_profile_child(profile, thread->innermost, event->function);
	} else if (event->kind == EVENT_EXIT) {
		advance(profile, thread, event->time);
		thread->innermost = v8_profile_node(profile, thread->innermost)->parent;
		add_doubts(out->doubts, event);
	}
}

static void read_calls(struct cpuprofile *out)
{
	g_autoptr(GArray) by_task = ARRAY_NEW(struct thread *);
	struct event event;

	reader_scan_tasks(out->job->reader);
	while (export_next(out->job, &event)) {
		struct thread **thread = ARRAY_SLOT(struct thread *, by_task, event.task->index);

		if (!*thread && event.kind == EVENT_ENTRY)
			*thread = add_thread(out, event.task->tid, event.task->name);
		if (*thread)
			add_event(out, *thread, &event);
	}
}

static void read_samples(struct cpuprofile *out, const struct sample_tracks *tracks)
{
	POINTERS_FOREACH (const struct sample_track, track, tracks->tracks) {
		if (!track->samples->len)
			continue;
		struct thread *thread = add_thread(out, track->tid, track->name);

		thread->track = track;
		thread->busy_ns = track->cpu_ns;
	}
}

static int compare_busy(const void *first, const void *second)
{
	const struct thread *a = *(struct thread *const *)first;
	const struct thread *b = *(struct thread *const *)second;

	return COMPARE(b->busy_ns, a->busy_ns) ?: COMPARE(a->tid, b->tid);
}

static void lay_out(struct v8_profile *profile, struct thread *thread, bool keeps_times)
{
	thread->frame.name = g_strdup_printf("[%d] %s%s", thread->tid, thread->name,
					     keeps_times ? "" : " (gaps removed)");
	ARRAY_FOREACH (const struct stretch, stretch, thread->stretches)
		v8_profile_add(profile, stretch->node, keeps_times ? stretch->start : 0,
			       stretch->length_ns);
	if (!thread->track)
		return;
	ARRAY_FOREACH (const struct timed_sample, sample, thread->track->samples) {
		struct timed_sample placed = *sample;

		placed.time = keeps_times ? sample->time : 0;
		v8_profile_add_sample(profile, thread->top, &placed);
	}
}

/* Some tools go by the hits and not by the steps, so those are in proportion to the time. */
static void write_nodes(const struct cpuprofile *out, uint64_t hit_ns)
{
	struct v8_profile *profile = out->profile;
	struct output *output = out->job->output;

	for (unsigned number = V8_ROOT; number < profile->nodes->len; number++) {
		const struct v8_node *node = v8_profile_node(profile, number);
		g_autofree char *remark =
			describe_doubts(g_hash_table_lookup(out->doubts, node->function));

		output_text(output, number == V8_ROOT ? "" : ",\n");
		v8_profile_begin_node(profile, output, number, remark);
		output_printf(output, ",\"hitCount\":%" PRIu64 ",\"children\":[",
			      (uint64_t)((node->self_us * NS_PER_US + hit_ns / 2) / hit_ns));
		for (unsigned child = node->first_child; child;
		     child = v8_profile_node(profile, child)->next_sibling) {
			output_text(output, child == node->first_child ? "" : ",");
			output_decimal(output, child);
		}
		output_text(output, "]}");
	}
}

/* No viewer shows these, so they go to stderr too, unless the reader has printed them. */
static void write_caveats(const struct export_job *job)
{
	g_auto(GStrv) caveats = export_caveats(job);

	for (unsigned i = 0; caveats[i]; i++) {
		output_text(job->output, i ? "," : "");
		output_json_string(job->output, caveats[i]);
		trace_warn("%s", caveats[i]);
	}
}

static void write_profile(const struct cpuprofile *out, uint64_t hit_ns)
{
	struct output *output = out->job->output;
	GArray *steps = out->profile->steps;

	/* DevTools recognises the format by these first bytes. */
	output_text(output, "{\"nodes\":[\n");
	write_nodes(out, hit_ns);
	output_printf(output,
		      "\n],\n\"startTime\":%" PRIu64 ",\n\"endTime\":%" PRIu64 ",\n\"samples\":",
		      g_array_index(steps, struct v8_step, 0).time_us,
		      ARRAY_LAST(struct v8_step, steps)->time_us);
	v8_profile_write_samples(out->profile, output, 0, steps->len);
	output_text(output, ",\n\"timeDeltas\":");
	v8_profile_write_deltas(out->profile, output, 0, steps->len);
	output_text(output, ",\n\"notes\":[");
	write_caveats(out->job);
	output_text(output, "]}\n");
}

void export_cpuprofile(struct export_job *job)
{
	AUTO(sample_tracks) struct sample_tracks *tracks = sample_tracks_new(job, SAMPLES_WEIGHTED);
	AUTO(v8_profile) struct v8_profile *profile = v8_profile_new();
	g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(thread_free);
	g_autoptr(GHashTable) doubts = table_new(g_free);
	struct cpuprofile out = { job, profile, threads, doubts };

	if (job->profile)
		read_samples(&out, tracks);
	else
		read_calls(&out);
	g_ptr_array_sort(threads, compare_busy);
	for (unsigned i = 0; i < threads->len; i++)
		lay_out(profile, threads->pdata[i], i == 0);
	v8_profile_finish(profile);
	write_profile(&out, job->profile ? tracks->period_ns : NS_PER_US);
	if (threads->len > 1)
		notice("a .cpuprofile has one timeline, so the other threads come after %s; --tid picks one",
		       ((const struct thread *)threads->pdata[0])->frame.name);
	/* A profile is expected to be of samples, so even the default ones are worth a word. */
	if (!job->profile && sample_file_mode(job->directory).sampled &&
	    !samples_were_asked_for(job->directory))
		notice("this is a profile of the traced calls; --samples makes one of the samples");
}
