#include "user/plan/patch/limits.h"

#include "user/binary/landing_pads.h"

const char *plan_reason_against_stubs(const struct plan *plan)
{
	if (plan->options.reason_against_stubs)
		return plan->options.reason_against_stubs;
	if (selector_actions(plan->selector) & ACTION_READ)
		return "read= would count the memory and the instructions of stubs";
	if (watch_points_exist(&plan->options.watch))
		return "--watch reads in the kernel at every hit";
	return plan->options.uretprobes ? "of --exits=uretprobe" : NULL;
}

const char *program_reason_against_stubs(const struct module *program)
{
	if (!program->binary->arch->stubs)
		return "stubs exist only for x86-64";
	if (program->runtime->has_small_stacks)
		return "the program's stacks have no room for a stub";
	if (program->plan->has_all_entries && plan_of(program)->options.mutes_large_programs &&
	    !(selector_actions(plan_of(program)->selector) & ACTION_PATCH))
		return "under -t the governor has to take a large program's busiest probes out";
	return NULL;
}

bool module_can_be_patched(const struct module *module)
{
	const struct binary *binary = module->binary;

	/* The kernel restarts a sequence only if it finds the thread at the sequence's address. */
	return binary->arch->stubs && !module->runtime->has_small_stacks &&
	       !binary->relocates_code && !elf_has_section(binary->elf, "__rseq_cs");
}

/* The keeper follows a thread from a hook, and a runtime may copy a builtin with its patches. */
bool probe_can_be_patched(const struct probe *probe)
{
	return !(probe->roles & VITAL_ROLES) && skip_reason_of(probe->owner) != SKIP_BUILTIN;
}

static bool uses_any(struct module *module, const char *const *names)
{
	if (module->binary->has_interpreter || !module->binary->is_executable)
		return imports_any(module_imports(module), names);
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (g_strv_contains(names, symbol->name))
			return true;
	}
	return false;
}

/* With -fnon-call-exceptions, a landing pad can serve a run of instructions that has no call. */
static bool catches_faults(struct module *module)
{
	g_autoptr(GArray) pads = ARRAY_NEW(struct landing_pad);
	struct instruction instruction;

	ARRAY_FOREACH (const struct code_range, range, frames_ranges(module_frames(module)))
		landing_pads_read(module->binary, range, pads);
	ARRAY_FOREACH (const struct landing_pad, pad, pads) {
		struct code_reader reader =
			module_reader(module, pad->start, pad->start + pad->size);
		bool has_fault = false;

		while (code_read(&reader, &instruction) && instruction.kind != INSTRUCTION_CALL) {
			has_fault |= instruction.may_fault;
			if (reader.next == reader.end && has_fault)
				return true;
		}
	}
	return false;
}

static bool unwinds_from_faults(struct module *module)
{
	static const char *const installers[] = { "sigaction",	   "signal", "bsd_signal",
						  "__sysv_signal", "sigset", NULL };
	static const char *const walkers[] = { "backtrace", "_Unwind_Backtrace", "unw_backtrace",
					       "_ULx86_64_step", NULL };
	/* These libraries have both. */
	static const char *const runtimes[] = { "__?san_init", "__gnat_initialize", NULL };

	if (module->is_stdlib || module->runtime->lets_native_faults_kill)
		return false;
	return imports_any(module_imports(module), runtimes) ||
	       (uses_any(module, installers) &&
		(uses_any(module, walkers) || catches_faults(module)));
}

bool module_keeps_faults(struct module *module)
{
	struct plan *plan = plan_of(module);

	/* A handler sees the faults of all modules. */
	for (; plan->modules_checked_for_faults < plan->modules->len;
	     plan->modules_checked_for_faults++)
		plan->keeps_faults =
			plan->keeps_faults ||
			unwinds_from_faults(plan->modules->pdata[plan->modules_checked_for_faults]);
	return plan->keeps_faults;
}
