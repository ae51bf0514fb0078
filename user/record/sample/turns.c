#include "user/record/sample/turns.h"

#include <bpf/bpf.h>
#include <inttypes.h>
#include <string.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/proc/proc.h"
#include "user/trace/common/histogram.h"

#define CHECK_INTERVAL_NS (250 * NS_PER_MS)
/* A turn that lasts is first reported at this age, then whenever its age has doubled. */
#define LASTING_NS (2 * NS_PER_SEC)
#define MAX_REPORT_INTERVAL_NS (60 * NS_PER_SEC)
/* One poll() does not make a loop, so a turn that never ends counts only after this many. */
#define TURNS_OF_A_POLL_LOOP 3
/* A main thread that has not waited for this long since the attach may be stuck in a turn. */
#define STUCK_NS NS_PER_SEC

struct loop_thread {
	int pid;
	int tid;
	char name[16];
	int descriptor; /* of its epoll instance, or -1 */
	bool is_shared; /* other threads wait on that too, so this one's absence stalls nothing */
	uint64_t waited_ns;
	uint64_t reported_start; /* of the turn that was last reported as lasting */
	uint64_t reported_age;
	struct histogram short_turns;
	uint64_t longest_short_ns;
	/* For a main thread that has not been seen to wait since the attach */
	bool may_be_stuck;
	bool is_beneath_loop;
	bool has_slept;
	uint64_t sampled_cpu_ns;
};

struct turns {
	struct turns_setup setup;
	struct tracer_bpf *bpf;
	int loops_fd;
	GHashTable *threads; /* by tid */
	bool is_started;
	uint64_t armed_at;
	uint64_t checked_at;
};

static struct bpf_program *switch_program(const struct tracer_bpf *bpf)
{
	return bpf_program__autoload(bpf->progs.on_blocking) ? bpf->progs.on_blocking
							     : bpf->progs.on_turn_switch;
}

void turns_configure(struct tracer_bpf *bpf)
{
	struct bpf_program *programs[] = { bpf->progs.on_syscall, bpf->progs.on_syscall_return,
					   switch_program(bpf), bpf->progs.on_woken };

	bpf->rodata->watches_turns = bpf->rodata->has_btf;
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		bpf_program__set_autoload(programs[i], true);
		bpf_program__set_autoattach(programs[i], false);
	}
}

static void free_thread(void *thread)
{
	histogram_clear(&((struct loop_thread *)thread)->short_turns);
	g_free(thread);
}

struct turns *turns_new(const struct turns_setup *setup)
{
	struct tracer_bpf *bpf = tracer_skeleton(setup->tracer);

	if (!bpf->rodata->watches_turns)
		return NULL;
	struct turns *turns = g_new(struct turns, 1);

	*turns = (struct turns){ *setup, bpf, bpf_map__fd(bpf->maps.loops),
				 .threads = table_new(free_thread) };
	return turns;
}

void turns_free(struct turns *turns)
{
	if (!turns)
		return;
	if (turns->bpf->bss->lost_turns)
		outcome_inform(turns->setup.outcome,
			       "%llu turns of event loops were lost because the buffer was full",
			       turns->bpf->bss->lost_turns);
	g_hash_table_unref(turns->threads);
	g_free(turns);
}

struct error *turns_start(struct turns *turns)
{
	if (!turns)
		return NULL;
	const struct sample_watcher *watcher = turns->setup.watcher;
	struct sample_wall_clock_record clock = { .time = now_ns(),
						  .wall_time = clock_ns(CLOCK_REALTIME) };

	/* The end of each interval is watched before its start, so that none is left open. */
	TRY(tracer_attach(turns->setup.tracer, turns->bpf->progs.on_syscall));
	TRY(tracer_attach(turns->setup.tracer, switch_program(turns->bpf)));
	TRY(tracer_attach(turns->setup.tracer, turns->bpf->progs.on_woken));
	TRY(tracer_attach(turns->setup.tracer, turns->bpf->progs.on_syscall_return));
	turns->is_started = true;
	sample_writer_wall_clock(turns->setup.samples, clock);
	if (watcher)
		watcher->begin(watcher->context, &clock);
	return NULL;
}

