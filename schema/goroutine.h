/* Where Go's runtime keeps a goroutine, and how BPF tells the tracer which one made a hit. */
#pragma once

#include <linux/types.h>

/* The offsets in runtime.g and runtime.m that all known versions share. A g starts with these. */
struct go_stack {
	__u64 low;
	__u64 high;
};

#define GO_G_THREAD 48	 /* g.m */
#define GO_G_SAVED_SP 56 /* g.sched */
#define GO_G_SAVED_PC 64
#define GO_M_SYSTEM_G 0 /* m.g0, which owns the thread's own stack and has the id 0 */

/* The offsets that differ between versions. */
struct go_layout {
	__u8 id;		  /* g.goid */
	__u8 current;		  /* m.curg */
	__u8 saved_link;	  /* g.sched.lr */
	__u8 saved_frame_pointer; /* g.sched.bp */
};

/* g.syscallsp follows g.sched, and is 0 unless the goroutine is in a system call or in C. */
#define GO_G_SYSCALL_SP(layout) ((layout)->saved_frame_pointer + 8)

/*
 * Go moves a stack when it grows or shrinks, but a frame keeps its distance from the top. So a
 * goroutine's hit has a position in place of each address: a tag, the goroutine's id, and that
 * distance in words, which leaves room for twice Go's limit on a stack.
 */
#define POSITION_TAG (1ULL << 63)
#define POSITION_DEPTH_BITS 28
#define POSITION(id, depth) (POSITION_TAG | (id) << POSITION_DEPTH_BITS | (depth) / 8)
#define POSITION_ID(position) (((position) & ~POSITION_TAG) >> POSITION_DEPTH_BITS)
#define POSITION_DEPTH(position) ((position) % (1ULL << POSITION_DEPTH_BITS) * 8)
#define MAX_POSITION_DEPTH (8ULL << POSITION_DEPTH_BITS)
