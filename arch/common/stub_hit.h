/*
 * The body of the stub runtime, which runs inside the target: schema/stubs.h. It makes no system
 * call, never blocks, and reads only memory that it knows to be there.
 *
 * A CPU's stub_runtime.c defines the ARCH_ macros and the arch_ functions, and then includes this.
 */
#pragma once

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "schema/stubs.h"

#define HOLD_FLAGS (PROBE_HOLD_CALLEE | PROBE_HOLD_RETURN | PROBE_HOLD_EXITS | PROBE_HOLD_VALUES)
#define ONCE(variable) (*(volatile __typeof__(variable) *)&(variable))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

struct stub_frame {
	struct stub_trap trap;
	__u64 registers[ARCH_REGISTER_COUNT];
};

static __always_inline __u64 evaluate(const __u64 *registers, const struct operand *operand)
{
	__u64 value = operand->displacement;

	if (operand->base != REGISTER_NONE)
		value += registers[operand->base];
	if (UNLIKELY(operand->index != REGISTER_NONE))
		value += registers[operand->index] << operand->shift;
	return operand->in_memory ? *(const __u64 *)value : value;
}

static __always_inline struct stub_thread *find_thread(struct stub_memory *memory,
						       __u64 thread_pointer)
{
	struct stub_thread *thread = &memory->process.threads[stub_thread_slot(thread_pointer)];

	for (int i = 0; i < STUB_SLOTS_TRIED; i++, thread++) {
		if (__atomic_load_n(&thread->key, __ATOMIC_ACQUIRE) == thread_pointer + 1)
			return *(const __u32 *)thread->tid_address == thread->tid ? thread : NULL;
	}
	return NULL;
}

/* `hold` is one PROBE_HOLD_ flag, or 0 if the probe does not have that flag. */
static __always_inline bool is_planned(const struct stub_memory *memory, const struct stub_row *row,
				       __u32 hold, __u64 address, __u32 depth_left)
{
	if (!hold || !address)
		return true;
	__u64 hash =
		stub_planned_hash(address, memory->process.space, PLANNED_HOLD(hold, row->probe));
	const __u64 *slot = &memory->code.planned[stub_planned_slot(hash)];

	for (int i = 0; i < STUB_SLOTS_TRIED; i++) {
		__u64 planned_depth = ONCE(slot[i]) ^ hash;

		if (planned_depth <= STUB_PLANNED_DEPTH)
			return planned_depth >= depth_left;
	}
	return false;
}

static __always_inline bool is_in_one_page(__u64 first, __u64 last)
{
	return (first ^ last) < STUB_PAGE_BYTES;
}

/*
 * Returns the end of the values. Returns NULL if one lies where the stack may have ended, or may
 * point to a string that is wanted.
 */
static __always_inline __u64 *write_values(__u64 *word, const struct value_set *set,
					   const __u64 *registers, __u64 frame)
{
	for (const struct value_read *read = set->reads; read < set->reads + set->count; read++) {
		__u64 base = read->source == VALUE_ON_STACK ? frame : registers[ARCH_SP];

		__builtin_memcpy(word++, read, sizeof(*read));
		if (read->source == VALUE_IN_REGISTER)
			*word++ = registers[read->number];
		else if (read->source == VALUE_IN_FLOAT_REGISTER)
			*word++ = arch_read_float(read->number);
		else if (is_in_one_page(base - 1, base + read->offset + sizeof(*word) - 1))
			*word++ = *(const __u64 *)(base + read->offset);
		else
			return NULL;
		if (read->follow && word[-1] >= STUB_PAGE_BYTES && word[-1] < ARCH_USER_SPACE_END)
			return NULL;
	}
	return word;
}

/* A signal handler's hits come before the record that it interrupts, so they must be earlier. */
static __always_inline void write_time(struct stub_thread *thread, struct stub_record *record)
{
	ONCE(record->ticks) = arch_ticks();
	while (UNLIKELY(ONCE(thread->was_interrupted))) {
		ONCE(thread->was_interrupted) = false;
		ONCE(record->ticks) = arch_ticks();
	}
}