static struct sample_turn_record describe(const struct loop_thread *thread,
					  const struct turn_times *times, uint64_t end)
{
	struct sample_turn_record turn = { .start = times->start,
					   .end = end,
					   .waited_ns = MIN(thread->waited_ns, end - times->start),
					   .blocked_ns = times->blocked_ns,
					   .runnable_ns = times->runnable_ns,
					   .pid = thread->pid,
					   .tid = thread->tid };

	memcpy(turn.thread_name, thread->name, sizeof(turn.thread_name));
	return turn;
}

static void report(struct turns *turns, const struct sample_turn_record *turn)
{
	const struct sample_watcher *watcher = turns->setup.watcher;

	sample_writer_turn(turns->setup.samples, *turn);
	if (watcher)
		watcher->turn(watcher->context, turn);
}

static void report_short_turns(struct turns *turns, struct loop_thread *thread, uint64_t time)
{
	if (!thread->short_turns.length)
		return;
	const struct sample_watcher *watcher = turns->setup.watcher;
	g_autofree struct turn_count *counts = g_new(struct turn_count, thread->short_turns.length);
	struct sample_short_turns_record record = { .time = time,
						    .longest_ns = thread->longest_short_ns,
						    .pid = thread->pid,
						    .tid = thread->tid };
	size_t length = 0;

	memcpy(record.thread_name, thread->name, sizeof(record.thread_name));
	for (unsigned i = 0; i < thread->short_turns.length; i++) {
		if (thread->short_turns.counts[i])
			counts[length++] =
				(struct turn_count){ histogram_middle(&thread->short_turns, i),
						     thread->short_turns.counts[i] };
	}
	sample_writer_short_turns(turns->setup.samples, record, counts, length);
	if (watcher)
		watcher->short_turns(watcher->context, &record, counts, length);
	histogram_clear(&thread->short_turns);
	thread->longest_short_ns = 0;
}

static bool is_waited_on(const struct turns *turns, int pid, int descriptor)
{
	VALUES_FOREACH (const struct loop_thread, other, turns->threads) {
		struct loop_state loop;

		if (other->pid == pid &&
		    !bpf_map_lookup_elem(turns->loops_fd, &other->tid, &loop) &&
		    loop.kind == LOOP_EPOLL && loop.descriptor == descriptor)
			return true;
	}
	return false;
}

/*
 * A process that hangs in a turn makes no wait that would show its loop. It does have an epoll
 * instance that nobody waits on, and a main thread that is busy or lies beneath libuv's loop.
 */
static bool find_stuck_turn(struct turns *turns, struct loop_thread *thread, uint64_t time,
			    struct sample_turn_record *turn)
{
	if (!thread->may_be_stuck || !turns->armed_at || time < turns->armed_at + STUCK_NS)
		return false;
	uint64_t age = time - turns->armed_at;
	g_autoptr(GArray) descriptors = proc_epoll_descriptors(thread->pid);
	bool is_neglected = false;

	turns->setup.cut_sleep(turns->setup.context, thread->tid, time);
	ARRAY_FOREACH (const int, descriptor, descriptors)
		is_neglected = is_neglected || thread->descriptor == *descriptor ||
			       !is_waited_on(turns, thread->pid, *descriptor);
	thread->may_be_stuck =
		is_neglected && (thread->is_beneath_loop || thread->sampled_cpu_ns > age / 4);
	*turn = describe(thread, &(struct turn_times){ .start = turns->armed_at }, time);
	/* Nothing has timed it off the CPU. */
	*(thread->has_slept ? &turn->blocked_ns : &turn->runnable_ns) =
		age - MIN(age, thread->sampled_cpu_ns);
	turn->flags = TURN_BEGAN_EARLIER;
	return thread->may_be_stuck;
}

