#include "user/unwind/unwinder.h"

#include "schema/sample_ring.h"
#include "user/base/containers.h"
#include "user/unwind/unwind_steps.h"

#define MAX_FRAMES (1 << 20)
/* A signal frame or a leaf may have the stack pointer of its caller; a run of them is a loop. */
#define MAX_FRAMES_IN_PLACE 4
/* The longest instruction and the breakpoint after it. */
#define STEPPED_COPY_BYTES 16
#define WINDOW_BYTES (64 << 10)
/* One frame's saved registers lie within this much of each other. */
#define WINDOW_MARGIN 1024

struct unwinder {
	const struct arch_ops *arch;
	const struct unwind_ops *ops;
	GHashTable *sites; /* for each module, a table of struct code_site by address */
	struct code_site anonymous;
	GArray *frames;
	uint8_t window[WINDOW_BYTES];
};

struct walk {
	struct unwinder *unwinder;
	GArray *mappings;
	const struct stack_copy *copy;
	struct stack_memory memory; /* the copy, until a frame lies outside it */
	struct frame_state state;
	uint64_t address_mask;
	const struct mapping *mapping; /* of the last frame, or NULL */
	GHashTable *sites;	       /* of its module */
};

struct unwinder *unwinder_new(void)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->arch = arch_of_this_program();
	unwinder->ops = unwinder->arch->unwind;
	unwinder->sites = table_new((GDestroyNotify)g_hash_table_unref);
	unwinder->frames = ARRAY_NEW(struct native_frame);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	g_hash_table_unref(unwinder->sites);
	g_array_unref(unwinder->frames);
	g_free(unwinder);
}

static uint64_t stack_pointer(const struct walk *walk)
{
	return walk->state.registers[walk->unwinder->arch->dwarf_stack_register];
}

static bool is_live(const struct walk *walk)
{
	return walk->copy->memory_fd >= 0;
}

static GHashTable *sites_of(struct unwinder *unwinder, struct module *module)
{
	GHashTable *sites = g_hash_table_lookup(unwinder->sites, module);

	if (!sites)
		g_hash_table_insert(unwinder->sites, module,
				    sites = table_new((GDestroyNotify)code_site_free));
	return sites;
}

/* Sets the frame's module and site. False if its pc lies in no mapping. */
static bool locate(struct walk *walk, struct native_frame *frame)
{
	const struct mapping *mapping = walk->mapping;

	if (!mapping || frame->pc < mapping->start || frame->pc >= mapping->end) {
		mapping = walk->mapping = mappings_find(walk->mappings, frame->pc);
		walk->sites = NULL;
	}
	frame->module = mapping ? mapping->module ?: mapping->vdso : NULL;
	frame->site = &walk->unwinder->anonymous;
	if (!frame->module)
		return mapping;
	uint64_t address = frame->pc - mapping->bias;

	frame->bias = mapping->bias;
	walk->sites = walk->sites ?: sites_of(walk->unwinder, frame->module);
	frame->site = g_hash_table_lookup(walk->sites, KEY(address));
	if (!frame->site)
		g_hash_table_insert(walk->sites, KEY(address),
				    frame->site = code_site_new(frame->module, address));
	return true;
}

/* The bytes pushed so far if the leaf is in a prologue or an epilogue, and otherwise -1. */
static int depth_outside_frame(const struct walk *walk, const struct native_frame *frame)
{
	const struct stack_copy *copy = walk->copy;
	uint8_t code[SAMPLE_CODE_BYTES];

	/* The runtime puts back the frame that the frame pointer skips. */
	if (walk->unwinder->frames->len ||
	    (copy->has_runtime_frames && (!frame->module || frame->module->runtime->shares_frames)))
		return -1;
	if (!copy->code && pread(copy->memory_fd, code, sizeof(code), frame->pc) != sizeof(code))
		return -1;
	return walk->unwinder->ops->depth_outside_frame(copy->code ?: code);
}

static enum unwind_step step(struct walk *walk, const struct native_frame *frame)
{
	const struct arch_ops *arch = walk->unwinder->arch;
	const struct code_site *site = frame->site;
	struct stack_memory *memory = &walk->memory;
	struct frame_state *state = &walk->state;

	if (site->rule)
		return unwind_rule_apply(site->rule, memory, state);
	if (site->shape == SHAPE_OUTERMOST || (site->shape == SHAPE_CLONE && !state->interrupted))
		return STEP_OUTERMOST;
	if (site->shape == SHAPE_SIGNAL_RETURN)
		return unwind_out_of_signal(arch, memory, state);
	if (site->shape != SHAPE_UNKNOWN)
		return state->interrupted ? unwind_without_frame(arch, memory, state, 0)
					  : STEP_FAILED;
	if (!walk->unwinder->ops->chains_frames)
		return STEP_FAILED;
	int depth = depth_outside_frame(walk, frame);

	return depth < 0 ? unwind_by_frame_pointer(arch, memory, state)
			 : unwind_without_frame(arch, memory, state, depth);
}

/* Outer frames do not change while the inner ones run, so they can be read late. */
static enum unwind_step step_in_live_stack(struct walk *walk, const struct native_frame *frame)
{
	struct stack_memory *memory = &walk->memory;
	struct frame_state before = walk->state;

	memory->missed = 0;
	enum unwind_step result = step(walk, frame);
	uint64_t start = memory->missed - WINDOW_MARGIN;
	ssize_t size = memory->missed ? pread(walk->copy->memory_fd, walk->unwinder->window,
					      WINDOW_BYTES, start)
				      : 0;

	if (size <= 0)
		return result;
	*memory =
		(struct stack_memory){ start, walk->unwinder->window, size, memory->word_bytes, 0 };
	walk->state = before;
	return step(walk, frame);
}

