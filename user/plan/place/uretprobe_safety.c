#include "user/plan/place/uretprobe_safety.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/code/dependencies.h"
#include "user/plan/sites/body.h"

#define REMEDY "leave out --exits=uretprobe"
#define THROWS "can throw an exception or panic, which uretprobes crash"

/* A file that imports or defines one of the names does the thing. */
static const struct hazard {
	const char *reason;
	const char *const *names;
} hazards[] = {
	{ THROWS, (const char *const[]){ "__cxa_throw", "__cxa_rethrow", "__cxa_begin_catch",
					 "__gxx_personality_v0", "rust_eh_personality",
					 "_Unwind_RaiseException", NULL } },
	{ "can end a thread by unwinding its stack, which uretprobes cut short",
	  (const char *const[]){ "pthread_cancel", "pthread_exit", "thrd_exit",
				 "_Unwind_ForcedUnwind", NULL } },
	/* The kernel takes a call on a higher stack as a sign that the open calls have ended. */
	{ "can switch stacks, which uretprobes crash",
	  (const char *const[]){ "swapcontext", "setcontext", "makecontext", "jump_fcontext",
				 "co_switch", "sigaltstack", NULL } },
	{ "can read its own stack, which uretprobes change",
	  (const char *const[]){ "backtrace", "_Unwind_Backtrace", "backtrace_full",
				 "backtrace_simple", "unw_backtrace", "unw_step", "_ULx86_64_step",
				 "_Ux86_64_step", "_ULaarch64_step", "_Uaarch64_step", "mcount",
				 "_mcount", "__fentry__", "__cyg_profile_func_enter", NULL } },
	/* By the time that code arrives, the return addresses of the open calls are replaced. */
	{ "can load or look up code while it runs, which uretprobes may crash",
	  (const char *const[]){ "dlopen", "dlmopen", "dlsym", "dlvsym", NULL } },
};

static const struct hazard *hazard_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(hazards); i++) {
		if (g_strv_contains(hazards[i].names, name))
			return &hazards[i];
	}
	return NULL;
}

static bool is_unwinder(const char *name)
{
	return g_str_has_prefix(name, "_Unwind_");
}

/* A static program holds the unwinder and dlopen whether it uses them or not. */
static bool is_in_use(struct module *module, const struct symbol *symbol)
{
	if (!is_unwinder(symbol->name) && !g_str_has_prefix(symbol->name, "dl"))
		return true;
	g_autoptr(GHashTable) callee = table_new(NULL);

	g_hash_table_add(callee, KEY(symbol->address));
	g_autoptr(GArray) references = module_guess_references(module, callee);

	ARRAY_FOREACH (const uint64_t, from, references) {
		struct function *caller = plan_function_at(module, *from);

		if (is_unwinder(caller->name))
			continue;
		if (!function_body(caller))
			return true;
		ARRAY_FOREACH (const struct site, site, caller->plan->body->sites) {
			if (site->target == symbol->address)
				return true;
		}
	}
	return false;
}

static struct error *refuse(const struct module *module, const char *reason, const char *name)
{
	return error_hint(error_new("%s %s (it %s%s)", module->binary->name, reason,
				    name ? "uses " : "has exception tables", name ?: ""),
			  REMEDY);
}

static struct error *check_names(struct module *module)
{
	struct symbol_cursor dynamic = elf_symbols(module->binary->elf, SHT_DYNSYM);
	bool only_has_c_cleanups = false;
	const struct hazard *hazard;
	GElf_Shdr header;

	/*
	 * The imports would not do: a personality routine, or a function that is only pointed to,
	 * has no slot.
	 */
	while (symbol_cursor_next(&dynamic)) {
		if (dynamic.symbol.st_shndx == SHN_UNDEF && (hazard = hazard_of(dynamic.name)))
			return refuse(module, hazard->reason, dynamic.name);
		only_has_c_cleanups |= g_str_equal(dynamic.name, "__gcc_personality_v0");
	}
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if ((hazard = hazard_of(symbol->name)) && is_in_use(module, symbol))
			return refuse(module, hazard->reason, symbol->name);
		only_has_c_cleanups |= g_str_equal(symbol->name, "__gcc_personality_v0");
	}
	return !only_has_c_cleanups &&
			       elf_find_section(module->binary->elf, ".gcc_except_table", &header)
		       ? refuse(module, THROWS, NULL)
		       : NULL;
}

static bool has_own_c_library(const struct module *module)
{
	return module->is_program && !module->binary->has_interpreter && !module->is_stdlib;
}

struct error *uretprobes_check_module(struct module *module)
{
	const struct symbol *main = module->main ? symtab_find(module->symtab, module->main) : NULL;
	GElf_Shdr header;

	if (module->binary->arch->has_thumb)
		return error_hint(error_new("on 32-bit Arm a uretprobe crashes a Thumb caller"),
				  REMEDY);
	if (module->runtime->uretprobe_hazard)
		return error_hint(error_new("%s %s, which uretprobes crash", module->binary->name,
					    module->runtime->uretprobe_hazard),
				  REMEDY);
	/* A runtime library unwinds only when another file asks it to. */
	if (module->is_stdlib)
		return NULL;
	if (has_own_c_library(module) && !main &&
	    !elf_find_section_of_type(module->binary->elf, SHT_SYMTAB, &header))
		return error_hint(
			error_new(
				"%s is static and stripped, so nothing shows that it survives uretprobes",
				module->binary->name),
			REMEDY);
	return check_names(module);
}

static struct error *check_mappings(GArray *mappings, bool *is_complete)
{
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (!mapping->module)
			continue;
		TRY(uretprobes_check_module(mapping->module));
		*is_complete = *is_complete && dependencies_are_mapped(mappings, mapping->module);
	}
	return NULL;
}

static bool has_uretprobes(const struct module *module)
{
	POINTERS_FOREACH (const struct probe, probe, module->plan->probes) {
		if (probe->roles & ROLE_URETPROBE)
			return true;
	}
	return false;
}

struct error *uretprobes_withhold(GArray *mappings)
{
	bool is_complete = true;
	struct error *err = check_mappings(mappings, &is_complete);

	if (!err && is_complete)
		return NULL;
	/* The hooks in the loader and the C library stay, to report libraries and children. */
	ARRAY_FOREACH (struct mapping, mapping, mappings) {
		if (mapping->module &&
		    (!mapping->module->is_stdlib || has_uretprobes(mapping->module)))
			mapping->module = NULL;
	}
	return err;
}

bool uretprobe_suits(const struct function *function)
{
	static const char *const names[] = { "setjmp", "sigsetjmp",  "getcontext", "swapcontext",
					     "vfork",  "libc_vfork", "dlopen",	   "dlmopen",
					     "dlsym",  "dlvsym",     NULL };

	return !(actions_of(function) & ACTION_RECOVER) &&
	       !g_strv_contains(names, function->name + strspn(function->name, "_"));
}
