#include "user/sampling/sampled_thread.h"

#include <bpf/bpf.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/code/mappings.h"
#include "user/sampling/sampling_options.h"

/* Room above the last stack pointer for the outermost frame's own contents. */
#define END_MARGIN_BYTES 256
/* How much further to copy after a stack turned out to go on. */
#define END_GUESS_BYTES (64 << 10)

struct stack_pages {
	uint64_t time; /* of the record that they belong to */
	uint64_t address;
	GByteArray *bytes;
};

struct sampled_thread {
	struct sample_collector *collector;
	int pid;
	int tid;
	char name[16];
	struct stack_pages pages;
	struct stack_pages call_pages;
	struct ring_sample *call;	  /* unwound only if the call turns out to be shown */
	struct ring_kernel_stack *kernel; /* the latest, or NULL */
	uint64_t stack_end;
	uint64_t clock_period_ns;
	struct new_sample blocked; /* owns its frames, which are NULL while the thread runs */
	uint64_t blocked_turn;	   /* the start of the turn that it sleeps in */
	bool has_run;
	bool is_in_exec;
};

struct sampled_thread *sampled_thread_new(struct sample_collector *collector,
					  const struct ring_task *record)
{
	struct sampled_thread *thread = g_new0(struct sampled_thread, 1);

	thread->collector = collector;
	thread->pid = record->pid;
	thread->tid = record->head.tid;
	thread->has_run = record->head.kind != RING_ADOPT;
	g_strlcpy(thread->name, record->name, sizeof(thread->name));
	thread->pages.bytes = g_byte_array_new();
	thread->call_pages.bytes = g_byte_array_new();
	return thread;
}

static void forget_block(struct sampled_thread *thread)
{
	g_free((void *)TAKE(thread->blocked.frames));
}

void sampled_thread_free(struct sampled_thread *thread)
{
	if (thread->stack_end)
		bpf_map_delete_elem(thread->collector->stack_ends_fd, &thread->tid);
	g_byte_array_unref(thread->pages.bytes);
	g_byte_array_unref(thread->call_pages.bytes);
	g_free(thread->call);
	g_free(thread->kernel);
	forget_block(thread);
	g_free(thread);
}

int sampled_thread_pid(const struct sampled_thread *thread)
{
	return thread->pid;
}

void sampled_thread_begin_exec(struct sampled_thread *thread)
{
	thread->is_in_exec = true;
}

/* A page that was left out reads as zeros, which are no return address. */
static void add_page(struct stack_pages *pages, uint64_t time, uint64_t address,
		     const uint8_t *bytes, size_t size)
{
	/* Stack dumps all have the time 0, and the next one may be of another stack altogether. */
	if (!pages->bytes->len || time != pages->time ||
	    address - (pages->address + pages->bytes->len) > MAX_STACK_BYTES) {
		pages->time = time;
		pages->address = address;
		g_byte_array_set_size(pages->bytes, 0);
	}
	size_t filled = pages->bytes->len, offset = address - pages->address;

	g_byte_array_set_size(pages->bytes, offset + size);
	memset(pages->bytes->data + filled, 0, offset - filled);
	memcpy(pages->bytes->data + offset, bytes, size);
}

/* Once BPF knows where the stack ends, it copies all of it and no more. */
static void learn_stack_end(struct sampled_thread *thread, const struct named_stack *walked,
			    uint64_t stack_pointer)
{
	uint64_t depth = walked->stack_end - stack_pointer;
	uint64_t end = walked->stack_end + (walked->is_whole ? END_MARGIN_BYTES : END_GUESS_BYTES);

	if (!walked->stack_end || depth >= thread->collector->stack_bytes ||
	    end == thread->stack_end)
		return;
	thread->stack_end = end;
	bpf_map_update_elem(thread->collector->stack_ends_fd, &thread->tid, &end, BPF_ANY);
}

static const struct ring_kernel_stack *kernel_stack_of(const struct sampled_thread *thread,
						       const struct ring_sample *sample)
{
	return thread->kernel && thread->kernel->head.time == sample->head.time ? thread->kernel
										: NULL;
}

