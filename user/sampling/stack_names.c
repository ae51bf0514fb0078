#include "user/sampling/stack_names.h"

#include <inttypes.h>
#include <string.h>

#include "arch/arch.h"
#include "user/base/containers.h"
#include "user/code/thunks.h"
#include "user/sampling/interleaving.h"
#include "user/sampling/kernel_frames.h"
#include "user/unwind/function_start.h"
#include "user/unwind/unwinder.h"

struct stack_namer {
	struct unwinder *unwinder;
	struct frame_namers *runtimes;
	struct sample_writer *samples;
	GArray *frames;
	struct kernel_frames *kernel;
	struct inlined_frames *inlined; /* or NULL */
	uint32_t kernel_frame;
};

struct stack_namer *stack_namer_new(struct sample_writer *samples, struct frame_namers *runtimes)
{
	struct stack_namer *namer = g_new(struct stack_namer, 1);

	*namer = (struct stack_namer){ unwinder_new(), runtimes, samples, ARRAY_NEW(uint32_t),
				       .kernel = kernel_frames_new(samples) };
	return namer;
}

void stack_namer_free(struct stack_namer *namer)
{
	if (!namer)
		return;
	unwinder_free(namer->unwinder);
	kernel_frames_free(namer->kernel);
	g_array_unref(namer->frames);
	g_free(namer);
}

void stack_namer_add_inlined(struct stack_namer *namer, struct inlined_frames *inlined)
{
	namer->inlined = inlined;
}

static uint32_t add_frame(const struct stack_namer *namer, const char *symbol, const char *object,
			  uint64_t offset)
{
	return sample_writer_frame(namer->samples, &(struct sample_frame_name){ .symbol = symbol,
										.object = object,
										.offset = offset });
}

static char *guess_name(struct module *module, uint64_t address)
{
	uint64_t start = function_start_guess(module, address);

	if (!start)
		return g_strdup("");
	return start == module->main
		       ? g_strdup("main")
		       : g_strdup_printf("%s+0x%" PRIx64, module->binary->name, start);
}

/* A function without a symbol is named after its start, as in a trace of calls. */
static char *name_at(struct module *module, uint64_t address, const struct code_site *site)
{
	const struct import *import = imports_by_stub(module_imports(module), address);

	if (site->shape == SHAPE_SIGNAL_RETURN)
		return g_strdup("[signal]");
	if (site->shape == SHAPE_OUTERMOST && !site->symbol)
		return g_strdup("_start");
	if (import)
		return g_strconcat(import->name, "@plt", NULL);
	if (!site->symbol && !site->rule)
		return guess_name(module, address);
	const struct function *function = module_function_at(module, address);
	const struct symbol *copied = thunk_copied_function(function);

	return g_strdup(copied ? module_function_at(module, copied->address)->name
			       : function->name);
}

/* Tells a static function from another of its name. A cold part counts as its function. */
static uint64_t static_offset(struct module *module, uint64_t address)
{
	const struct function *function = module_function_at(module, address);

	return function->symbol && function->symbol->binding == STB_LOCAL && !function->is_libcall
		       ? function->address - module->binary->base
		       : 0;
}

static uint32_t name_site(const struct stack_namer *namer, const struct native_frame *frame)
{
	struct module *module = frame->module;
	uint64_t address = frame->pc - frame->bias;

	if (!module)
		return add_frame(namer, "", "[anonymous]", 0);
	g_autofree char *name = name_at(module, address, frame->site);

	/* A system's libraries are nearly all stripped, so only the program is worth a word. */
	if (module->is_program && !frame->site->symbol && strstr(name, "+0x"))
		debug_file_warn_stripped(module->binary->name);
	return add_frame(namer, name, module->path,
			 frame->site->symbol ? static_offset(module, address) : 0);
}

/* A leaf without a frame has its return address where the call left it, or beneath one push. */
static uint64_t generated_caller(const struct captured_stack *captured)
{
	const struct arch_ops *arch = arch_of_this_program();
	const __u64 *registers = captured->sample->registers;
	uint64_t offset = registers[arch->stack_register] - captured->address, words[2] = { 0 };

	if (arch->link_register != REGISTER_NONE)
		words[0] = registers[arch->link_register];
	else if (offset < captured->bytes->len && captured->bytes->len - offset >= sizeof(words))
		memcpy(words, captured->bytes->data + offset, sizeof(words));
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		const struct mapping *mapping = mappings_find(captured->mappings, words[i]);

		if (mapping)
			return mapping->module ? 0 : words[i] - 1;
	}
	return 0;
}

