#include "user/record/collect/sampling.h"

#include <inttypes.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/proc/proc.h"
#include "user/sampling/sampled_code.h"
#include "user/sampling/sampled_thread.h"

/* Threads that can be capturing the stack of a call at one moment. */
#define CALLS_AT_ONCE 256
#define MAX_THREAD_LISTINGS 4
#define MAX_RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"

struct sampling {
	struct sampling_setup setup;
	const struct sampling_options *options;
	struct tracer_bpf *bpf;
	struct clocks *clocks;
	struct frame_namers *runtimes;
	struct sampled_code *code;
	struct sample_collector collector;
	GHashTable *threads;	   /* by tid */
	GHashTable *thread_counts; /* by pid */
	uint64_t lost;
};

void sampling_configure(const struct sampling_setup *setup, struct tracer_bpf *bpf)
{
	const struct sampling_options *options = setup->options;

	/* The first and the last page are partial. */
	bpf->rodata->sample_pages = options->stack_bytes / STACK_PAGE_BYTES + 2;
	if (setup->captures_calls)
		bpf_map__set_max_entries(bpf->maps.call_scratch, CALLS_AT_ONCE);
	bpf_program__set_autoload(bpf->progs.on_probe_with_stack, setup->captures_calls);
	bpf_program__set_autoload(bpf->progs.on_clock, sampling_is_on(options));
	bpf_program__set_autoload(bpf->progs.on_blocking, options->off_cpu);
}

/* Above its limit the kernel would drop samples without a word. */
static struct error *check_frequency(unsigned frequency)
{
	g_autofree char *text = NULL;
	uint64_t limit = g_file_get_contents(MAX_RATE_FILE, &text, NULL, NULL)
				 ? g_ascii_strtoull(text, NULL, 10)
				 : UINT64_MAX;

	if (frequency <= limit)
		return NULL;
	return error_hint(
		error_new("the kernel allows at most %" PRIu64 " samples a second", limit),
		"lower --freq, or raise " MAX_RATE_FILE);
}

static void free_thread(void *thread)
{
	sampled_thread_free(thread);
}

struct error *sampling_new(const struct sampling_setup *setup, struct tracer_bpf *bpf,
			   struct sampling **out)
{
	const struct sampling_options *options = setup->options;
	struct clocks *clocks;

	if (!sampling_is_on(options) && !setup->captures_calls)
		return NULL;
	if (options->off_cpu && !bpf->rodata->has_btf)
		return error_hint(error_new("--off-cpu needs a kernel with BTF"),
				  "leave it out, or boot one with CONFIG_DEBUG_INFO_BTF");
	if (sampling_is_on(options))
		TRY(check_frequency(sampling_frequency(options)));
	TRY(clocks_new(sampling_is_on(options) ? bpf_program__fd(bpf->progs.on_clock) : -1,
		       &clocks));
	*out = g_new(struct sampling, 1);
	**out = (struct sampling){
		.setup = *setup,
		.options = options,
		.bpf = bpf,
		.clocks = clocks,
		.collector = { .stack_ends_fd = bpf_map__fd(bpf->maps.stack_ends),
			       .stack_bytes = options->stack_bytes,
			       .period_ns = NS_PER_SEC / sampling_frequency(options) },
		.threads = table_new(free_thread),
		.thread_counts = table_new(NULL),
	};
	return NULL;
}

void sampling_free(struct sampling *sampling)
{
	if (!sampling)
		return;
	clocks_free(sampling->clocks);
	g_hash_table_unref(sampling->threads);
	g_hash_table_unref(sampling->thread_counts);
	stack_namer_free(sampling->collector.namer);
	frame_namers_free(sampling->runtimes);
	sampled_code_free(sampling->code);
	sample_writer_free(sampling->collector.samples);
	g_free(sampling);
}

/*
 * A thread that starts meanwhile may or may not have inherited a clock, so it gets one anyway. Each
 * listing's clocks are a nanosecond slower, which lets the collector keep to one.
 */
static struct error *follow_threads(struct sampling *sampling, int pid, GHashTable *seen)
{
	for (unsigned listing = 0; listing < MAX_THREAD_LISTINGS; listing++) {
		g_autoptr(GArray) tids = live_threads_of(pid);
		unsigned seen_before = g_hash_table_size(seen);

		ARRAY_FOREACH (const int, tid, tids) {
			if (g_hash_table_add(seen, KEY(*tid)))
				TRY(clocks_follow(sampling->clocks, *tid,
						  sampling->collector.period_ns + listing, false));
		}
		if (g_hash_table_size(seen) == seen_before)
			break;
	}
	return NULL;
}