static struct named_stack walk(struct sampled_thread *thread, GArray *mappings,
			       const struct ring_sample *sample, struct stack_pages *pages)
{
	struct sample_collector *collector = thread->collector;

	if (pages->time != sample->head.time)
		g_byte_array_set_size(pages->bytes, 0);
	struct named_stack walked = stack_name(
		collector->namer,
		&(struct captured_stack){ thread->pid, mappings, sample, pages->address,
					  pages->bytes, kernel_stack_of(thread, sample),
					  .still_sleeps = !sample->head.time, .tid = thread->tid });
	uint64_t past_copy = walked.stack_end - (pages->address + pages->bytes->len);

	collector->counts.too_deep += !walked.is_whole && past_copy < END_GUESS_BYTES &&
				      pages->bytes->len >= collector->stack_bytes;
	if (!sample->runtime.end)
		learn_stack_end(thread, &walked,
				sample->registers[arch_of_this_program()->stack_register]);
	return walked;
}

static struct new_sample describe(struct sampled_thread *thread, GArray *mappings,
				  const struct ring_sample *sample, enum sample_kind kind)
{
	struct named_stack walked =
		thread->is_in_exec
			? stack_of_kernel(thread->collector->namer, kernel_stack_of(thread, sample))
			: walk(thread, mappings, sample, &thread->pages);

	return (struct new_sample){
		.kind = kind,
		.time = sample->head.time,
		.weight_ns = thread->collector->period_ns,
		.pid = thread->pid,
		.tid = thread->tid,
		.thread_name = thread->name,
		.frames = walked.frames,
		.frame_count = walked.count,
		.broken = !walked.is_whole || walked.count > SAMPLE_DEPTH_MAX,
	};
}

static void on_clock(struct sampled_thread *thread, GArray *mappings,
		     const struct ring_sample *record)
{
	/*
	 * A thread that started during the attach may have two clocks, told apart by their periods.
	 */
	if (!thread->clock_period_ns)
		thread->clock_period_ns = record->period_ns;
	if (record->period_ns != thread->clock_period_ns)
		return;
	struct new_sample sample = describe(thread, mappings, record, SAMPLE_ON_CPU);

	/* A view looks for the sample's call in that task, which may be a goroutine. */
	sample.tid = thread->collector->calling_tid ?: sample.tid;
	thread->collector->counts.samples++;
	thread->collector->take(thread->collector->context, &sample, record->turn_start);
}

static void begin_block(struct sampled_thread *thread, GArray *mappings,
			const struct ring_sample *record)
{
	struct new_sample *sample = &thread->blocked;

	*sample = describe(thread, mappings, record,
			   !thread->collector->takes_all_sleeps	    ? SAMPLE_TURN_SLEEP
			   : record->head.flags == CAUSE_PREEMPTION ? SAMPLE_RUNNABLE
								    : SAMPLE_OFF_CPU);
	thread->blocked_turn = record->turn_start;
	sample->frames = g_memdup2(sample->frames, sample->frame_count * sizeof(*sample->frames));
}

static void keep_call(struct sampled_thread *thread, const struct ring_sample *record)
{
	if (!thread->call)
		thread->call = g_new(struct ring_sample, 1);
	memcpy(thread->call, record,
	       offsetof(struct ring_sample, runtime) + RUNTIME_STACK_SIZE(record->runtime.count));
}

static void on_sample(struct sampled_thread *thread, GArray *mappings,
		      const struct ring_sample *record)
{
	bool leaves_cpu =
		record->head.flags == CAUSE_BLOCKING || record->head.flags == CAUSE_PREEMPTION;

	/* A launched command waits for its exec in our own code. */
	if (!mappings->len && leaves_cpu)
		return;
	thread->has_run = true;
	forget_block(thread);
	const struct mapping *mapping =
		mappings_find(mappings, record->registers[arch_of_this_program()->pc_register]);

	/* That time is not the program's. */
	if (mapping && mapping->is_stubs)
		return;
	if (record->head.flags == CAUSE_CLOCK)
		on_clock(thread, mappings, record);
	else if (leaves_cpu)
		begin_block(thread, mappings, record);
	else
		keep_call(thread, record);
}

