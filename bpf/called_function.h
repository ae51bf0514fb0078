/* Tells which JavaScript function a probe's register leads to, without a copy of the stack. */
#pragma once

#include "bpf/sampler.h"
#include "bpf/values.h"

#if __has_include(V8_CPU_HEADER)
/* node's v8dbg_ symbols do not give these. What they lead to is checked by its type. */
#define V8_CONTEXT_EXTENSION 32
#define V8_GENERATOR_FUNCTION 24
#define V8_SHARED_DATA 8
#define V8_UNCOMPILED_INFERRED_NAME 8
#define V8_UNCOMPILED_POSITIONS 16

static __always_inline __u64 v8_member(struct v8_capture *c, __u64 object, __u64 offset)
{
	return v8_is_object(object) ? v8_word(c, object - V8_HEAP_OBJECT_TAG + offset) : 0;
}

/* The handler of an await is a built-in closure, whose context holds the suspended call. */
static __always_inline __u64 v8_resumed_function(struct v8_capture *c, __u64 handler, __u32 types)
{
	__u64 shared = v8_member(c, handler, c->layout.function_shared);

	if (v8_type(c, v8_member(c, shared, c->layout.shared_script)) != c->layout.oddball_type)
		return handler;
	__u64 context = v8_member(c, handler, c->layout.function_shared + 8);
	__u64 call = v8_member(c, context, V8_CONTEXT_EXTENSION);
	__u32 type = v8_type(c, call);

	return types && (type == (types & 0xffff) || type == types >> 16)
		       ? v8_member(c, call, V8_GENERATOR_FUNCTION)
		       : handler;
}

/*
 * V8 compiles a function in its first call, so ahead of that it has no scope to be described by.
 * This follows a failed v8_find_function(), which has left the id and described the script.
 */
V8_STEP int v8_describe_uncompiled(struct v8_capture *c, __u64 function)
{
	if (!c || c->found < V8_FIRST_ID)
		return false;
	__u64 shared = v8_member(c, function, c->layout.function_shared);
	__u64 script = v8_script_id(c, v8_member(c, shared, c->layout.shared_script));
	__u64 data = v8_member(c, shared, V8_SHARED_DATA);
	__u64 name = v8_member(c, shared, c->layout.shared_name);
	__u64 inferred = v8_member(c, data, V8_UNCOMPILED_INFERRED_NAME);
	__u64 positions = v8_member(c, data, V8_UNCOMPILED_POSITIONS);

	if (!v8_is_known(c, script) || v8_type(c, inferred) >= V8_FIRST_NONSTRING_TYPE ||
	    (__u32)positions >= positions >> 32)
		return false;
	if (!v8_has_text(c, name))
		name = inferred;
	if (v8_has_text(c, name) && !v8_send_text(c, name, c->found, V8_RECORD_NAME))
		return false;
	c->record.function.script = script;
	c->record.function.position = positions;
	c->record.function.is_initializer = false;
	return v8_introduce(c, V8_RECORD_FUNCTION, c->found);
}

/* It is global, so that it is verified once whichever read it is called for. */
__noinline int send_function(const struct value_read *read, const struct ring_hit *hit,
			     const struct thread_state *thread)
{
	if (!read || !hit || !thread)
		return 0;
	__u32 pid = thread->pid, tid = thread->tid;
	const struct v8_layout *layout = bpf_map_lookup_elem(&v8_layouts, &pid);
	const union sample_scratch *any = scratch_of_cpu();

	if (!layout || !any || bpf_map_update_elem(&call_scratch, &tid, any, BPF_ANY))
		return 0;
	union sample_scratch *scratch = bpf_map_lookup_elem(&call_scratch, &tid);

	if (scratch) {
		struct v8_capture *c = &scratch->capture.v8;
		struct ring_value value = { .head = hit->head, .read = *read };
		__u64 word = register_value(thread->registers, read->number);

		v8_begin(c, layout, pid, bpf_get_current_pid_tgid());
		word = read->source == VALUE_V8_HANDLE ? v8_word(c, word + read->offset)
						       : v8_resumed_function(c, word, read->offset);
		value.head.kind = RING_VALUE;
		c->found = V8_NO_FRAME;
		if (v8_find_function(c, word) || v8_describe_uncompiled(c, word)) {
			value.word = c->found;
			send_bulk(&value, sizeof(value));
		}
	}
	bpf_map_delete_elem(&call_scratch, &tid);
	return 0;
}

/* Like other values, the function goes ahead of its hit. Returns whether the probe has one. */
static __always_inline bool capture_function(const struct value_set *set,
					     const struct ring_hit *hit,
					     const struct thread_state *thread)
{
#pragma nounroll
	for (__u32 i = 0; set && i < MAX_VALUE_READS && i < set->count; i++) {
		if (set->reads[i].source >= VALUE_V8_HANDLE) {
			send_function(&set->reads[i], hit, thread);
			return true;
		}
	}
	return false;
}
#else
#define capture_function(set, hit, thread) false
#endif