/* Whether the thread is in a long turn at `time`. */
static bool find_open_turn(struct turns *turns, struct loop_thread *thread, uint64_t time,
			   struct sample_turn_record *turn)
{
	struct loop_state loop;

	if (bpf_map_lookup_elem(turns->loops_fd, &thread->tid, &loop))
		return find_stuck_turn(turns, thread, time, turn);
	if (thread->is_shared || !loop.turn.start || loop.turn.start + LONG_TURN_NS > time ||
	    (loop.kind != LOOP_EPOLL && loop.turns < TURNS_OF_A_POLL_LOOP))
		return false;
	if (loop.off_cpu_since && loop.off_cpu_since < time)
		*(loop.is_blocked ? &loop.turn.blocked_ns : &loop.turn.runnable_ns) +=
			time - loop.off_cpu_since;
	*turn = describe(thread, &loop.turn, time);
	return true;
}

static void report_open_turn(struct turns *turns, struct loop_thread *thread, uint64_t time,
			     unsigned flags)
{
	struct sample_turn_record turn;

	if (turns->is_started && find_open_turn(turns, thread, time, &turn)) {
		turns->setup.cut_sleep(turns->setup.context, thread->tid, time);
		turn.flags |= flags;
		report(turns, &turn);
	}
	report_short_turns(turns, thread, time);
}

static void remove_thread(struct turns *turns, int tid, uint64_t time)
{
	struct loop_thread *thread = g_hash_table_lookup(turns->threads, KEY(tid));
	const struct sample_watcher *watcher = turns->setup.watcher;

	if (!thread)
		return;
	report_open_turn(turns, thread, time, 0);
	bpf_map_delete_elem(turns->loops_fd, &tid);
	if (watcher)
		watcher->thread_end(watcher->context, tid);
	g_hash_table_remove(turns->threads, KEY(tid));
}

static void add_thread(struct turns *turns, const struct ring_task *record)
{
	struct loop_thread *thread = g_new0(struct loop_thread, 1);

	thread->pid = record->pid;
	thread->tid = record->head.tid;
	thread->descriptor = -1;
	thread->may_be_stuck = record->head.kind == RING_ADOPT && thread->tid == thread->pid;
	g_strlcpy(thread->name, record->name, sizeof(thread->name));
	g_hash_table_insert(turns->threads, KEY(thread->tid), thread);
}

static void set_descriptor(struct turns *turns, struct loop_thread *thread, int descriptor)
{
	thread->descriptor = descriptor;
	thread->is_shared = false;
	VALUES_FOREACH (struct loop_thread, other, turns->threads) {
		if (descriptor >= 0 && other != thread && other->pid == thread->pid &&
		    other->descriptor == descriptor)
			thread->is_shared = other->is_shared = true;
	}
	if (thread->is_shared)
		turns->setup.outcome->has_shared_loops = true;
}

static void on_turn(struct turns *turns, struct loop_thread *thread, const struct ring_turn *record)
{
	struct sample_turn_record turn;

	if (record->descriptor != thread->descriptor)
		set_descriptor(turns, thread, record->descriptor);
	if (record->turn.start && !thread->is_shared) {
		turn = describe(thread, &record->turn, record->head.time);
		if (turn_duration(&turn) >= LONG_TURN_NS) {
			report(turns, &turn);
		} else {
			histogram_add(&thread->short_turns, turn_duration(&turn));
			thread->longest_short_ns =
				MAX(thread->longest_short_ns, turn_duration(&turn));
		}
	} else if (record->head.flags == LOOP_EPOLL &&
		   find_stuck_turn(turns, thread, record->head.time, &turn)) {
		report(turns, &turn);
	}
	thread->may_be_stuck = false;
	thread->waited_ns = 0;
}

