/*
 * The memory that stubs use in a launched process, and the records that they write.
 *
 * A stub calls the stub runtime with a probe's row. The runtime writes the hit to its thread's
 * ring. Where that will not do, it runs into the trap, which is one uprobe in the runtime itself,
 * and BPF then handles the hit like any other.
 */
#pragma once

#include "schema/hash.h"
#include "schema/probe.h"
#include "schema/values.h"

/* Of the files that hold this memory, and so of its mappings. */
#define STUB_FILE_NAME "bputrace-stubs"
/* The id in the trap's cookie. */
#define STUB_TRAP_PROBE 0xfffffe

#define STUB_PAGE_BYTES 4096
#define STUB_RUNTIME_BYTES (2 * STUB_PAGE_BYTES)
#define STUB_AREA_BYTES (8 << 20)

enum stub_mode {
	STUB_LOGS,
	STUB_TRAPS, /* only BPF can read what the probe needs */
	STUB_TRAPS_AT_LONGJMP,
	STUB_IS_SILENT, /* until the probes that it relies on are in place */
	/* These are no probes. They notice that a thread is about to lose the CPU's clock. */
	STUB_GUARDS_PRCTL,
	STUB_GUARDS_SYSCALL,
};

struct stub_row {
	struct probe_spec spec;
	__u64 address; /* of the probed instruction */
	__u64 values;  /* where its struct value_set lies, or 0 */
	__u32 probe;
	__u32 mode; /* enum stub_mode */
	/*
	 * Not 0 if all that a hit needs is the stack or frame pointer, and a target that is a
	 * constant or lies at one. It is then the frame's distance from that pointer, with the
	 * record's `contents` and the STUB_SIMPLE_ flags in the upper half.
	 */
	__u64 simple;
};
_Static_assert(sizeof(struct stub_row) == 64, "stub row");

enum stub_trap_reason {
	TRAP_FOR_HIT,
	TRAP_FOR_RING,	  /* the thread has none */
	TRAP_FOR_READING, /* its ring is filling */
	TRAP_FOR_ROOM,	  /* its ring is full; it only waits, and tries the hit again */
};

/* At the trap, the first argument points to this, and the registers of the site follow it. */
struct stub_trap {
	__u64 thread_pointer;
	__u64 ring; /* the address of the thread's struct stub_ring, or 0 */
	__u32 probe;
	__u32 reason; /* enum stub_trap_reason */
};
_Static_assert(sizeof(struct stub_trap) == 24, "stub trap");

/*
 * The target and the return address follow if `contents` says so, and then each value as a struct
 * value_read and a word.
 */
struct stub_record {
	__u64 ticks;
	__u64 stack_pointer;
	__s32 frame; /* relative to the stack pointer */
	__u32 contents;
};
_Static_assert(sizeof(struct stub_record) == 24, "stub record");

#define STUB_RECORD_PROBE(contents) ((contents)&0xfffff)
#define STUB_RECORD_HAS_TARGET (1 << 20)
#define STUB_RECORD_HAS_RETURN (1 << 21)
#define STUB_SIMPLE_FROM_FRAME_POINTER (1 << 22)
#define STUB_SIMPLE_TARGET_IN_MEMORY (1 << 23)
#define STUB_RECORD_WORDS_SHIFT 26
/* More than a record can have. One that starts near the end of a ring runs on past it. */
#define STUB_RECORD_WORDS 64

/* Positions count words, and never wrap around. */
struct stub_ring {
	__u64 head;
	__u64 check_at; /* where the writer next looks at the tail; 0 until BPF knows of the ring */
	__u64 padding[6];
	__u64 tail; /* on a cache line of its own, since the tracer writes it */
	__u64 more_padding[7];
};
_Static_assert(sizeof(struct stub_ring) == 128, "stub ring");

/* The large ones come first. Any byte is a valid index. */
#define STUB_RINGS 256
#define STUB_LARGE_RINGS 8
#define STUB_LARGE_RING_WORDS (1 << 18)
#define STUB_SMALL_RING_WORDS (1 << 12)
/* The writer wakes the tracer whenever it has filled this part of its ring. */
#define STUB_WAKE_FRACTION 8

/*
 * A stub cannot ask for its thread's id, so it goes by the thread pointer. A later thread may get
 * the same one, but the C library then stores another id in the block that it points to.
 */
struct stub_thread {
	__u64 key; /* the thread pointer plus 1, or 0 */
	__u64 tid_address;
	__u32 tid;
	__u8 ring; /* the tracer may change it at any time */
	/* The rest is the thread's own, and so is the cache line. */
	__u8 ring_in_use;
	__u8 was_interrupted; /* by a signal handler, while it wrote a record */
	__u8 padding;
	__u64 writer; /* its stack pointer while it writes a record, and otherwise 0 */
	__u64 more_padding[4];
};
_Static_assert(sizeof(struct stub_thread) == 64, "stub thread");

#define STUB_THREAD_BITS 9
#define STUB_PLANNED_BITS 17
/* An entry of either table lies in one of so many slots from its hash on. */
#define STUB_SLOTS_TRIED 8

#define PAGE_ALIGNED __attribute__((aligned(STUB_PAGE_BYTES)))

/*
 * Forked processes share the last two parts. They cannot write to `code`, and nothing that they
 * write to `rings` can lead the runtime outside it.
 */
struct stub_memory {
	__u8 runtime[STUB_RUNTIME_BYTES];
	__u32 clock_is_off;
	/* A fork clears it. */
	struct stub_process {
		__u64 space;
		__u64 padding[7];
		struct stub_thread threads[(1 << STUB_THREAD_BITS) + STUB_SLOTS_TRIED];
	} PAGE_ALIGNED process;
	struct stub_code {
		/* BPF's map of planned addresses, as stub_planned_hash() with the depth added */
		__u64 planned[(1 << STUB_PLANNED_BITS) + STUB_SLOTS_TRIED];
		__u8 area[STUB_AREA_BYTES] PAGE_ALIGNED;
	} PAGE_ALIGNED code;
	struct stub_rings {
		struct stub_ring all[STUB_RINGS];
		__u64 large[STUB_LARGE_RINGS][STUB_LARGE_RING_WORDS + STUB_RECORD_WORDS];
		__u64 small[STUB_RINGS - STUB_LARGE_RINGS]
			   [STUB_SMALL_RING_WORDS + STUB_RECORD_WORDS];
	} PAGE_ALIGNED rings;
};

#define STUB_PLANNED_DEPTH 0xffff

static __always_inline __u64 stub_planned_hash(__u64 address, __u64 space, __u32 hold)
{
	return hash_mix(hash_mix(0, address), space << 32 | hold) & ~(__u64)STUB_PLANNED_DEPTH;
}

static __always_inline __u32 stub_planned_slot(__u64 hash)
{
	return hash >> (64 - STUB_PLANNED_BITS);
}

static __always_inline __u32 stub_thread_slot(__u64 thread_pointer)
{
	return hash_mix(0, thread_pointer) >> (64 - STUB_THREAD_BITS);
}

static __always_inline __u64 stub_ring_size(__u8 ring)
{
	return ring < STUB_LARGE_RINGS ? STUB_LARGE_RING_WORDS : STUB_SMALL_RING_WORDS;
}

static __always_inline __u64 *stub_ring_words(struct stub_rings *rings, __u8 ring)
{
	return ring < STUB_LARGE_RINGS ? rings->large[ring] : rings->small[ring - STUB_LARGE_RINGS];
}