/* The stack dump of an attach shows where a thread has been asleep since before the recording. */
static void on_stack_dump(struct sampled_thread *thread, GArray *mappings,
			  const struct ring_stack_dump *dump)
{
	if (!thread->collector->blocking_since || thread->has_run || thread->blocked.frames ||
	    !(dump->head.flags & RING_OFF_CPU))
		return;
	bool is_preempted = dump->head.flags & RING_PREEMPTED;

	/* Only a main thread is ever taken to be in a turn that began before the recording. */
	if (!thread->collector->takes_all_sleeps && (is_preempted || thread->tid != thread->pid))
		return;
	g_autofree struct ring_sample *sample = g_new0(struct ring_sample, 1);

	memcpy(sample->registers, dump->registers, sizeof(sample->registers));
	sample->in_kernel = !is_preempted;
	sample->head.flags = is_preempted ? CAUSE_PREEMPTION : CAUSE_BLOCKING;
	begin_block(thread, mappings, sample);
	thread->blocked.time = thread->collector->blocking_since;
}

void sampled_thread_cut_sleep(struct sampled_thread *thread, uint64_t time)
{
	if (!thread->blocked.frames || time <= thread->blocked.time)
		return;
	thread->blocked.weight_ns = time - thread->blocked.time;
	thread->collector->counts.samples++;
	thread->collector->take(thread->collector->context, &thread->blocked, thread->blocked_turn);
	thread->blocked.time = time;
}

/* From now on it waits for a CPU, with the same stack. */
static void wake(struct sampled_thread *thread, uint64_t time)
{
	sampled_thread_cut_sleep(thread, time);
	thread->blocked.kind = SAMPLE_RUNNABLE;
	if (!thread->collector->takes_all_sleeps)
		forget_block(thread);
}

static void resume(struct sampled_thread *thread, uint64_t time)
{
	sampled_thread_cut_sleep(thread, time);
	forget_block(thread);
	thread->has_run = true;
}

void sampled_thread_pause(struct sampled_thread *thread, uint64_t time)
{
	resume(thread, time);
	thread->has_run = false;
}

void sampled_thread_handle(struct sampled_thread *thread, GArray *mappings,
			   const struct ring_head *record)
{
	const struct ring_sample_page *page = (const void *)record;
	const struct ring_stack_page *dump_page = (const void *)record;

	switch (record->kind) {
	case RING_SAMPLE_PAGE:
		return add_page(record->flags == CAUSE_CALL ? &thread->call_pages : &thread->pages,
				record->time, page->address, page->bytes, page->size);
	case RING_SAMPLE:
		return on_sample(thread, mappings, (const void *)record);
	case RING_KERNEL_STACK:
		g_free(thread->kernel);
		thread->kernel = g_memdup2(record, sizeof(*thread->kernel));
		return;
	case RING_SAMPLE_RESUME:
		return resume(thread, record->time);
	case RING_SAMPLE_WOKEN:
		return wake(thread, record->time);
	case RING_STACK_PAGE:
		if (thread->collector->blocking_since && !thread->has_run)
			add_page(&thread->pages, 0, dump_page->address, dump_page->bytes,
				 sizeof(dump_page->bytes));
		return;
	case RING_STACK_DUMP:
		return on_stack_dump(thread, mappings, (const void *)record);
	case RING_RENAME:
		g_strlcpy(thread->name, ((const struct ring_task *)record)->name,
			  sizeof(thread->name));
		return;
	default:
		return;
	}
}

GArray *sampled_thread_call_stack(struct sampled_thread *thread, GArray *mappings,
				  uint64_t hit_time, unsigned skipped)
{
	GArray *frames = ARRAY_NEW(struct stack_frame);

	if (!thread->call || thread->call->head.time != hit_time) {
		thread->collector->counts.calls_without_stack++;
		return g_array_append_vals(frames, &(struct stack_frame){ .name = "[lost]" }, 1);
	}
	struct named_stack walked = walk(thread, mappings, thread->call, &thread->call_pages);

	for (size_t i = 0; i < walked.count; i++) {
		struct stack_frame frame = sample_writer_describe(
			thread->collector->samples, walked.frames[i], thread->pid, hit_time);

		if (!skipped)
			g_array_append_val(frames, frame);
		else if (!(frame.flags & STACK_FRAME_INLINED))
			skipped--;
	}
	if (!walked.is_whole)
		g_array_append_vals(frames, &(struct stack_frame){ .name = "[broken call chain]" },
				    1);
	return frames;
}
