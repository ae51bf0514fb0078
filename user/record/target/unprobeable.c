#include "user/record/target/unprobeable.h"

#include <sys/utsname.h>

#include "user/base/containers.h"
#include "user/plan/describe.h"
#include "user/plan/missed_roots.h"

#define SAMPLE_INSTEAD "sample it with bputrace record -g"

static bool kernel_is(const char *prefix)
{
	struct utsname system;

	return uname(&system) == 0 && g_str_has_prefix(system.machine, prefix);
}

/* Under `setarch linux32`, an arm64 kernel calls itself armv8l. */
static bool kernel_is_arm64(void)
{
	return kernel_is("aarch64") || kernel_is("armv8");
}

bool unprobeable_on_this_kernel(const struct binary *binary)
{
	return binary->arch->elf_machine == EM_ARM && kernel_is_arm64();
}

struct error *unprobeable_check_cpu(const struct binary *program)
{
	unsigned machine = program->arch->elf_machine;
	bool on_arm = kernel_is_arm64() || kernel_is("arm");

	if (machine == EM_AARCH64 ? kernel_is_arm64() : on_arm == (machine == EM_ARM))
		return NULL;
	return error_hint(
		error_new("%s is built for another CPU (%s)", program->path, program->arch->name),
		"trace it on such a machine; bputrace plan reads it anywhere");
}

/* Whether it has any function that is known to be Thumb code or, without `thumb`, ARM code. */
static bool has_code(struct module *module, bool thumb)
{
	ARRAY_FOREACH (const struct code_range, range, frames_ranges(module_frames(module))) {
		if (range->is_thumb == thumb)
			return true;
	}
	return false;
}

static struct error *check_program(struct module *program)
{
	const char *name = program->binary->name;

	if (program->binary->refuses_probes)
		return error_hint(
			error_new("%s is a 32-bit program, which an arm64 kernel cannot probe",
				  name),
			SAMPLE_INSTEAD ", or trace it under a 32-bit kernel");
	if (!program->binary->arch->has_thumb || has_code(program, false))
		return NULL;
	if (has_code(program, true) && symtab_text_at(program->symtab, UINT64_MAX, NULL))
		return error_hint(error_new("%s is Thumb code, which a probe would corrupt", name),
				  SAMPLE_INSTEAD ", or build it with -marm");
	return error_hint(
		error_new("%s is stripped, so it may be Thumb code, which a probe would corrupt",
			  name),
		SAMPLE_INSTEAD ", or give the symbols of a build made with -marm");
}

static struct error *check_chosen(const struct plan *plan, const struct function *function)
{
	unsigned choosing = ACTION_FILTER | ACTION_PATCH;
	bool is_chosen = selector_actions(plan->selector) & choosing
				 ? actions_of(function) & choosing
				 : function->address == function->module->main;

	if (skip_reason_of(function) != SKIP_THUMB || !is_chosen)
		return NULL;
	g_autofree char *name = function_display_name(function);

	return error_hint(error_new("%s in %s is Thumb code, which a probe would corrupt", name,
				    function->module->binary->name),
			  SAMPLE_INSTEAD ", or build it with -marm");
}

/* Fails with the first reason why the module cannot be probed as the user asked. */
static struct error *check_module(const struct plan *plan, struct module *module)
{
	if (plan->is_empty)
		return NULL;
	if (module->is_program)
		TRY(check_program(module));
	if (!module->binary->arch->has_thumb)
		return NULL;
	POINTERS_FOREACH (const struct function, function, module->plan->functions)
		TRY(check_chosen(plan, function));
	return NULL;
}

/* The C library brings some ARM code, such as memcpy, into a static program that is Thumb. */
static bool is_library_assembly(const struct function *function)
{
	struct module *module = function->module;

	return module->main && !module->binary->has_interpreter && !actions_of(function) &&
	       skip_reason_of(plan_function_at(module, module->main)) == SKIP_THUMB;
}

struct error *unprobeable_check(struct plan *plan)
{
	POINTERS_FOREACH (const struct probe, probe, plan->probes) {
		if ((probe->roles & (ROLE_ENTRY | ROLE_CALL)) && !probe->owner->import &&
		    !is_library_assembly(probe->owner))
			return NULL;
	}
	POINTERS_FOREACH (struct module, module, plan->modules)
		TRY(check_module(plan, module));
	return NULL;
}

void unprobeable_note(struct plan *plan, struct outcome *outcome)
{
	g_autoptr(GPtrArray) missed_roots = plan_describe_missed_roots(plan);

	POINTERS_FOREACH (const char, sentence, missed_roots)
		outcome_note(outcome, "%s", sentence);
	POINTERS_FOREACH (struct module, module, plan->modules) {
		AUTO(error) struct error *reason = check_module(plan, module);

		if (reason)
			outcome_note(outcome, "not traced: %s", error_text(reason));
	}
}