struct error *sampling_start(struct sampling *sampling, struct writer *writer)
{
	if (!sampling)
		return NULL;
	const struct sampling_setup *setup = &sampling->setup;
	struct sample_collector *collector = &sampling->collector;
	g_autoptr(GHashTable) seen = table_new(NULL);

	collector->samples = sample_writer_new(writer);
	if (sampling_is_on(sampling->options))
		sample_writer_begin(collector->samples,
				    &(struct sample_settings){
					    .cpu = arch_of_this_program()->name,
					    .event = "cpu-clock",
					    .frequency = sampling_frequency(sampling->options),
					    .off_cpu = sampling->options->off_cpu });
	TRY(frame_namers_new(sampling->bpf->obj, collector->samples, &sampling->runtimes));
	collector->namer = stack_namer_new(collector->samples, sampling->runtimes);
	sampling->code = sampled_code_new(setup->cache, sampling->runtimes);
	if (setup->command_pid)
		return clocks_follow(sampling->clocks, setup->command_pid, collector->period_ns,
				     true);
	ARRAY_FOREACH (const int, pid, setup->pids)
		TRY(follow_threads(sampling, *pid, seen));
	return NULL;
}

static struct sampled_thread *find_thread(const struct sampling *sampling, int tid)
{
	return g_hash_table_lookup(sampling->threads, KEY(tid));
}

static void note_unreadable(const struct sampling *sampling, struct error *err)
{
	if (err)
		outcome_note(sampling->setup.outcome, "samples have no names: %s", error_text(err));
	error_free(err);
}

static void apply_changes(struct sampling *sampling, uint64_t time)
{
	for (const struct mapping_change *change;
	     (change = clocks_next_change(sampling->clocks, time));) {
		struct sampled_thread *thread = find_thread(sampling, change->pid);

		if (change->kind == MAPPING_CHANGES_LOST)
			outcome_note(
				sampling->setup.outcome,
				"some mappings of code were lost, so samples may lack names or have stale ones");
		note_unreadable(sampling, sampled_code_change(sampling->code, change));
		if (thread && change->kind == MAPPINGS_REPLACED)
			sampled_thread_begin_exec(thread);
	}
}

static GArray *mappings_of(const struct sampling *sampling, const struct sampled_thread *thread)
{
	return sampled_code_mappings(sampling->code, sampled_thread_pid(thread));
}

/* Returns how many the process then has. */
static unsigned count_threads(struct sampling *sampling, int pid, int change)
{
	unsigned count = (uintptr_t)g_hash_table_lookup(sampling->thread_counts, KEY(pid)) + change;

	if (count)
		g_hash_table_insert(sampling->thread_counts, KEY(pid), KEY(count));
	else
		g_hash_table_remove(sampling->thread_counts, KEY(pid));
	return count;
}

static void remove_thread(struct sampling *sampling, int tid)
{
	const struct sampled_thread *thread = find_thread(sampling, tid);

	if (!thread)
		return;
	if (!count_threads(sampling, sampled_thread_pid(thread), -1))
		sampled_code_end(sampling->code, sampled_thread_pid(thread));
	g_hash_table_remove(sampling->threads, KEY(tid));
}

/* For an adopted thread, a new one, and one that has made an exec. */
static void add_thread(struct sampling *sampling, const struct ring_task *record)
{
	const struct sampled_thread *parent = find_thread(sampling, record->former_tid);
	int parent_pid = parent ? sampled_thread_pid(parent) : 0;
	bool is_new_process = count_threads(sampling, record->pid, 1) == 1;

	if (record->head.kind == RING_EXEC)
		remove_thread(sampling, record->former_tid);
	/* The exit of an earlier thread with this id may have been lost. */
	remove_thread(sampling, record->head.tid);
	g_hash_table_insert(sampling->threads, KEY(record->head.tid),
			    sampled_thread_new(&sampling->collector, record));
	if (!is_new_process)
		return;
	if (parent_pid || (record->head.kind == RING_ADOPT && sampling->setup.command_pid))
		sampled_code_fork(sampling->code, record->pid, parent_pid, record->head.time);
	else
		note_unreadable(sampling, sampled_code_attach(sampling->code, record->pid));
}

