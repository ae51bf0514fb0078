#include "user/plan/hooks.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/plan/placement.h"

#define NODE_COPIES_TEXT "_ZN4node25MapStaticCodeToLargePagesEv"

static const char *const longjmps[] = { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk",
					NULL };
static const char *const throwers[] = { "_Unwind_RaiseException", "_Unwind_Resume",
					"_Unwind_ForcedUnwind", NULL };
/* system, popen and the other exec functions all come through these. */
static const char *const spawners[] = { "fork",	  "_Fork",	 "vfork",
					"clone",  "posix_spawn", "posix_spawnp",
					"execve", "execveat",	 "fexecve",
					NULL };

static enum probe_role role_of(const struct plan *plan, const struct module *module,
			       const char *name)
{
	if (g_str_has_prefix(name, "_Z"))
		return module->has_v8 && g_str_equal(name, NODE_COPIES_TEXT) ? ROLE_TEXT_COPY : 0;
	if (g_str_equal(name, "__cxa_begin_catch") ||
	    g_str_has_suffix(name, "__rust_panic_cleanup"))
		return ROLE_CATCH;
	/* With call sites, the landing pad's first call says as much. */
	if (!plan->grows_from_roots && g_strv_contains(throwers, name))
		return ROLE_THROW;
	if (g_str_equal(name, "_dl_debug_state"))
		return ROLE_LOADER;
	if (!module->is_runtime && module->binary->has_interpreter)
		return 0;
	if (g_strv_contains(longjmps, name))
		return ROLE_LONGJMP;
	return plan->options.hold_spawns && g_strv_contains(spawners, name) ? ROLE_SPAWN : 0;
}

static unsigned flags_of(const struct plan *plan, enum probe_role role)
{
	switch (role) {
	case ROLE_LONGJMP:
		return PROBE_READ_LONGJMP;
	case ROLE_LOADER:
		return PROBE_HOLD_ALWAYS | (plan->options.hold_spawns ? PROBE_HOLD_LONG : 0);
	case ROLE_SPAWN:
	case ROLE_TEXT_COPY:
		return PROBE_HOLD_ALWAYS | PROBE_HOLD_LONG;
	default:
		return 0;
	}
}

void plan_hooks(struct plan *plan, struct module *module)
{
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		enum probe_role role = symbol->is_ifunc ? 0 : role_of(plan, module, symbol->name);
		struct probe *probe =
			role ? place_probe(plan, module_function_at(module, symbol->address),
					   spot_at(module, symbol->address), role)
			     : NULL;

		if (probe)
			probe_set_flags(plan, probe, flags_of(plan, role), 0);
	}
}
