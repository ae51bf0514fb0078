#include "user/record/uprobe/copied_code.h"

#include <fcntl.h>

#include "user/proc/proc.h"

#define REMOVAL_DEADLINE_NS (50 * NS_PER_SEC)
#define REMOVAL_POLL_US 1000
/* The longest on any CPU. */
#define BREAKPOINT_BYTES 4

#define TO_LARGE_PAGES \
	"copies its code to large pages, where probes cannot work, so its functions are not seen; start it without --use-largepages"
#define OF_BUILTINS \
	"copied V8's builtins, as it does once its file is replaced, so its probes were taken out and nothing later is seen; record without -E node:job and --js, or give node --no-short-builtin-calls"

static void exclude(struct probed_process *probed, const struct module *module, const char *reason)
{
	probed->process->copied_module = module;
	links_exclude(probed->links, module);
	outcome_note(probed->uprobes->source.outcome, "%s %s", module->binary->name, reason);
}

static bool asks_for_large_pages(int pid)
{
	g_autofree char *arguments = proc_read_list(pid, "cmdline"),
			*environment = proc_read_list(pid, "environ");
	g_autofree char *both = g_strjoin(" ", arguments, environment, NULL);

	return g_regex_match_simple("--use[-_]largepages[= \"]+(on|silent)", both, G_REGEX_RAW, 0);
}

/* A process's title can overwrite its arguments, so its mappings are checked too. */
static bool has_made_copy(const struct process *process, const struct module *module)
{
	uint64_t mapped = 0;

	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(process->code))
		mapped += mapping->module == module ? mapping->end - mapping->start : 0;
	return mapped < module->binary->code_size / 2;
}

void copied_code_avoid(struct probed_process *probed)
{
	const struct process *process = probed->process;

	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(process->code)) {
		const struct module *module = mapping->module;

		if (module && module->runtime->text_mover && module->is_program &&
		    (has_made_copy(process, module) || asks_for_large_pages(process->pid)))
			exclude(probed, module, TO_LARGE_PAGES);
	}
}

/*
 * Without uprobe_multi, no link closes while a thread waits, so the breakpoints are overwritten
 * here. The kernel does not mind finding them gone.
 */
static void restore_code(const struct process *process, const struct module *module, uint64_t bias)
{
	AUTO(fd) int memory = proc_open(process->pid, "mem", O_WRONLY);

	POINTERS_FOREACH (const struct probe, probe, module->plan->probes) {
		const uint8_t *original =
			binary_bytes(module->binary, probe->address, BREAKPOINT_BYTES);

		if (original)
			(void)!pwrite(memory, original, BREAKPOINT_BYTES, bias + probe->address);
	}
}

void copied_code_clear(struct probed_process *probed, const struct function *copier)
{
	const struct module *module = copier->module;
	const struct process *process = probed->process;
	uint64_t deadline = now_ns() + REMOVAL_DEADLINE_NS, bias = 0;

	exclude(probed, module,
		g_str_equal(copier->name, module->runtime->text_mover) ? TO_LARGE_PAGES
								       : OF_BUILTINS);
	mappings_bias(process_code_mappings(process->code), module, &bias);
	if (tracer_single_probes(probed->uprobes->source.tracer))
		restore_code(process, module, bias);
	/* close() blocks on the waiting thread, but restores the code first, so watch the code. */
	POINTERS_FOREACH (const struct probe, probe, module->plan->probes) {
		uint8_t original = *binary_bytes(module->binary, probe->address, 1), current;

		/* A stub's patch is no breakpoint, and is never taken out. */
		while (!process_has_stub(process, probe) &&
		       pread(process->memory_fd, &current, 1, bias + probe->address) == 1 &&
		       current != original && now_ns() < deadline)
			g_usleep(REMOVAL_POLL_US);
	}
}
