#include "user/runtime/v8/v8_frames.h"

#include <bpf/libbpf.h>
#include <stdlib.h>

#include "user/base/containers.h"

/* How often to look for a description that waits behind another CPU's unfinished record. */
#define MAX_LOOKS 100

static uint32_t placeholder(const struct v8_namer *namer, const char *name)
{
	return sample_writer_frame(
		namer->samples, &(struct sample_frame_name){ .symbol = name, .object = JS_OBJECT });
}

/* A perf map or jitdump may know better. */
static uint32_t unnamed_code(const struct v8_namer *namer, const struct runtime_site *site,
			     const char *name)
{
	uint32_t frame = placeholder(namer, name);

	return site->binary ? frame : code_map_frame(namer->code, site->pc, frame);
}

static uint32_t function_frame(const struct v8_namer *namer, uint64_t id)
{
	uint32_t frame = v8_names_frame(namer->v8->names, id);

	for (int look = 0; !frame && look < MAX_LOOKS; look++) {
		ring_buffer__consume(namer->records);
		frame = v8_names_frame(namer->v8->names, id);
	}
	namer->v8->named_frames += frame != 0;
	return frame ?: placeholder(namer, JS_OBJECT);
}

static uint64_t function_at(const struct v8_namer *namer, const struct runtime_site *site)
{
	if (!namer->v8->names)
		return V8_NO_FRAME;
	if (!site->stack)
		return v8_live_function(namer->v8->live, site->frame_pointer);
	const struct v8_frame *frame =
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

/* Appends what a frame holds, and returns the new count. A stub's time is its caller's. */
static size_t append(const struct v8_namer *namer, const struct runtime_site *site,
		     uint64_t function, uint32_t *frames, size_t count)
{
	if (function >= V8_FIRST_ID) {
		frames[count] = function_frame(namer, function);
	} else if (function == V8_STUB) {
		if (has_function_above(site))
			return count;
		frames[count] = unnamed_code(namer, site, "[builtin]");
	} else if (function == V8_REGEXP || function == V8_WASM) {
		frames[count] =
			unnamed_code(namer, site, function == V8_WASM ? "[wasm]" : "[regexp]");
	} else {
		namer->v8->unreadable_frames += function == V8_UNREADABLE;
		frames[count] = unnamed_code(namer, site, JS_OBJECT);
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

size_t v8_name_site(const struct v8_namer *namer, const struct runtime_site *site,
		    uint32_t frames[RUNTIME_MAX_FRAMES])
{
	uint64_t function = function_at(namer, site);
	bool is_builtin = site->symbol && g_str_has_prefix(site->symbol, "Builtins_");
	size_t count = 0;

	/* Without a symbol, only its frame tells a builtin from other assembly code. */
	if (site->binary && !site->symbol && namer->v8->names && function <= V8_UNREADABLE) {
		frames[0] = site->native_frame;
		return 1;
	}
	if (site->symbol && !(is_builtin && executes_functions(site->symbol))) {
		if (site->is_leaf || !is_builtin || function < V8_FIRST_ID)
			frames[count++] = site->native_frame;
		if (!is_builtin)
			return count;
	} else if (!site->binary && site->is_leaf && site->stack && site->stack->leaf) {
		count = append(namer, site, site->stack->leaf, frames, count);
	} else {
		return append(namer, site, function, frames, count);
	}
	/* If the leaf has no frame, this is its caller's, which stepping to the next will skip. */
	return function >= V8_FIRST_ID ? append(namer, site, function, frames, count) : count;
}