/* Returns the record's length in words, or 0 if BPF has to take the hit. */
static __always_inline __u32 write_record(const struct stub_memory *memory,
					  struct stub_thread *thread, const struct stub_row *row,
					  const __u64 *registers, struct stub_record *record)
{
	const struct probe_spec *spec = &row->spec;
	__u32 flags = __atomic_load_n(&spec->flags, __ATOMIC_ACQUIRE), contents = row->probe;
	__u64 frame = evaluate(registers, &spec->frame) + spec->frame_addend;
	__u64 *word = (__u64 *)(record + 1), target = 0, return_address = 0;
	const struct value_set *values = (const void *)ONCE(row->values);
	__s64 frame_bytes = frame - registers[ARCH_SP];

	if (UNLIKELY(ONCE(row->mode) != STUB_LOGS || frame_bytes != (__s32)frame_bytes))
		return 0;
	write_time(thread, record);
	if ((flags & PROBE_READ_TARGET) && (spec->condition == CONDITION_ALWAYS ||
					    arch_condition_holds(registers, spec->condition))) {
		*word++ = target = evaluate(registers, &spec->target);
		contents |= STUB_RECORD_HAS_TARGET;
	}
	if (flags & PROBE_READ_RETURN) {
		if (UNLIKELY(!arch_return_address(registers, frame, &return_address)))
			return 0;
		*word++ = return_address;
		contents |= STUB_RECORD_HAS_RETURN;
	}
	if ((flags & HOLD_FLAGS) &&
	    !(is_planned(memory, row, flags & PROBE_HOLD_CALLEE, target, spec->depth_left) &&
	      is_planned(memory, row, flags & PROBE_HOLD_EXITS, target, 0) &&
	      is_planned(memory, row, flags & PROBE_HOLD_VALUES, target, 0) &&
	      is_planned(memory, row, flags & PROBE_HOLD_RETURN, return_address, 0)))
		return 0;
	if (UNLIKELY(values) && !(word = write_values(word, values, registers, frame)))
		return 0;
	__u32 length = word - (__u64 *)record;

	record->stack_pointer = registers[ARCH_SP];
	record->frame = frame_bytes;
	record->contents = contents | length << STUB_RECORD_WORDS_SHIFT;
	return length;
}

/* Returns false, and sets `*reason`, if the tracer has to hear of the ring first. */
static __always_inline bool check_room(struct stub_ring *ring, __u64 head, __u64 size,
				       __u32 *reason)
{
	__u64 tail = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);
	__u64 full_at = tail + size - STUB_RECORD_WORDS, step = size / STUB_WAKE_FRACTION;
	bool is_new = !ring->check_at;

	*reason = is_new ? TRAP_FOR_HIT : head < full_at ? TRAP_FOR_READING : TRAP_FOR_ROOM;
	ring->check_at = head + step < full_at ? head + step : full_at;
	return !is_new && head - tail < step;
}

static __always_inline struct stub_record *record_at(struct stub_memory *memory, __u8 ring,
						     __u64 position)
{
	return (void *)(stub_ring_words(&memory->rings, ring) +
			(position & (stub_ring_size(ring) - 1)));
}

/* Returns false in the child of a signal handler that has just forked. */
static __always_inline bool begin_record(struct stub_thread *thread, __u64 stack_pointer,
					 __u8 *ring)
{
	ONCE(thread->writer) = stack_pointer;
	if (UNLIKELY(!ONCE(thread->key))) {
		ONCE(thread->writer) = 0;
		return false;
	}
	ONCE(thread->ring_in_use) = *ring = ONCE(thread->ring);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return true;
}

/* In such a child the mark is gone, and the hit is its own. Returns whether it was logged. */
static __always_inline bool end_record(struct stub_thread *thread, struct stub_ring *ring,
				       __u64 head, __u32 length)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (UNLIKELY(!ONCE(thread->writer)))
		return false;
	if (!UNLIKELY(!length))
		__atomic_store_n(&ring->head, head + length, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	ONCE(thread->writer) = 0;
	return length;
}

/* Returns false, and sets `*reason`, if the hit was not logged. */
static __always_inline bool log_hit(struct stub_memory *memory, struct stub_thread *thread,
				    const struct stub_row *row, const __u64 *registers,
				    __u32 *reason)
{
	__u32 length = 0;
	__u8 index;

	if (!begin_record(thread, registers[ARCH_SP], &index))
		return false;
	struct stub_ring *ring = &memory->rings.all[index];
	__u64 head = ONCE(ring->head);

	if (!UNLIKELY(head >= ring->check_at) ||
	    check_room(ring, head, stub_ring_size(index), reason)) {
		*reason = TRAP_FOR_HIT;
		length = write_record(memory, thread, row, registers,
				      record_at(memory, index, head));
	}
	return end_record(thread, ring, head, length);
}

