#include "user/plan/hooks.h"

#include "user/base/containers.h"
#include "user/plan/place/placement.h"

static const char *const longjmps[] = { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk",
					NULL };
static const char *const throwers[] = { "_Unwind_RaiseException", "_Unwind_Resume",
					"_Unwind_ForcedUnwind", NULL };
/* system, popen and the other exec functions all come through these. */
static const char *const spawners[] = { "fork",	  "_Fork",	 "vfork",
					"clone",  "posix_spawn", "posix_spawnp",
					"execve", "execveat",	 "fexecve",
					NULL };

static const char *const setjmps[] = { "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", NULL };

static enum probe_role role_of(const struct plan *plan, const struct module *module,
			       const char *name)
{
	if (g_str_has_prefix(name, "_Z"))
		return g_strcmp0(name, module->runtime->text_mover) ? 0 : ROLE_TEXT_COPY;
	if (g_str_equal(name, "__cxa_begin_catch") ||
	    g_str_has_suffix(name, "__rust_panic_cleanup"))
		return ROLE_CATCH;
	/*
	 * A plan from roots needs no such hook: the first call in the landing pad shows that frames
	 * ended.
	 */
	if (!plan->grows_from_roots && g_strv_contains(throwers, name))
		return ROLE_THROW;
	if (g_str_equal(name, "_dl_debug_state"))
		return ROLE_LOADER;
	if (!module->is_stdlib && module->binary->has_interpreter)
		return 0;
	if (module->binary->arch->reads_jump_buffers && g_strv_contains(longjmps, name))
		return ROLE_LONGJMP;
	return plan->options.hold_spawns && g_strv_contains(spawners, name) ? ROLE_SPAWN : 0;
}

static unsigned flags_of(enum probe_role role)
{
	switch (role) {
	case ROLE_LONGJMP:
		return PROBE_READ_LONGJMP;
	case ROLE_LOADER:
		return PROBE_HOLD_ALWAYS;
	case ROLE_SPAWN:
		return PROBE_WATCH_SPAWN;
	case ROLE_TEXT_COPY:
		return PROBE_HOLD_ALWAYS | PROBE_HOLD_VITAL;
	default:
		return 0;
	}
}

static void place_hook(struct plan *plan, struct function *function, uint64_t address,
		       enum probe_role role)
{
	struct probe *probe =
		place_probe(plan, function, point_at(function->module, address), role);

	if (probe)
		probe_set_flags(plan, probe, flags_of(role), 0);
}

static bool matches_any(const char *const *patterns, const char *name)
{
	while (*patterns && !g_pattern_match_simple(*patterns, name))
		patterns++;
	return *patterns;
}

/* The C library and the loader may be Thumb code, but the stubs that lead there never are. */
static enum probe_role role_of_stub(const struct plan *plan, const char *name)
{
	static const char *const after_loading[] = { "__libc_start_main", "dlsym", "dlvsym", NULL };
	static const char *const spawning[] = { "execl", "execl?", "execv*",  "system",
						"popen", "daemon", "forkpty", NULL };
	static const char *const throwing[] = { "__cxa_throw",	     "__cxa_rethrow",
						"__cxa_end_cleanup", "_Unwind_Resume",
						"_ZSt??__throw_*",   NULL };

	if (g_str_equal(name, "__cxa_begin_catch"))
		return ROLE_CATCH;
	if (g_strv_contains(after_loading, name))
		return ROLE_LOADER;
	if (!plan->grows_from_roots && matches_any(throwing, name))
		return ROLE_THROW;
	return plan->options.hold_spawns &&
			       (g_strv_contains(spawners, name) || matches_any(spawning, name))
		       ? ROLE_SPAWN
		       : 0;
}

static void hook_stubs(struct plan *plan, struct module *module)
{
	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(module))) {
		enum probe_role role = import->stub ? role_of_stub(plan, import->name) : 0;

		if (role)
			place_hook(plan, plan_import_function(module, import), import->stub_jump,
				   role);
	}
}

/* Where BPF cannot read a jmp_buf, the place that a longjmp arrives at is probed instead. */
static void hook_setjmp_calls(struct plan *plan, struct module *module)
{
	g_autoptr(GHashTable) addresses = table_new(NULL);
	const struct binary *binary = module->binary;

	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(module))) {
		if (g_strv_contains(setjmps, import->name)) {
			g_hash_table_add(addresses, KEY(import->slot));
			g_hash_table_add(addresses, KEY(import->stub ?: import->slot));
		}
	}
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (!binary->has_interpreter && g_strv_contains(setjmps, symbol->name))
			g_hash_table_add(addresses, KEY(symbol->address));
	}
	g_autoptr(GArray) references = module_guess_references(module, addresses);

	ARRAY_FOREACH (const uint64_t, from, references) {
		struct function *caller = plan_function_at(module, *from);

		if (!function_body(caller))
			continue;
		ARRAY_FOREACH (const struct site, site, caller->plan->body->sites) {
			uint64_t callee = site->import ? site->import->slot : site->target;

			if (g_hash_table_contains(addresses, KEY(callee)))
				place_probe(plan, caller, site->resume, ROLE_SETJMP);
		}
	}
}

void plan_hooks(struct plan *plan, struct module *module)
{
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		enum probe_role role = symbol->is_ifunc ? 0 : role_of(plan, module, symbol->name);

		if (role)
			place_hook(plan, plan_function_at(module, symbol->address), symbol->address,
				   role);
	}
	if (module->is_stdlib)
		return;
	if (module->binary->arch->has_thumb)
		hook_stubs(plan, module);
	if (!module->binary->arch->reads_jump_buffers)
		hook_setjmp_calls(plan, module);
}