static bool concerns_stacks(unsigned kind)
{
	switch (kind) {
	case RING_SAMPLE_PAGE:
	case RING_SAMPLE:
	case RING_SAMPLE_RESUME:
	case RING_STACK_PAGE:
	case RING_STACK_DUMP:
	case RING_RENAME:
		return true;
	default:
		return false;
	}
}

void sampling_observe(struct sampling *sampling, const struct ring_head *record, uint64_t armed_at)
{
	if (!sampling || !sampling->code)
		return;
	if (record->kind == RING_ADOPT || record->kind == RING_FORK || record->kind == RING_EXEC) {
		apply_changes(sampling, record->time);
		add_thread(sampling, (const void *)record);
	} else if (record->kind == RING_EXIT) {
		remove_thread(sampling, record->tid);
	} else if (concerns_stacks(record->kind)) {
		struct sampled_thread *thread = find_thread(sampling, record->tid);

		apply_changes(sampling, record->time);
		if (sampling->options->off_cpu)
			sampling->collector.blocking_since = armed_at;
		if (thread)
			sampled_thread_handle(thread, mappings_of(sampling, thread), record);
	}
}

void sampling_catch_up(struct sampling *sampling, uint64_t time)
{
	if (!sampling || !sampling->code)
		return;
	uint64_t lost = sampling->bpf->bss->lost_samples;

	apply_changes(sampling, time);
	frame_namers_poll(sampling->runtimes);
	if (lost > sampling->lost)
		sample_writer_lost(sampling->collector.samples, time, lost - sampling->lost);
	sampling->lost = lost;
}

static void end_blocked_time(struct sampling *sampling, uint64_t time)
{
	sampling_catch_up(sampling, time);
	VALUES_FOREACH (struct sampled_thread, thread, sampling->threads)
		sampled_thread_pause(thread, time);
}

void sampling_pause(struct sampling *sampling, bool paused, uint64_t time)
{
	if (!sampling || !sampling->code)
		return;
	clocks_pause(sampling->clocks, paused);
	if (paused)
		end_blocked_time(sampling, time);
}

void sampling_finish(struct sampling *sampling, uint64_t time)
{
	if (!sampling || !sampling->code)
		return;
	const struct sample_counts *counts = &sampling->collector.counts;
	struct outcome *outcome = sampling->setup.outcome;

	end_blocked_time(sampling, time);
	/* It writes the last code events. */
	frame_namers_free(TAKE(sampling->runtimes));
	sampled_code_free(TAKE(sampling->code));
	outcome->samples = counts->samples;
	if (sampling->lost)
		outcome_note(
			outcome,
			"%" PRIu64
			" samples were lost because the buffer was full; raise -b or lower --freq",
			sampling->lost);
	if (counts->calls_without_stack)
		outcome_note(outcome,
			     "the stacks of %" PRIu64 " calls were lost; raise -b or trace less",
			     counts->calls_without_stack);
	if (counts->too_deep)
		outcome_note(outcome,
			     "%" PRIu64 " stacks are broken because they are deeper than %" PRIu64
			     "K; raise --stack-size",
			     counts->too_deep, sampling->options->stack_bytes >> 10);
	if (sampling_is_on(sampling->options) && !counts->samples && !sampling->lost)
		outcome_inform(outcome, "no thread ran long enough to be sampled%s",
			       sampling->options->off_cpu ? ""
							  : "; --off-cpu shows where they wait");
}

GArray *sampling_call_stack(struct sampling *sampling, int tid, uint64_t hit_time,
			    bool inside_callee)
{
	struct sampled_thread *thread = find_thread(sampling, tid);

	return thread ? sampled_thread_call_stack(thread, mappings_of(sampling, thread), hit_time,
						  inside_callee)
		      : NULL;
}

bool sampling_function(struct sampling *sampling, int pid, uint64_t id, uint64_t time,
		       struct stack_frame *function)
{
	uint32_t frame = frame_namers_name_function(sampling->runtimes, pid, id);

	if (frame)
		*function = sample_writer_describe(sampling->collector.samples, frame, pid, time);
	return frame;
}
