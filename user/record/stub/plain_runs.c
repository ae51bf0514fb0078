#include "user/record/stub/plain_runs.h"

#include <string.h>

#include "user/base/inline.h"
#include "user/record/collect/trace_sink.h"

#define SITE_BITS 13
/* The records are written once there are half as many, and a call that needs more is not plain. */
#define MAX_RECORDS 2048
/* Well within one stack. */
#define MAX_PLAIN_FRAME_BYTES (1 << 20)
#define DEPTH_UNIT (1 << CALL_RECORD_DEPTH_SHIFT)
#define DEPTH_BITS (CALL_RECORD_DEPTH_MASK << CALL_RECORD_DEPTH_SHIFT)
#define PLAIN_ROLES (ROLE_ENTRY | ROLE_CALL | ROLE_TAIL | ROLE_RESUME | ROLE_LEAVE)

/* What a probe's hit opens in one process, given its target or its return address. */
struct known_site {
	uint64_t address;
	uint32_t space;
	uint32_t probe;	  /* twice its id, plus 1 for an entry */
	uint64_t version; /* of the plan, when its function was last found to get no mark */
	struct callee callee;
	const struct return_site *return_site;
	uint64_t trace_word;
};

/* The part of a struct frame that a plain call needs. */
struct plain_frame {
	struct callee callee;
	uint64_t address;
	uint64_t ends_with;
	uint64_t return_address;
	const struct probe *exit;
	uint64_t word; /* of its records, less their type */
	uint64_t position;
	bool entered;
	bool end_assured;
};

struct plain_runs {
	const struct plan *plan;
	struct tick_clock *clock;
	uint64_t version;
	/* The first is the innermost frame of the shadow stack. */
	struct plain_frame frames[MAX_PLAIN_DEPTH + 1];
	struct call_record records[MAX_RECORDS + MAX_PLAIN_DEPTH + 2];
	struct cost_record costs[MAX_RECORDS + MAX_PLAIN_DEPTH + 2];
	struct known_site sites[1 << SITE_BITS];
};

/* How far a run has got. It is kept whenever no plain call is open, to go back to. */
struct progress {
	uint64_t position;
	uint64_t hits;
	uint64_t time;
	uint64_t record_time;
	int64_t unpassed_ns; /* the cost since the last record */
	unsigned records;
	unsigned costs;
};

struct run {
	struct plain_runs *runs;
	struct thread *thread;
	struct progress now;
	struct plain_frame *top;
	const struct plain_frame *deepest;
	const struct plain_frame *limit;
	int64_t usual_ns;
	uint32_t space;
	bool has_suspended;
};

struct plain_runs *plain_runs_new(const struct plan *plan, struct tick_clock *clock)
{
	if (plan_wants_details(plan))
		return NULL;
	struct plain_runs *runs = g_new0(struct plain_runs, 1);

	runs->plan = plan;
	runs->version = 1;
	runs->clock = clock;
	return runs;
}

void plain_runs_forget(struct plain_runs *runs)
{
	if (runs)
		memset(runs->sites, 0, sizeof(runs->sites));
}

void plain_runs_note_change(struct plain_runs *runs)
{
	if (runs)
		runs->version++;
}

/* Only a function that the trace has already named can be plain. */
G_GNUC_NO_INLINE static bool learn_site(struct thread *thread, struct known_site *site,
					const struct probe *probe, uint64_t address, bool is_entry)
{
	struct process *process = thread->process;
	struct function *owner = probe->owner;
	struct known_site found = { address, process->space, 2 * probe->id + is_entry,
				    .callee = { function_shown(owner), owner } };

	if (owner->import || owner->is_version || probe->leaves_library)
		return false;
	if (is_entry)
		found.return_site = process_code_return_site(process->code, address);
	else
		found.callee =
			process_code_callee(process->code, owner->module, probe->callee, address);
	if (!found.callee.actual || actions_of(found.callee.shown) ||
	    found.callee.shown->plan->switches_stacks ||
	    (is_entry &&
	     (found.return_site->ends_signal_handler || found.return_site->is_anonymous)))
		return false;
	uint64_t trace_address = trace_sink_known_address(process, found.callee);

	found.trace_word = trace_address << CALL_RECORD_ADDRESS_SHIFT |
			   CALL_RECORD_MAGIC << CALL_RECORD_MAGIC_SHIFT;
	if (trace_address)
		*site = found;
	return trace_address;
}

