#include "user/unwind/unwind.h"

#include "user/base/containers.h"
#include "user/unwind/unwind_steps.h"

#define MAX_FRAMES (1 << 20)
#define WINDOW_BYTES (64 << 10)
/* One frame's saved registers lie within this much of each other. */
#define WINDOW_MARGIN 1024
#define SIGNAL_RETURN_BYTES 8

struct unwinder {
	const struct arch_ops *arch;
	GArray *mappings;
	GHashTable *rules; /* by address; NULL where there is none */
};

struct walk {
	struct unwinder *unwinder;
	const struct stack_copy *copy;
	struct stack_memory memory; /* the copy, until a frame lies outside it */
	uint8_t *window;
	struct frame_state state;
};

struct unwinder *unwinder_new(const struct memory_map *map)
{
	GArray *mappings = memory_map_mappings(map);

	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (!mapping->module)
			continue;
		struct unwinder *unwinder = g_new(struct unwinder, 1);

		*unwinder = (struct unwinder){ mapping->module->binary->arch, g_array_ref(mappings),
					       table_new(g_free) };
		return unwinder;
	}
	return NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	g_array_unref(unwinder->mappings);
	g_hash_table_unref(unwinder->rules);
	g_free(unwinder);
}

static const struct unwind_rule *rule_at(struct unwinder *unwinder, const struct mapping *mapping,
					 uint64_t pc)
{
	void *rule = NULL;

	if (!mapping->module || g_hash_table_lookup_extended(unwinder->rules, KEY(pc), NULL, &rule))
		return rule;
	g_autofree Dwarf_Frame *row =
		frames_row_at(module_frames(mapping->module), pc - mapping->bias);

	rule = row ? unwind_rule_new(row, unwinder->arch) : NULL;
	g_hash_table_insert(unwinder->rules, KEY(pc), rule);
	return rule;
}

static bool is_at_signal_return(const struct walk *walk)
{
	const struct arch_ops *arch = walk->unwinder->arch;
	uint8_t code[SIGNAL_RETURN_BYTES];

	return arch->is_signal_return &&
	       pread(walk->copy->memory_fd, code, sizeof(code), walk->state.pc) == sizeof(code) &&
	       arch->is_signal_return(code, sizeof(code));
}

static enum unwind_step step(struct walk *walk, uint64_t pc)
{
	const struct arch_ops *arch = walk->unwinder->arch;
	const struct mapping *mapping = array_floor(walk->unwinder->mappings, pc);
	bool is_mapped = mapping && pc < mapping->end;
	const struct unwind_rule *rule = is_mapped ? rule_at(walk->unwinder, mapping, pc) : NULL;

	if (rule)
		return unwind_rule_apply(rule, &walk->memory, &walk->state);
	if (is_at_signal_return(walk))
		return unwind_out_of_signal(arch, &walk->memory, &walk->state);
	if (walk->state.interrupted && is_mapped && mapping->module &&
	    imports_in_plt(module_imports(mapping->module), pc - mapping->bias))
		return unwind_without_frame(arch, &walk->memory, &walk->state, 0);
	return unwind_by_frame_pointer(arch, &walk->memory, &walk->state);
}

/* Outer frames do not change while the inner ones run, so they can be read late. */
static bool move_window(struct walk *walk, uint64_t address)
{
	ssize_t size = pread(walk->copy->memory_fd, walk->window, WINDOW_BYTES, address);

	if (size <= 0)
		return false;
	walk->memory.address = address;
	walk->memory.bytes = walk->window;
	walk->memory.size = size;
	return true;
}

static enum unwind_step step_with_enough_stack(struct walk *walk, uint64_t pc)
{
	struct frame_state before = walk->state;

	walk->memory.missed = 0;
	enum unwind_step result = step(walk, pc);

	if (!walk->memory.missed || !move_window(walk, walk->memory.missed - WINDOW_MARGIN))
		return result;
	walk->state = before;
	return step(walk, pc);
}

bool unwinder_walk(struct unwinder *unwinder, const struct stack_copy *copy, GArray *frames)
{
	const struct arch_ops *arch = unwinder->arch;
	uint64_t mask =
		unwind_address_mask(arch, ARRAY_LAST(struct mapping, unwinder->mappings)->start);
	g_autofree uint8_t *window = g_malloc(WINDOW_BYTES);
	struct walk walk = {
		.unwinder = unwinder,
		.copy = copy,
		.memory = { copy->address, copy->bytes->data, copy->bytes->len, arch->word_bytes,
			    0 },
		.window = window,
		.state = { .pc = copy->registers[arch->pc_register], .interrupted = true },
	};

	for (unsigned i = 0; i < arch->dwarf_register_count; i++)
		walk.state.registers[i] = copy->registers[arch->dwarf_registers[i]];
	while (frames->len < MAX_FRAMES) {
		struct native_frame frame = { .pc = walk.state.pc - !walk.state.interrupted };
		uint64_t below = walk.state.registers[arch->dwarf_stack_register];
		enum unwind_step result = step_with_enough_stack(&walk, frame.pc);
		/* A frame's canonical address is its caller's stack pointer. */
		uint64_t address = walk.state.registers[arch->dwarf_stack_register];

		walk.state.pc &= mask;
		/* A frame that is its own caller would be so for ever. */
		if (result == STEP_TO_CALLER && address == below && walk.state.pc == frame.pc + 1)
			result = STEP_FAILED;
		if (result != STEP_TO_CALLER || !walk.state.pc) {
			g_array_append_val(frames, frame);
			return result != STEP_FAILED;
		}
		frame.address = address;
		frame.return_address = walk.state.pc;
		g_array_append_val(frames, frame);
	}
	return false;
}
