#include "user/sampling/kernel_frames.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <symbols.skel.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"

#define SYMBOLS_FILE "/proc/kallsyms"
/* On some kernels the list starts with per-CPU variables, the first few of which lie at 0. */
#define LINES_TRIED 16

enum frame_role {
	ROLE_PLAIN,
	ROLE_ENTRY_CODE, /* the way from user mode, which the frame [kernel] stands for */
	ROLE_INTERRUPT,	 /* the outermost frame of an interrupt */
	ROLE_SCHEDULER,
};

struct kernel_symbol {
	uint64_t address;
	const char *name;
	enum frame_role role;
	uint32_t frame; /* 0 until a stack keeps it */
};

struct kernel_frames {
	struct sample_writer *samples;
	struct symbols_bpf *bpf; /* NULL until the first stack */
	bool has_failed;
	GHashTable *symbols; /* a set of struct kernel_symbol, by address */
	GStringChunk *names;
};

struct error *kernel_frames_check(void)
{
	FILE *file = fopen(SYMBOLS_FILE, "re");
	unsigned long long address = 0;

	if (!file)
		return error_errno(errno, "cannot read " SYMBOLS_FILE);
	for (int i = 0; i < LINES_TRIED && !address && fscanf(file, "%llx%*[^\n]", &address) == 1;)
		i++;
	fclose(file);
	return address ? NULL
		       : error_hint(
				 error_new(SYMBOLS_FILE " hides the kernel's symbols"),
				 "run it with sudo or CAP_SYSLOG, and kernel.kptr_restrict below 2");
}

struct kernel_frames *kernel_frames_new(struct sample_writer *samples)
{
	struct kernel_frames *frames = g_new(struct kernel_frames, 1);

	*frames = (struct kernel_frames){ samples,
					  .symbols = g_hash_table_new_full(
						  g_int64_hash, g_int64_equal, g_free, NULL),
					  .names = g_string_chunk_new(4096) };
	return frames;
}

void kernel_frames_free(struct kernel_frames *frames)
{
	symbols_bpf__destroy(frames->bpf);
	g_hash_table_unref(frames->symbols);
	g_string_chunk_free(frames->names);
	g_free(frames);
}

static enum frame_role role_of(const char *name)
{
	static const struct {
		const char *pattern;
		enum frame_role role;
	} roles[] = {
		{ "entry_SYSCALL_*", ROLE_ENTRY_CODE }, { "do_syscall_64", ROLE_ENTRY_CODE },
		{ "x64_sys_call", ROLE_ENTRY_CODE },	{ "asm_exc_*", ROLE_ENTRY_CODE },
		{ "el0t_64_sync*", ROLE_ENTRY_CODE },	{ "*el0_svc*", ROLE_ENTRY_CODE },
		{ "invoke_syscall*", ROLE_ENTRY_CODE }, { "ret_fast_syscall", ROLE_ENTRY_CODE },
		{ "asm_sysvec_*", ROLE_INTERRUPT },	{ "asm_common_interrupt", ROLE_INTERRUPT },
		{ "el??_64_irq", ROLE_INTERRUPT },	{ "__schedule", ROLE_SCHEDULER },
		{ "schedule", ROLE_SCHEDULER },		{ "__switch_to", ROLE_SCHEDULER },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
		if (g_pattern_match_simple(roles[i].pattern, name))
			return roles[i].role;
	}
	return ROLE_PLAIN;
}

/* Reading all of /proc/kallsyms would take a tenth of a second, so the kernel is asked for each. */
static const char *ask_kernel(struct kernel_frames *frames, uint64_t address)
{
	static const char *const wrappers[] = { "__x64_sys_", "__ia32_sys_", "__arm64_sys_",
						"__se_sys_", "__do_sys_" };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));
	char *name = frames->bpf->bss->name;

	/* The kernel prints an address that has no symbol in hex. */
	if (bpf_prog_test_run_opts(bpf_program__fd(frames->bpf->progs.name_address), &run) ||
	    run.retval || g_ascii_isdigit(*name))
		return "";
	/* It appends " [module]". */
	name[strcspn(name, " ")] = '\0';
	/* A system call's wrappers then have the name that -k gives it, on every CPU. */
	for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
		if (g_str_has_prefix(name, wrappers[i]))
			name = strstr(name, "sys_");
	}
	return g_string_chunk_insert_const(frames->names, name);
}

static struct kernel_symbol *symbol_at(struct kernel_frames *frames, uint64_t address)
{
	struct kernel_symbol *symbol = g_hash_table_lookup(frames->symbols, &address);

	if (symbol)
		return symbol;
	const char *name = ask_kernel(frames, address);

	symbol = g_memdup2(&(struct kernel_symbol){ address, name, role_of(name), 0 },
			   sizeof(*symbol));
	g_hash_table_add(frames->symbols, symbol);
	return symbol;
}

static bool is_ready(struct kernel_frames *frames)
{
	if (frames->bpf || frames->has_failed)
		return frames->bpf;
	frames->bpf = symbols_bpf__open_and_load();
	frames->has_failed = !frames->bpf;
	if (frames->has_failed)
		warn_missing("kernel functions are not named: %s", g_strerror(errno));
	return frames->bpf;
}

/* Returns how many of the innermost frames only show how the sample came to be taken. */
static unsigned count_own(struct kernel_symbol *const *symbols, unsigned count, unsigned origin)
{
	unsigned own = 0;

	if (origin == STACK_OF_CLOCK)
		return 0;
	enum frame_role last = origin == STACK_OF_TICK ? ROLE_INTERRUPT : ROLE_SCHEDULER;

	while (own < count && symbols[own]->role != last)
		own++;
	if (own == count)
		return origin == STACK_OF_SLEEPER ? 0 : count;
	own++;
	while (last == ROLE_SCHEDULER && own < count && symbols[own]->role == last)
		own++;
	return own;
}

void kernel_frames_name(struct kernel_frames *frames, const struct ring_kernel_stack *stack,
			GArray *ids)
{
	struct kernel_symbol *symbols[MAX_KERNEL_FRAMES];
	unsigned count = is_ready(frames) ? MIN(stack->count, MAX_KERNEL_FRAMES) : 0;

	/* A return address may lie past the end of its function. An interrupted one does not. */
	for (unsigned i = 0; i < count; i++) {
		bool is_exact = i ? symbols[i - 1]->role == ROLE_INTERRUPT
				  : stack->head.flags == STACK_OF_CLOCK;

		symbols[i] = symbol_at(frames, stack->addresses[i] - !is_exact);
	}
	unsigned first = count_own(symbols, count, stack->head.flags);

	while (count > first && symbols[count - 1]->role == ROLE_ENTRY_CODE)
		count--;
	for (unsigned i = first; i < count; i++) {
		if (i > first && symbols[i]->name == symbols[i - 1]->name &&
		    g_str_has_prefix(symbols[i]->name, "sys_"))
			continue;
		if (!symbols[i]->frame)
			symbols[i]->frame = sample_writer_frame(
				frames->samples,
				&(struct sample_frame_name){ .symbol = symbols[i]->name,
							     .object = KERNEL_MODULE });
		g_array_append_val(ids, symbols[i]->frame);
	}
}