void turns_observe(struct turns *turns, const struct ring_head *record)
{
	const struct ring_task *task = (const void *)record;
	struct loop_thread *thread;

	if (!turns)
		return;
	switch (record->kind) {
	case RING_EXEC:
		remove_thread(turns, task->former_tid, record->time);
		remove_thread(turns, record->tid, record->time);
		return add_thread(turns, task);
	case RING_ADOPT:
	case RING_FORK:
		return add_thread(turns, task);
	case RING_EXIT:
		return remove_thread(turns, record->tid, record->time);
	case RING_RENAME:
		if ((thread = g_hash_table_lookup(turns->threads, KEY(record->tid))))
			g_strlcpy(thread->name, task->name, sizeof(thread->name));
		return;
	case RING_TURN:
		if ((thread = g_hash_table_lookup(turns->threads, KEY(record->tid))))
			on_turn(turns, thread, (const void *)record);
		return;
	default:
		return;
	}
}

void turns_add_wait(struct turns *turns, int tid, uint64_t ns)
{
	struct loop_thread *thread = turns ? g_hash_table_lookup(turns->threads, KEY(tid)) : NULL;

	if (thread)
		thread->waited_ns += ns;
}

void turns_place_sample(struct turns *turns, struct watched_sample *sample)
{
	struct loop_thread *thread =
		turns ? g_hash_table_lookup(turns->threads, KEY(sample->tid)) : NULL;

	if (!thread || !thread->may_be_stuck || sample->turn_start)
		return;
	sample->turn_start = turns->armed_at;
	thread->has_slept |= sample->is_sleep;
	thread->sampled_cpu_ns += sample->is_sleep ? 0 : sample->weight_ns;
	for (size_t i = 0; i < sample->frame_count; i++)
		thread->is_beneath_loop |= !g_strcmp0(sample->frames[i].symbol, "uv_run");
}

static void report_if_lasting(struct turns *turns, struct loop_thread *thread, uint64_t time)
{
	const struct sample_watcher *watcher = turns->setup.watcher;
	struct sample_turn_record turn;

	if (!watcher || !find_open_turn(turns, thread, time, &turn))
		return;
	uint64_t age = turn_duration(&turn);
	uint64_t before = turn.start == thread->reported_start ? thread->reported_age : 0;

	if (age < MAX(LASTING_NS, before + MIN(before, MAX_REPORT_INTERVAL_NS)))
		return;
	thread->reported_start = turn.start;
	thread->reported_age = age;
	turn.flags |= TURN_UNFINISHED;
	turns->setup.cut_sleep(turns->setup.context, thread->tid, time);
	watcher->lasting_turn(watcher->context, &turn);
}

void turns_catch_up(struct turns *turns, uint64_t time, uint64_t armed_at)
{
	if (!turns || !turns->is_started)
		return;
	turns->armed_at = armed_at;
	if (time - turns->checked_at < CHECK_INTERVAL_NS)
		return;
	bool is_new_second = time / NS_PER_SEC != turns->checked_at / NS_PER_SEC;

	turns->checked_at = time;
	VALUES_FOREACH (struct loop_thread, thread, turns->threads) {
		report_if_lasting(turns, thread, time);
		if (is_new_second)
			report_short_turns(turns, thread, time);
	}
}

void turns_interrupt(struct turns *turns, uint64_t time)
{
	if (!turns)
		return;
	VALUES_FOREACH (struct loop_thread, thread, turns->threads) {
		struct loop_state loop;

		report_open_turn(turns, thread, time, TURN_UNFINISHED);
		thread->may_be_stuck = false;
		if (bpf_map_lookup_elem(turns->loops_fd, &thread->tid, &loop))
			continue;
		loop.turn = (struct turn_times){ 0 };
		loop.off_cpu_since = 0;
		bpf_map_update_elem(turns->loops_fd, &thread->tid, &loop, BPF_EXIST);
	}
}
