#include "user/runtime/v8/v8_frames.h"

#include <bpf/libbpf.h>
#include <stdlib.h>

#include "user/base/containers.h"

/* How often to look for a description that waits behind another CPU's unfinished record. */
#define MAX_LOOKS 100

static uint32_t placeholder(struct v8_process *v8, const char *name)
{
	return sample_writer_frame(
		v8->samples, &(struct sample_frame_name){ .symbol = name, .object = JS_OBJECT });
}

/* A placeholder, unless a perf map or a jitdump names the code. */
static uint32_t unnamed_code(struct v8_process *v8, const struct runtime_site *site,
			     const char *name)
{
	uint32_t frame = placeholder(v8, name);

	return site->binary ? frame : code_map_frame(v8->code, site->pc, frame);
}

uint32_t v8_name_function(void *process, uint64_t id)
{
	struct v8_process *v8 = process;

	if (!v8->names || id < V8_FIRST_ID)
		return 0;
	uint32_t frame = v8_names_frame(v8->names, id);

	for (int look = 0; !frame && look < MAX_LOOKS; look++) {
		ring_buffer__consume(v8->records);
		frame = v8_names_frame(v8->names, id);
	}
	return frame;
}

static uint32_t function_frame(struct v8_process *v8, uint64_t id)
{
	uint32_t frame = v8_name_function(v8, id);

	v8->named_frames += frame != 0;
	return frame ?: placeholder(v8, JS_OBJECT);
}

static uint64_t function_at(struct v8_process *v8, const struct runtime_site *site)
{
	if (!v8->names)
		return V8_NO_FRAME;
	if (!site->stack)
		return v8_live_function(v8->live, site->frame_pointer);
	const struct runtime_frame *frame =
		bsearch(&site->frame_pointer, site->stack->frames, site->stack->count,
			sizeof(*frame), compare_leading_key);

	return frame ? frame->function : V8_NO_FRAME;
}

static bool has_function_above(const struct runtime_site *site)
{
	if (!site->stack)
		return true;
	for (size_t i = site->stack->count; i-- > 0;) {
		if (site->stack->frames[i].function >= V8_FIRST_ID)
			return site->stack->frames[i].frame_pointer > site->frame_pointer;
	}
	return false;
}

/*
 * Appends what a frame holds, and returns the new count. A stub's time is its caller's. `pc` is
 * where the function is in its generated code, or 0.
 */
static size_t append(struct v8_process *v8, const struct runtime_site *site, uint64_t function,
		     uint64_t pc, uint32_t *frames, size_t count)
{
	if (function >= V8_FIRST_ID) {
		uint32_t frame = function_frame(v8, function);

		if (pc && v8->inlined)
			count += v8_inlined_frames(v8->inlined, pc, function, frames + count,
						   MAX_FRAMES_OF_SITE - 1 - count);
		frames[count] = frame;
	} else if (function == V8_STUB) {
		if (has_function_above(site))
			return count;
		frames[count] = unnamed_code(v8, site, "[builtin]");
	} else if (function == V8_REGEXP || function == V8_WASM) {
		frames[count] = unnamed_code(v8, site, function == V8_WASM ? "[wasm]" : "[regexp]");
	} else {
		v8->unreadable_frames += function == V8_UNREADABLE;
		frames[count] = unnamed_code(v8, site, JS_OBJECT);
	}
	return count + 1;
}

/* These builtins are how a function runs before it is optimised, not something that it calls. */
static bool executes_functions(const char *builtin)
{
	return g_str_has_suffix(builtin, "Handler") ||
	       g_str_has_prefix(builtin, "Builtins_Interpreter") ||
	       g_str_has_prefix(builtin, "Builtins_Baseline");
}

size_t v8_name_site(void *process, const struct runtime_site *site,
		    uint32_t frames[MAX_FRAMES_OF_SITE])
{
	struct v8_process *v8 = process;
	uint64_t function = function_at(v8, site);
	bool is_builtin = site->symbol && g_str_has_prefix(site->symbol, "Builtins_");
	size_t count = 0;

	/* Without a symbol, only its frame tells a builtin from other assembly code. */
	if (site->binary && !site->symbol && v8->names && function <= V8_UNREADABLE) {
		frames[0] = site->native_frame;
		return 1;
	}
	if (site->symbol && !(is_builtin && executes_functions(site->symbol))) {
		if (site->is_leaf || !is_builtin || function < V8_FIRST_ID)
			frames[count++] = site->native_frame;
		if (!is_builtin)
			return count;
	} else if (!site->binary && site->is_leaf && site->stack && site->stack->leaf) {
		count = append(v8, site, site->stack->leaf, 0, frames, count);
	} else {
		return append(v8, site, function, site->binary ? site->leaf_caller : site->pc,
			      frames, count);
	}
	/*
	 * If the leaf has no frame, `function` is its caller's, which the frame pointer would skip.
	 */
	return function >= V8_FIRST_ID
		       ? append(v8, site, function, site->leaf_caller, frames, count)
		       : count;
}
