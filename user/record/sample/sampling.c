#include "user/record/sample/sampling.h"

#include <inttypes.h>

#include "user/base/clock.h"
#include "user/record/sample/sampled_tasks.h"

/* Threads that can be capturing the stack of a call at one moment. */
#define CALLS_AT_ONCE 256
#define MAX_RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"

static bool has_clock(const struct sampling_setup *setup)
{
	return sampling_is_on(setup->options) || setup->by_default;
}

static unsigned frequency_of(const struct sampling_setup *setup)
{
	return setup->by_default ? SLOW_FREQUENCY : sampling_frequency(setup->options);
}

/* Most launched commands never need the default sampler, whose programs are slow to verify. */
static bool loads_late(const struct sampling_setup *setup, const struct tracer_bpf *bpf)
{
	return setup->by_default && setup->command_pid && !follows_all(setup) &&
	       bpf->rodata->tick_period_ns;
}

/* These take stacks, so each holds the runtimes' walkers. */
static void choose_programs(struct tracer_bpf *bpf, bool uses_tick)
{
	struct bpf_program *programs[] = { uses_tick ? bpf->progs.on_tick : bpf->progs.on_clock,
					   bpf->progs.on_blocking };

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		bpf_program__set_autoload(programs[i], true);
		bpf_program__set_autoattach(programs[i], false);
	}
}

static void choose_late_programs(struct tracer_bpf *bpf)
{
	choose_programs(bpf, true);
}