ALWAYS_INLINE static const struct known_site *find_site(struct run *run, const struct probe *probe,
							uint64_t address, bool is_entry)
{
	uint32_t key = 2 * probe->id + is_entry, space = run->space;
	struct known_site *site =
		&run->runs->sites[(address + ((uint64_t)key << 20)) * HASH_MULTIPLIER >>
				  (64 - SITE_BITS)];

	if (G_UNLIKELY(site->address != address || site->probe != key || site->space != space) &&
	    !learn_site(run->thread, site, probe, address, is_entry))
		return NULL;
	if (G_LIKELY(site->version == run->runs->version))
		return site;
	if (!function_gets_no_mark(site->callee.actual))
		return NULL;
	site->version = run->runs->version;
	return site;
}

ALWAYS_INLINE static void add_record(struct run *run, unsigned kind)
{
	struct progress *now = &run->now;

	if (G_UNLIKELY(now->unpassed_ns != (now->time == now->record_time ? 0 : run->usual_ns)))
		run->runs->costs[now->costs++] =
			(struct cost_record){ now->records, now->unpassed_ns };
	now->unpassed_ns = 0;
	now->record_time = now->time;
	run->runs->records[now->records++] =
		(struct call_record){ now->time, run->top->word | kind };
}

/* The caller has filled in the frame after the top, but for its callee. */
ALWAYS_INLINE static void push(struct run *run, const struct known_site *site,
			       uint64_t caller_address)
{
	struct plain_frame *frame = ++run->top;

	frame->callee = site->callee;
	frame->word = ((frame[-1].word + DEPTH_UNIT) & DEPTH_BITS) | site->trace_word;
	frame->position = run->now.position;
	run->deepest = MAX(run->deepest, frame);
	if (G_UNLIKELY(run->has_suspended)) {
		suspended_overwrite(run->thread->process->suspended, frame->address);
		suspended_overwrite(run->thread->process->suspended, caller_address);
	}
	add_record(run, CALL_RECORD_ENTRY);
}

/* Ends the frames beneath `address`. The first frame is never one of them. */
ALWAYS_INLINE static void pop_below(struct run *run, uint64_t address)
{
	for (; run->top->address < address; run->top--)
		add_record(run, CALL_RECORD_EXIT);
}

static inline bool runs_function(const struct plain_frame *frame, const struct hit *hit)
{
	return frame->address == hit->frame && (frame->callee.actual == hit->probe->owner ||
						frame->callee.shown == hit->probe->owner);
}

/* The hit has to be the very return that the innermost frame was to end at. */
ALWAYS_INLINE static bool arrive(struct run *run, const struct hit *hit)
{
	const struct plain_frame *top = run->top, *outermost = top;

	if (top->address >= hit->frame)
		return true;
	if (top->exit != hit->probe || hit->frame > run->runs->frames->address)
		return false;
	while (outermost[-1].address < hit->frame)
		outermost--;
	if (MAX(top->address, top->ends_with) != outermost->address ||
	    !runs_function(outermost - 1, hit))
		return false;
	pop_below(run, hit->frame);
	return true;
}

ALWAYS_INLINE static bool enter(struct run *run, const struct hit *hit)
{
	struct plain_frame *top = run->top, *frame = top + 1;
	bool is_jump = top->address == hit->frame;

	if ((is_jump && top == run->runs->frames) || (hit->probe->roles & ROLE_RESUME) ||
	    !hit->return_address || top->address - hit->frame >= MAX_PLAIN_FRAME_BYTES)
		return false;
	if (runs_function(top, hit)) {
		bool was_entered = top->entered;

		top->entered = true;
		top->return_address = hit->return_address;
		return !was_entered && !hit->probe->owner->import;
	}
	const struct known_site *site = find_site(run, hit->probe, hit->return_address, true);

	if (!site || top == run->limit ||
	    (is_jump && top->return_address && top->return_address != hit->return_address))
		return false;
	frame->address = hit->frame;
	frame->ends_with = is_jump ? top->ends_with : 0;
	frame->return_address = hit->return_address;
	frame->exit = is_jump && top->end_assured ? top->exit : site->return_site->probe;
	frame->end_assured = frame->exit || (is_jump && top->end_assured);
	frame->entered = true;
	if ((is_jump && frame->end_assured != top->end_assured) ||
	    !(frame->end_assured || hit->probe->owner->plan->exits_watched))
		return false;
	push(run, site, 0);
	return true;
}

ALWAYS_INLINE static bool transfer(struct run *run, const struct hit *hit)
{
	const struct probe *probe = hit->probe;
	const struct known_site *site = find_site(run, probe, hit->target, false);
	struct plain_frame *top = run->top, *frame = top + 1;
	bool is_call = probe->roles & ROLE_CALL, shares_end = !is_call || probe->ends_with_caller;

	if (!site || top == run->limit ||
	    (shares_end && (top == run->runs->frames || !top->end_assured)) ||
	    (!is_call && site->callee.actual == probe->owner))
		return false;
	frame->address = is_call ? hit->stack_pointer : top->address;
	frame->ends_with = !shares_end ? 0
			   : is_call   ? MAX(top->address, top->ends_with)
				       : top->ends_with;
	frame->return_address = is_call ? 0 : top->return_address;
	frame->exit = shares_end ? top->exit : probe->resume;
	frame->entered = false;
	frame->end_assured = true;
	if (frame->address > top->address)
		return false;
	push(run, site, hit->frame);
	return true;
}