/* Takes most hits, without the other registers. Returns false if stub_hit() has to. */
static __always_inline bool stub_simple_hit(struct stub_memory *memory, const struct stub_row *row,
					    __u64 stack_pointer, __u64 frame_pointer)
{
	__u64 simple = __atomic_load_n(&row->simple, __ATOMIC_ACQUIRE);
	__u32 contents = simple >> 32;
	__s64 frame = (__s32)simple;
	__u8 index;

	if (contents & STUB_SIMPLE_FROM_FRAME_POINTER)
		frame += frame_pointer - stack_pointer;
	struct stub_thread *thread = simple ? find_thread(memory, arch_thread_pointer()) : NULL;

	if (UNLIKELY(!thread || frame != (__s32)frame || ONCE(thread->writer) ||
		     memory->clock_is_off || !begin_record(thread, stack_pointer, &index)))
		return false;
	struct stub_ring *ring = &memory->rings.all[index];
	__u64 head = ONCE(ring->head);
	struct stub_record *record = record_at(memory, index, head);

	if (UNLIKELY(head >= ring->check_at))
		return end_record(thread, ring, head, 0);
	record->stack_pointer = stack_pointer;
	record->frame = frame;
	record->contents = contents;
	if (contents & STUB_RECORD_HAS_TARGET) {
		__u64 target = row->address + row->spec.target.displacement;

		*(__u64 *)(record + 1) =
			contents & STUB_SIMPLE_TARGET_IN_MEMORY ? *(const __u64 *)target : target;
	}
	write_time(thread, record);
	return end_record(thread, ring, head, contents >> STUB_RECORD_WORDS_SHIFT);
}

/* The handler's stack may lie above or below the frames that it interrupted. */
static __always_inline bool jumps_past_writer(const struct stub_thread *thread,
					      const struct stub_row *row, const __u64 *registers)
{
	if (row->mode != STUB_TRAPS_AT_LONGJMP)
		return false;
	__u64 target = arch_longjmp_stack(registers);

	return target - thread->writer < target - registers[ARCH_SP];
}

/* Ends the hit of a signal handler that has interrupted the writing of a record. */
static __always_inline void end_nested_hit(struct stub_memory *memory, struct stub_thread *thread,
					   const struct stub_row *row, const __u64 *registers)
{
	__u8 index = thread->ring_in_use;

	thread->was_interrupted = true;
	if (jumps_past_writer(thread, row, registers))
		ONCE(thread->writer) = 0;
	else if (!memory->clock_is_off)
		ONCE(record_at(memory, index, memory->rings.all[index].head)->ticks) = arch_ticks();
}

/* Returns false if the thread has only waited for room. */
static __always_inline bool try_hit(struct stub_memory *memory, const struct stub_row *row,
				    struct stub_frame *frame, bool may_wait)
{
	struct stub_trap *trap = &frame->trap;
	struct stub_thread *thread = find_thread(memory, trap->thread_pointer);
	bool is_nested = thread && ONCE(thread->writer);
	__u32 reason = thread ? TRAP_FOR_HIT : TRAP_FOR_RING;

	if (!UNLIKELY(!thread || is_nested || memory->clock_is_off ||
		      !log_hit(memory, thread, row, frame->registers, &reason)))
		return true;
	trap->ring = thread ? (__u64)&memory->rings.all[ONCE(thread->ring_in_use)] : 0;
	trap->probe = row->probe;
	trap->reason = reason == TRAP_FOR_ROOM && !may_wait ? TRAP_FOR_HIT : reason;
	arch_trap(trap);
	if (is_nested)
		end_nested_hit(memory, thread, row, frame->registers);
	return trap->reason != TRAP_FOR_ROOM;
}

/* Strict seccomp and PR_SET_TSC both make reading the CPU's clock a fatal fault. */
static __always_inline void guard_clock(struct stub_memory *memory, const struct stub_row *row,
					const __u64 *registers)
{
	unsigned first = row->mode == STUB_GUARDS_SYSCALL;
	int number = first ? (int)arch_argument(registers, 0) : SYS_prctl;
	int option = arch_argument(registers, first), value = arch_argument(registers, first + 1);

	if ((number == SYS_seccomp && option == SECCOMP_SET_MODE_STRICT) ||
	    (number == SYS_prctl && ((option == PR_SET_SECCOMP && value == SECCOMP_MODE_STRICT) ||
				     (option == PR_SET_TSC && value != PR_TSC_ENABLE))))
		memory->clock_is_off = true;
}

/* `frame` has the site's registers, except for its pc. */
static __always_inline void stub_hit(struct stub_memory *memory, const struct stub_row *row,
				     struct stub_frame *frame)
{
	if (UNLIKELY(ONCE(row->mode) >= STUB_IS_SILENT)) {
		if (row->mode >= STUB_GUARDS_PRCTL)
			guard_clock(memory, row, frame->registers);
		return;
	}
	frame->registers[ARCH_PC] = row->address;
	frame->trap.thread_pointer = arch_thread_pointer();
	for (bool may_wait = true; UNLIKELY(!try_hit(memory, row, frame, may_wait));)
		may_wait = false;
}