/* A stepped call leaves a return address in the copy too, until the kernel corrects it. */
static uint64_t plain_address(const struct walk *walk, uint64_t pc)
{
	const struct stack_copy *copy = walk->copy;

	pc &= walk->address_mask;
	return copy->stepped_copy && pc - copy->stepped_copy < STEPPED_COPY_BYTES
		       ? copy->stepped_original + (pc - copy->stepped_copy)
		       : pc;
}

static bool leads_to_goroutine(const struct walk *walk, const struct code_site *site)
{
	const struct runtime_stack *goroutine = walk->copy->goroutine;

	return goroutine &&
	       site->stack_use == (goroutine->frames[0].function ? STACK_SWITCHES : STACK_BORROWS);
}

/* Returns NULL if the pc lies in no file. The runtime's stand-in for a switch is left out. */
static const struct code_site *add_listed_frame(struct walk *walk, uint64_t pc, bool *is_bare)
{
	struct native_frame frame = { .pc = pc };

	if (!locate(walk, &frame) || !frame.module)
		return NULL;
	if (frame.site->stack_use != STACK_SWITCHES)
		g_array_append_val(walk->unwinder->frames, frame);
	if (is_bare)
		*is_bare = frames_is_bare_at(module_frames(frame.module), pc - frame.bias);
	return frame.site;
}

/* Returns whether it reached the start of the goroutine. */
static bool add_goroutine_frames(struct walk *walk)
{
	const struct runtime_stack *goroutine = walk->copy->goroutine;
	const struct runtime_frame *saved = goroutine->frames;
	const struct code_site *last = NULL;
	bool is_bare = false;

	if (saved->function && !(last = add_listed_frame(walk, saved->function, &is_bare)))
		return false;
	if (is_bare && !(last = add_listed_frame(walk, saved->frame_pointer - 1, NULL)))
		return false;
	for (unsigned i = 1; i < MIN(goroutine->count, MAX_RUNTIME_FRAMES); i++) {
		if (!(last = add_listed_frame(walk, goroutine->frames[i].function - 1, NULL)))
			return false;
	}
	return last && last->shape == SHAPE_OUTERMOST;
}

/* Returns whether it reached the start of the thread. */
static bool walk_frames(struct walk *walk)
{
	GArray *frames = walk->unwinder->frames;
	struct frame_state *state = &walk->state;

	state->pc = plain_address(walk, state->pc);
	for (unsigned in_place = 0; in_place < MAX_FRAMES_IN_PLACE && frames->len < MAX_FRAMES;) {
		uint64_t below = stack_pointer(walk);
		struct native_frame frame = {
			.pc = state->pc - !state->interrupted,
			.frame_pointer = state->registers[walk->unwinder->ops->frame_pointer],
		};

		if (!locate(walk, &frame) && !is_live(walk))
			return false;
		if (leads_to_goroutine(walk, frame.site)) {
			g_array_append_val(frames, frame);
			return add_goroutine_frames(walk);
		}
		enum unwind_step result =
			is_live(walk) ? step_in_live_stack(walk, &frame) : step(walk, &frame);

		state->pc = plain_address(walk, state->pc);
		/* A hole in a copy reads as zeros too. */
		if (result == STEP_TO_CALLER && !state->pc && is_live(walk))
			result = STEP_OUTERMOST;
		if (result == STEP_TO_CALLER) {
			frame.address = stack_pointer(walk);
			frame.return_address = state->pc;
		}
		g_array_append_val(frames, frame);
		if (result != STEP_TO_CALLER || (frame.address < below && !is_live(walk)))
			return result == STEP_OUTERMOST;
		/* A frame in the link register takes no stack: only the copy's size ends a loop. */
		bool is_past_copy =
			!is_live(walk) && frame.address - walk->memory.address > walk->memory.size;

		if (is_past_copy)
			walk->memory.missed = frame.address;
		in_place = is_past_copy || frame.address == below ? in_place + 1 : 0;
	}
	return false;
}

static struct unwound_stack walk_from(struct unwinder *unwinder, GArray *mappings,
				      const struct stack_copy *copy, uint64_t pc)
{
	const struct arch_ops *arch = unwinder->arch;
	struct walk walk = {
		.unwinder = unwinder,
		.mappings = mappings,
		.copy = copy,
		.memory = { copy->address, copy->bytes->data, copy->bytes->len, arch->word_bytes,
			    0 },
		.state = { .pc = pc, .interrupted = true },
		.address_mask = unwind_address_mask(
			arch, mappings->len ? ARRAY_LAST(struct mapping, mappings)->start : 0),
	};

	for (unsigned i = 0; i < MIN(arch->dwarf_register_count, MAX_DWARF_REGISTERS); i++)
		walk.state.registers[i] = copy->registers[arch->dwarf_registers[i]];
	g_array_set_size(unwinder->frames, 0);
	bool is_whole = walk_frames(&walk);

	return (struct unwound_stack){ unwinder->frames, is_whole,
				       is_whole ? stack_pointer(&walk) : walk.memory.missed };
}

struct unwound_stack unwinder_walk(struct unwinder *unwinder, GArray *mappings,
				   const struct stack_copy *copy)
{
	uint64_t pc = copy->registers[unwinder->arch->pc_register];
	struct unwound_stack stack = walk_from(unwinder, mappings, copy, pc);

	/*
	 * x86 leaves the pc after a probe's breakpoint until the kernel moves it back, and nothing
	 * tells that from a one-byte instruction that the kernel has emulated.
	 */
	if (stack.is_whole || !copy->after_breakpoint)
		return stack;
	stack = walk_from(unwinder, mappings, copy, pc - 1);
	return stack.is_whole ? stack : walk_from(unwinder, mappings, copy, pc);
}