ALWAYS_INLINE static bool leave(struct run *run, const struct hit *hit)
{
	if (!runs_function(run->top, hit) || hit->frame == run->runs->frames->address)
		return false;
	pop_below(run, hit->frame + 1);
	return true;
}

/* What follows arrive(). */
ALWAYS_INLINE static bool go_on(struct run *run, const struct hit *hit)
{
	unsigned roles = hit->probe->roles;

	if (roles & ROLE_ENTRY ? !enter(run, hit) : !runs_function(run->top, hit))
		return false;
	if ((roles & (ROLE_CALL | ROLE_TAIL)) && hit->target && !transfer(run, hit))
		return false;
	return !(roles & ROLE_LEAVE) || leave(run, hit);
}

static bool is_hard_call(struct ring_reader *reader, uint64_t position)
{
	while (reader->hard_count &&
	       (int64_t)(reader->hard_calls[reader->hard_count - 1] - position) < 0)
		reader->hard_count--;
	return reader->hard_count && reader->hard_calls[reader->hard_count - 1] == position;
}

/* Otherwise each of the calls that are open would be tried again, as far as this hit. */
static void note_hard_calls(const struct run *run, struct ring_reader *reader)
{
	if (run->top == run->runs->frames)
		return;
	reader->hard_count = 0;
	for (const struct plain_frame *frame = run->top; frame > run->runs->frames; frame--)
		reader->hard_calls[reader->hard_count++] = frame->position;
}

struct bounds {
	uint64_t position;
	uint64_t until;
	uint64_t latest;
	uint64_t min_time_ns;
};

/* Under -t a plain call is one that is too short to be shown. Returns whether it could go on. */
ALWAYS_INLINE static bool keep(struct run *run, struct progress *kept, uint64_t min_time_ns)
{
	if (G_UNLIKELY(min_time_ns)) {
		if (run->now.records && run->now.time - run->runs->records->time >= min_time_ns)
			return false;
		run->now.records = run->now.costs = 0;
	}
	*kept = run->now;
	return run->now.records < MAX_RECORDS / 2;
}

static struct progress read_run(struct run *shared, struct ring_reader *reader,
				const struct bounds *bounds)
{
	struct run run = *shared;
	struct progress kept = run.now;
	const struct plain_frame *first = run.runs->frames;
	const GPtrArray *probes = run.runs->plan->probes;

	while (run.now.position != bounds->position && run.now.records < MAX_RECORDS) {
		const __u64 *words = record_at(reader, run.now.position);
		struct stub_record record = *(const volatile struct stub_record *)words;
		uint64_t time = tick_clock_ns(run.runs->clock, record.ticks);
		struct hit hit;

		if (time > bounds->until ||
		    record_decode(&record, words, bounds->position - run.now.position, probes,
				  &hit) != words + record_length(&record) ||
		    (hit.probe->roles & ~PLAIN_ROLES))
			break;
		run.now.time = MAX(MIN(time, bounds->latest), run.now.time);
		run.now.unpassed_ns += run.usual_ns;
		if (!arrive(&run, &hit))
			break;
		/* If the hit also opens a call that is hard, the shadow stack takes it again. */
		if (run.top == first) {
			run.now.unpassed_ns -= run.usual_ns;
			if (!keep(&run, &kept, bounds->min_time_ns) ||
			    (G_UNLIKELY(reader->hard_count) &&
			     is_hard_call(reader, run.now.position)))
				break;
			run.now.unpassed_ns += run.usual_ns;
		}
		if (!go_on(&run, &hit))
			break;
		run.now.position += record_length(&record);
		run.now.hits++;
		if (run.top == first && !keep(&run, &kept, bounds->min_time_ns))
			break;
	}
	shared->top = run.top;
	shared->deepest = run.deepest;
	note_hard_calls(shared, reader);
	return kept;
}