void sampling_configure(const struct sampling_setup *setup, struct tracer_bpf *bpf)
{
	const struct sampling_options *options = setup->options;

	/* The first and the last page are partial. */
	bpf->rodata->sample_pages = options->stack_bytes / STACK_PAGE_BYTES + 2;
	bpf->rodata->samples_off_cpu = options->off_cpu;
	bpf->rodata->samples_only_turns = options->only_turns;
	if (setup->captures_calls)
		bpf_map__set_max_entries(bpf->maps.call_scratch, CALLS_AT_ONCE);
	bpf_program__set_autoload(bpf->progs.on_probe_with_stack, setup->captures_calls);
	if (bpf->rodata->has_btf && (setup->by_default || options->only_turns) &&
	    clocks_tick_suffices(NS_PER_SEC / frequency_of(setup)))
		bpf->rodata->tick_period_ns = NS_PER_SEC / frequency_of(setup);
	if (has_clock(setup) && !loads_late(setup, bpf))
		choose_programs(bpf, bpf->rodata->tick_period_ns);
	if (has_clock(setup))
		turns_configure(bpf);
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

static void watch_sample(struct sampling *sampling, const struct new_sample *sample,
			 uint64_t turn_start)
{
	const struct sample_watcher *watcher = sampling->setup.watcher;

	g_array_set_size(sampling->frame_names, sample->frame_count);
	for (size_t i = 0; i < sample->frame_count; i++)
		g_array_index(sampling->frame_names, struct sample_frame_name, i) =
			sample_writer_name(sampling->collector.samples, sample->frames[i],
					   sample->pid, sample->time);
	struct watched_sample watched = {
		.tid = sample->tid,
		.turn_start = turn_start,
		.weight_ns = sample->weight_ns,
		.is_sleep = sample->kind != SAMPLE_ON_CPU,
		.is_in_call = sampling->collector.calling_tid,
		.frames = (const struct sample_frame_name *)sampling->frame_names->data,
		.frame_count = sample->frame_count,
	};

	turns_place_sample(sampling->turns, &watched);
	if (watcher)
		watcher->sample(watcher->context, &watched);
}

static void take_sample(void *context, const struct new_sample *sample, uint64_t turn_start)
{
	struct sampling *sampling = context;

	/* The writer remembers each stack, which a watch that runs for days cannot afford. */
	if (sampling->setup.has_trace)
		sample_writer_add(sampling->collector.samples, sample);
	if (sample->kind != SAMPLE_RUNNABLE)
		watch_sample(sampling, sample, turn_start);
}

struct error *sampling_new(const struct sampling_setup *setup, struct tracer *tracer,
			   struct sampling **out)
{
	const struct sampling_options *options = setup->options;
	struct tracer_bpf *bpf = tracer_skeleton(tracer);

	if (!has_clock(setup) && !setup->captures_calls)
		return NULL;
	if (options->off_cpu && !bpf->rodata->has_btf)
		return error_hint(error_new("--off-cpu needs a kernel with BTF"),
				  "leave it out, or boot one with CONFIG_DEBUG_INFO_BTF");
	if (options->only_turns && !bpf->rodata->has_btf)
		return error_hint(error_new("watching event loops needs a 64-bit kernel with BTF"),
				  "sample with bputrace record -g instead");
	if (sampling_is_on(options))
		TRY(check_frequency(sampling_frequency(options)));
	struct sampling *sampling = *out = g_new(struct sampling, 1);

	*sampling = (struct sampling){
		.setup = *setup,
		.options = options,
		.tracer = tracer,
		.bpf = bpf,
		.collector = { .stack_ends_fd = bpf_map__fd(bpf->maps.stack_ends),
			       .stack_bytes = options->stack_bytes,
			       .period_ns = NS_PER_SEC / frequency_of(setup),
			       .takes_all_sleeps = options->off_cpu,
			       .take = take_sample,
			       .context = sampling },
		.threads = table_new(free_thread),
		.thread_counts = table_new(NULL),
		.unclocked = table_new(g_free),
		.frame_names = ARRAY_NEW(struct sample_frame_name),
	};
	return follows_all(setup)
		       ? clocks_new(bpf_program__fd(bpf->progs.on_clock), &sampling->clocks)
		       : NULL;
}

void sampling_free(struct sampling *sampling)
{
	if (!sampling)
		return;
	clocks_free(sampling->clocks);
	late_programs_free(sampling->late);
	turns_free(sampling->turns);
	g_hash_table_unref(sampling->threads);
	g_hash_table_unref(sampling->thread_counts);
	g_hash_table_unref(sampling->unclocked);
	g_array_unref(sampling->frame_names);
	stack_namer_free(sampling->collector.namer);
	inlined_frames_free(sampling->inlined);
	frame_namers_free(sampling->runtimes);
	sampled_code_free(sampling->code);
	sample_writer_free(sampling->collector.samples);
	g_free(sampling);
}

static void cut_sleep(void *sampling, int tid, uint64_t time)
{
	struct sampled_thread *thread = find_thread(sampling, tid);

	if (thread)
		sampled_thread_cut_sleep(thread, time);
}

static struct error *begin_samples(struct sampling *sampling)
{
	struct sample_settings settings = {
		.cpu = arch_of_this_program()->name,
		.event = "cpu-clock",
		.frequency = frequency_of(&sampling->setup),
		.off_cpu = sampling->options->off_cpu,
		.flags = (sampling->setup.by_default ? SAMPLED_BY_DEFAULT : 0) |
			 (sampling->options->off_cpu ? SAMPLES_RUNNABLE : 0) |
			 (sampling->options->only_turns ? SAMPLED_IN_TURNS : 0),
	};

	sampling->has_begun = true;
	if (!sampling->clocks)
		TRY(clocks_new(bpf_program__fd(sampling->bpf->progs.on_clock), &sampling->clocks));
	if (loads_late(&sampling->setup, sampling->bpf))
		TRY(late_programs_new(sampling->tracer, choose_late_programs, &sampling->late));
	else if (uses_tick(sampling))
		TRY(tracer_attach(sampling->tracer, sampling->bpf->progs.on_tick));
	sample_writer_begin(sampling->collector.samples, &settings);
	return turns_start(sampling->turns);
}

/* Nobody asked for these samples, so the recording goes on without them. */
static void give_up_default(struct sampling *sampling, struct error *err)
{
	if (!err)
		return;
	outcome_inform(sampling->setup.outcome,
		       "some threads have no samples beneath their calls: %s", error_text(err));
	error_free(err);
	sampling->setup.by_default = false;
}

static struct error *attach_once_loaded(struct sampling *sampling)
{
	const struct tracer_bpf *late = NULL;

	TRY(late_programs_poll(sampling->late, &late));
	if (!late)
		return NULL;
	TRY(tracer_attach(sampling->tracer, late->progs.on_tick));
	TRY(tracer_attach(sampling->tracer, late->progs.on_blocking));
	sampling->bpf->bss->samples_sleeps = true;
	/* The links keep their programs. */
	late_programs_free(TAKE(sampling->late));
	return NULL;
}

void sampling_start_default(struct sampling *sampling)
{
	if (sampling && sampling->code && !sampling->has_begun && sampling->setup.by_default)
		give_up_default(sampling, begin_samples(sampling));
}

static void start_inlined(struct sampling *sampling)
{
	bool is_urgent = sampling->setup.shows_stacks || sampling->options->only_turns;

	sampling->inlined = inlined_frames_new(sampling->collector.samples, is_urgent);
	stack_namer_add_inlined(sampling->collector.namer, sampling->inlined);
	POINTERS_FOREACH (struct module, module, sampling->setup.modules) {
		if (is_urgent && module->is_program)
			inlined_frames_prepare(sampling->inlined, module);
	}
}

struct error *sampling_start(struct sampling *sampling, struct writer *writer)
{
	if (!sampling)
		return NULL;
	const struct sampling_setup *setup = &sampling->setup;
	struct sample_collector *collector = &sampling->collector;

	collector->samples = sample_writer_new(writer);
	TRY(frame_namers_new(sampling->bpf->obj, collector->samples, &sampling->runtimes));
	collector->namer = stack_namer_new(collector->samples, sampling->runtimes);
	if (!setup->omits_inlined)
		start_inlined(sampling);
	sampling->code = sampled_code_new(setup->cache, sampling->runtimes);
	sampling->turns = turns_new(&(struct turns_setup){ sampling->tracer, collector->samples,
							   setup->outcome, setup->watcher,
							   cut_sleep, sampling });
	if (sampling_is_on(sampling->options))
		TRY(begin_samples(sampling));
	if (setup->pids)
		sampling_start_default(sampling);
	return sampled_tasks_follow(sampling);
}

void sampling_arm(struct sampling *sampling, uint64_t time)
{
	if (!sampling)
		return;
	sampling->armed_at = time;
	if (sampling->options->off_cpu || sampling->options->only_turns)
		sampling->collector.blocking_since = time;
	sampling_catch_up(sampling, time);
}

static bool concerns_stacks(unsigned kind)
{
	switch (kind) {
	case RING_SAMPLE_PAGE:
	case RING_SAMPLE:
	case RING_SAMPLE_RESUME:
	case RING_SAMPLE_WOKEN:
	case RING_STACK_PAGE:
	case RING_STACK_DUMP:
	case RING_RENAME:
		return true;
	default:
		return false;
	}
}

void sampling_observe(struct sampling *sampling, const struct ring_head *record, int calling_tid)
{
	if (!sampling || !sampling->code)
		return;
	turns_observe(sampling->turns, record);
	if (record->kind == RING_ADOPT || record->kind == RING_FORK || record->kind == RING_EXEC) {
		sampled_tasks_begin(sampling, (const void *)record);
	} else if (record->kind == RING_EXIT) {
		sampled_tasks_end(sampling, record->tid);
	} else if (concerns_stacks(record->kind)) {
		struct sampled_thread *thread = find_thread(sampling, record->tid);
		struct ring_task *unclocked =
			g_hash_table_lookup(sampling->unclocked, KEY(record->tid));

		sampled_tasks_apply_changes(sampling, record->time);
		sampling->collector.calling_tid = calling_tid;
		if (thread)
			sampled_thread_handle(thread, mappings_of(sampling, thread), record);
		if (unclocked && record->kind == RING_RENAME)
			memcpy(unclocked->name, ((const struct ring_task *)record)->name,
			       sizeof(unclocked->name));
	}
}

void sampling_add_wait(struct sampling *sampling, int tid, uint64_t ns)
{
	if (sampling)
		turns_add_wait(sampling->turns, tid, ns);
}

void sampling_catch_up(struct sampling *sampling, uint64_t time)
{
	if (!sampling || !sampling->code)
		return;
	uint64_t lost = sampling->bpf->bss->lost_samples;

	if (sampling->late && sampling->setup.by_default)
		give_up_default(sampling, attach_once_loaded(sampling));
	sampled_tasks_apply_changes(sampling, time);
	if (sampling->has_begun && sampling->armed_at && sampling->setup.by_default)
		give_up_default(sampling, sampled_tasks_give_clocks(sampling, time));
	frame_namers_poll(sampling->runtimes);
	if (sampling->inlined)
		inlined_frames_poll(sampling->inlined);
	turns_catch_up(sampling->turns, time, sampling->setup.pids ? sampling->armed_at : 0);
	if (lost > sampling->lost)
		sample_writer_lost(sampling->collector.samples, time, lost - sampling->lost);
	sampling->lost = lost;
}

static void end_blocked_time(struct sampling *sampling, uint64_t time)
{
	sampling_catch_up(sampling, time);
	turns_interrupt(sampling->turns, time);
	VALUES_FOREACH (struct sampled_thread, thread, sampling->threads)
		sampled_thread_pause(thread, time);
}

void sampling_pause(struct sampling *sampling, bool paused, uint64_t time)
{
	if (!sampling || !sampling->clocks)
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
	turns_free(TAKE(sampling->turns));
	if (sampling_is_on(sampling->options))
		outcome->samples = counts->samples;
	if (sampling->lost && sampling_is_on(sampling->options))
		outcome_note(
			outcome,
			"%" PRIu64
			" samples were lost because the buffer was full; raise -b or lower --freq",
			sampling->lost);
	if (counts->calls_without_stack)
		outcome_note(outcome,
			     "the stacks of %" PRIu64 " calls were lost; raise -b or trace less",
			     counts->calls_without_stack);
	if (counts->too_deep && follows_all(&sampling->setup))
		outcome_note(outcome,
			     "%" PRIu64 " stacks are broken because they are deeper than %" PRIu64
			     "K; raise --stack-size",
			     counts->too_deep, sampling->options->stack_bytes >> 10);
	if (sampling_is_on(sampling->options) && !sampling->options->only_turns &&
	    !counts->samples && !sampling->lost)
		outcome_inform(outcome, "no thread ran long enough to be sampled%s",
			       sampling->options->off_cpu ? ""
							  : "; --off-cpu shows where they wait");
}

void sampling_finish_inlined(struct sampling *sampling)
{
	if (!sampling || !sampling->inlined)
		return;
	g_autoptr(GPtrArray) reasons = inlined_frames_finish(sampling->inlined);

	POINTERS_FOREACH (const char, reason, reasons)
		outcome_inform(sampling->setup.outcome,
			       "some inlined functions count as their callers: %s", reason);
}

uint64_t sampling_default_count(const struct sampling *sampling)
{
	return sampling && !sampling_is_on(sampling->options) ? sampling->collector.counts.samples
							      : 0;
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
