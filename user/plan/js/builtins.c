#include "user/plan/js/builtins.h"

#include <sys/stat.h>

#include "user/base/containers.h"

#define BUILTINS_COPIER "_ZN2v88internal9CodeRange21RemapEmbeddedBuiltinsEPNS0_7IsolateEPKhm"
#define REMAP_PAGES "_ZN2v84base2OS10RemapPagesEPKvmPvNS1_16MemoryPermissionE"

struct function *module_function_named(struct module *module, const char *name)
{
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (g_str_equal(symbol->name, name))
			return plan_function_at(module, symbol->address);
	}
	return NULL;
}

static bool site_calls(struct module *module, const struct site *site, const char *name)
{
	const struct function *callee = site_callee(module, site);

	return callee && g_str_equal(callee->name, name);
}

bool function_calls_named(struct function *function, const char *name)
{
	const struct body *body = function ? function_body(function) : NULL;

	if (!body)
		return false;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		if (site_calls(function->module, site, name))
			return true;
	}
	return false;
}

/*
 * V8 maps its builtins again for each new heap. If the file has been replaced it copies them, and a
 * breakpoint in the copy would kill the process. So the thread that is about to copy them waits
 * until the probes are out.
 */
static bool guard_copier(struct plan *plan, struct function *copier)
{
	if (!function_calls_named(copier, REMAP_PAGES) || !function_calls_named(copier, "memcpy") ||
	    function_body(copier)->has_unprobed_sites)
		return false;
	ARRAY_FOREACH (const struct site, site, function_body(copier)->sites) {
		if (!site_calls(copier->module, site, "memcpy"))
			continue;
		struct probe *probe = place_probe(plan, copier, site->at, ROLE_TEXT_COPY);

		if (!probe)
			return false;
		probe_set_flags(plan, probe, PROBE_HOLD_ALWAYS | PROBE_HOLD_VITAL, 0);
	}
	return true;
}

const char *builtins_guard(struct plan *plan, struct module *module, const struct function *wanted)
{
	struct stat status;

	if (module->binary->arch->elf_machine != EM_X86_64)
		return "is not for x86-64";
	if (!wanted)
		return "has no symbols for V8's builtins";
	if (fstat(module->binary->fd, &status) == 0 && !status.st_nlink)
		return "has been replaced, so V8 would copy its builtins with the probes in them";
	if (!guard_copier(plan, module_function_named(module, BUILTINS_COPIER)))
		return "has a V8 that may copy its builtins with the probes in them";
	return NULL;
}

struct code_reader builtin_reader(const struct function *builtin)
{
	return module_reader(builtin->module, builtin->address, builtin->address + builtin->size);
}

struct probe_point builtin_point_after(struct code_reader reader)
{
	struct instruction next;

	while (reader.next < reader.end && code_read(&reader, &next)) {
		if (next.fit == FIT_EMULATED || next.kind != INSTRUCTION_PLAIN)
			return (struct probe_point){ next.fit == FIT_REFUSED ? 0 : next.address,
						     next.fit };
	}
	return (struct probe_point){ 0 };
}