static void name_frame(struct stack_namer *namer, const struct captured_stack *captured,
		       const struct native_frame *frame, bool is_leaf)
{
	struct code_site *site = frame->site;
	uint32_t frames[MAX_FRAMES_OF_SITE];

	if (!site->cookie)
		site->cookie = name_site(namer, frame);
	if (site->rule || site->shape != SHAPE_UNKNOWN) {
		g_array_append_val(namer->frames, site->cookie);
		return;
	}
	struct runtime_site generated = {
		.stack = captured->still_sleeps ? NULL : &captured->sample->runtime,
		.pc = frame->pc,
		.frame_pointer = frame->frame_pointer,
		.is_leaf = is_leaf,
		.binary = frame->module ? frame->module->binary : NULL,
		.symbol = site->symbol ? site->symbol->name : NULL,
		.native_frame = site->cookie,
		.leaf_caller = is_leaf ? generated_caller(captured) : 0,
	};

	g_array_append_vals(namer->frames, frames,
			    frame_namers_name(namer->runtimes, captured->pid, &generated, frames));
}

static void name_frames(struct stack_namer *namer, const struct captured_stack *captured,
			const struct unwound_stack *stack)
{
	struct interleaving interpreted;

	interleaving_begin(&interpreted, namer->runtimes, captured->pid, captured->tid,
			   captured->still_sleeps ? NULL : &captured->sample->runtime, stack);
	for (unsigned i = 0; i < stack->frames->len; i++) {
		const struct native_frame *frame =
			&g_array_index(stack->frames, struct native_frame, i);

		if (interleaving_add(&interpreted, frame, namer->frames))
			continue;
		unsigned before = namer->frames->len;

		name_frame(namer, captured, frame, !i);
		/* A site that a runtime has named in its own way is left alone. */
		if (namer->inlined && namer->frames->len == before + 1 &&
		    *ARRAY_LAST(uint32_t, namer->frames) == frame->site->cookie)
			inlined_frames_expand(namer->inlined, frame, namer->frames);
	}
	interleaving_end(&interpreted, namer->frames);
}

struct named_stack stack_of_kernel(struct stack_namer *namer,
				   const struct ring_kernel_stack *kernel)
{
	if (!namer->kernel_frame)
		namer->kernel_frame = add_frame(namer, KERNEL_MODULE, KERNEL_MODULE, 0);
	g_array_set_size(namer->frames, 0);
	if (kernel)
		kernel_frames_name(namer->kernel, kernel, namer->frames);
	g_array_append_val(namer->frames, namer->kernel_frame);
	return (struct named_stack){ (const uint32_t *)namer->frames->data, namer->frames->len,
				     .is_whole = true };
}

struct named_stack stack_name(struct stack_namer *namer, const struct captured_stack *captured)
{
	const struct ring_sample *sample = captured->sample;
	struct stack_copy copy = {
		.registers = sample->registers,
		.address = captured->address,
		.bytes = captured->bytes,
		.memory_fd = -1,
		.code = sample->code,
		.stepped_original = sample->stepped_original,
		.stepped_copy = sample->stepped_copy,
		.after_breakpoint = sample->after_breakpoint,
		.has_runtime_frames = sample->runtime.count || sample->runtime.leaf,
		.goroutine =
			sample->runtime.task && sample->runtime.count ? &sample->runtime : NULL,
	};
	struct unwound_stack stack = unwinder_walk(namer->unwinder, captured->mappings, &copy);

	g_array_set_size(namer->frames, 0);
	if (sample->in_kernel)
		stack_of_kernel(namer, captured->kernel);
	name_frames(namer, captured, &stack);
	if (!namer->frames->len)
		g_array_append_vals(namer->frames,
				    &(uint32_t){ add_frame(namer, "", "[unknown]", 0) }, 1);
	return (struct named_stack){ (const uint32_t *)namer->frames->data, namer->frames->len,
				     stack.is_whole, stack.stack_end };
}
