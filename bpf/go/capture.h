/*
 * Finds the goroutine of a sample and the end of the stack that is in use. While the thread works
 * for it on the system stack, it also lists the goroutine's own frames, which are not in the copy.
 */
#pragma once

#include "bpf/go/memory.h"
#include "schema/runtime_stack.h"

#define GO_MAX_PROCESSES 4096

/* By the tracer's pid. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, GO_MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct go_layout);
} go_layouts SEC(".maps");

#ifdef ARCH_GOROUTINE
struct go_walk {
	struct runtime_stack *out;
	struct go_stack stack;
	__u64 frame_pointer;
};

/* The chain may start on the system stack, whose frames are passed over. */
static long go_list_frame(__u32 round __attribute__((unused)), struct go_walk *walk)
{
	__u64 at = walk->frame_pointer, count = walk->out->count, pair[2];
	bool is_own = walk->stack.low <= at && at < walk->stack.high;

	if (!at || (!is_own && count > 1) || bpf_probe_read_user(pair, sizeof(pair), (void *)at))
		return 1;
	walk->frame_pointer = pair[0];
	barrier_var(count);
	if (count >= MAX_RUNTIME_FRAMES)
		return 1;
	walk->out->frames[count] = (struct runtime_frame){ at, pair[1] };
	walk->out->count += is_own;
	return 0;
}

/* Where the function that left the goroutine's stack returns to, if it has no frame. */
static __always_inline __u64 go_saved_return(__u64 g, const struct go_layout *layout)
{
	return go_word(ARCH_HAS_LINK_REGISTER ? g + layout->saved_link
					      : go_word(g + GO_G_SAVED_SP));
}

/* Returns whether `g` is the thread's. It is global, so that it is verified once. */
__noinline int go_capture_from(struct runtime_stack *out, const struct go_layout *layout, __u64 g,
			       __u64 sp, __u64 frame_pointer)
{
	struct go_walk walk = { out, .frame_pointer = frame_pointer };

	if (!out || !layout)
		return false;
	bool is_on_its_stack = go_runs_on(g, sp, &walk.stack);

	if (is_on_its_stack) {
		out->end = walk.stack.high;
		out->task = go_word(g + layout->id);
		if (out->task)
			return true;
	}
	__u64 thread = go_word(g + GO_G_THREAD), system = go_word(thread + GO_M_SYSTEM_G);
	__u64 current = go_word(thread + layout->current);

	if (is_on_its_stack && (g != system || !current))
		return true;
	/* On the way to C or the vDSO, the register may keep the goroutine. */
	if (!is_on_its_stack && (g != current || !go_runs_on(system, sp, &walk.stack)))
		return false;
	out->end = walk.stack.high;
	/* To call the vDSO, a goroutine borrows the system stack and saves nothing. */
	out->frames[0] = (struct runtime_frame){ 0 };
	if (is_on_its_stack || go_word(current + GO_G_SYSCALL_SP(layout))) {
		out->frames[0] = (struct runtime_frame){ go_saved_return(current, layout),
							 go_word(current + GO_G_SAVED_PC) };
		walk.frame_pointer = go_word(current + layout->saved_frame_pointer);
	}
	out->task = go_word(current + layout->id);
	out->count = 1;
	go_runs_on(current, sp, &walk.stack);
	bpf_loop(MAX_RUNTIME_FRAMES, go_list_frame, &walk, 0);
	return true;
}

static __always_inline void go_capture(struct runtime_stack *out, __u32 pid, const __u64 *registers)
{
	const struct go_layout *layout = bpf_map_lookup_elem(&go_layouts, &pid);

	if (!layout || go_capture_from(out, layout, registers[ARCH_GOROUTINE], registers[ARCH_SP],
				       registers[ARCH_FP]))
		return;
#ifdef ARCH_GOROUTINE_BELOW_TLS
	/* C and assembly use the register for other things. */
	if (has_btf)
		go_capture_from(out, layout,
				go_word(arch_thread_pointer((void *)bpf_get_current_task()) -
					ARCH_GOROUTINE_BELOW_TLS),
				registers[ARCH_SP], registers[ARCH_FP]);
#endif
}
#else
#define go_capture(out, pid, registers) ((void)0)
#endif