/* A hit that ends a frame of the shadow stack may go on to open a plain call. */
static void end_open_frames(struct plain_runs *runs, struct ring_reader *reader,
			    const struct bounds *bounds)
{
	struct thread *thread = reader->thread;
	const __u64 *words = record_at(reader, reader->tail);
	struct stub_record record = *(const volatile struct stub_record *)words;
	GArray *frames = shadow_stack_frames(thread->stack);
	uint64_t time = tick_clock_ns(runs->clock, record.ticks);
	struct hit hit = { .time = MAX(MIN(time, bounds->latest), thread->last_record_time) };

	if (time > bounds->until ||
	    !record_decode(&record, words, bounds->position - reader->tail, runs->plan->probes,
			   &hit) ||
	    hit.probe->roles != (ROLE_CALL | ROLE_RESUME) ||
	    ARRAY_LAST(struct frame, frames)->exit != hit.probe ||
	    ARRAY_LAST(struct frame, frames)->caller_address != hit.frame)
		return;
	struct cost_clock *costs = call_filter_costs(thread->filter);

	costs->cost_ns += thread->sink->usual_hit_ns;
	thread->last_record_time = hit.time;
	shadow_stack_hold(thread->stack, &hit);
	costs->cost_ns -= thread->sink->usual_hit_ns;
}

static bool is_quiet(const struct thread *thread)
{
	const struct process *process = thread->process;

	return !thread->waiting_since && !thread->switched_out && !thread->answer_was_late &&
	       !thread_awaits_stack(thread) && !process->cannot_grow && !process->copied_module &&
	       !thread->sink->watcher && !thread->sink->nop && shadow_stack_is_quiet(thread->stack);
}

static void finish(const struct run *run, const struct progress *kept, bool is_shown)
{
	struct thread *thread = run->thread;
	struct cost_clock *costs = call_filter_costs(thread->filter);

	costs->cost_ns += costs->after_ns - run->usual_ns / 2 + kept->hits * run->usual_ns;
	costs->after_ns = run->usual_ns / 2;
	thread->last_record_time = kept->time;
	thread->is_spawning = false;
	if (!is_shown || !kept->records)
		return;
	costs->passed_ns = costs->cost_ns - kept->unpassed_ns;
	thread->last_call_time = kept->record_time;
	call_filter_note_time(thread->filter, kept->record_time);
	thread->sink->outcome->calls += kept->records / 2;
	thread->sink->outcome->new_calls += kept->records / 2;
	writer_add_calls(thread->output,
			 &(struct call_run){ run->runs->records, kept->records, run->runs->costs,
					     kept->costs, run->deepest - run->runs->frames });
}

static bool take_run(struct plain_runs *runs, struct ring_reader *reader, struct bounds *bounds,
		     uint64_t *hits)
{
	struct thread *thread = reader->thread;
	struct scope scope;
	unsigned depth = 0;

	if (!is_quiet(thread) || !call_filter_takes_plain_calls(thread->filter, &scope))
		return false;
	end_open_frames(runs, reader, bounds);
	if (!shadow_stack_is_quiet(thread->stack) || is_hard_call(reader, reader->tail) ||
	    !call_filter_takes_plain_calls(thread->filter, &scope) ||
	    !(scope.min_time_ns || writer_takes_calls(thread->output, &depth)))
		return false;
	const struct frame *parent = ARRAY_LAST(struct frame, shadow_stack_frames(thread->stack));
	const struct cost_clock *costs = call_filter_costs(thread->filter);
	uint64_t usual_ns = thread->sink->usual_hit_ns;
	struct run run = {
		runs,
		thread,
		/* As if the last hit had been a stub's too. */
		.now = { reader->tail, 0, thread->last_record_time, thread->last_call_time,
			 costs->cost_ns + costs->after_ns - usual_ns / 2 - costs->passed_ns, 0, 0 },
		.top = runs->frames,
		.deepest = runs->frames,
		.limit = runs->frames + MIN(scope.depth_left, MAX_PLAIN_DEPTH - 1),
		.usual_ns = usual_ns,
		.space = thread->process->space,
		.has_suspended = !suspended_is_empty(thread->process->suspended),
	};

	runs->frames[0] =
		(struct plain_frame){ .callee = parent->callee,
				      .address = parent->address,
				      .word = (uint64_t)(depth - 1) << CALL_RECORD_DEPTH_SHIFT };
	bounds->min_time_ns = scope.min_time_ns;
	struct progress kept = read_run(&run, reader, bounds);

	finish(&run, &kept, !scope.min_time_ns);
	reader->tail = kept.position;
	*hits += kept.hits;
	return kept.records >= MAX_RECORDS / 2;
}

uint64_t plain_runs_take(struct plain_runs *runs, struct ring_reader *reader, uint64_t position,
			 uint64_t until, uint64_t latest)
{
	struct bounds bounds = { position, until, latest, 0 };
	uint64_t hits = 0;

	while (reader->tail != position && take_run(runs, reader, &bounds, &hits))
		__atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
	return hits;
}
