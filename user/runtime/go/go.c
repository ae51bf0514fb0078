#include "user/runtime/go/go.h"

#include <string.h>

#include "user/binary/go_table.h"
#include "user/runtime/go/go_samples.h"
#include "user/runtime/go/go_symbols.h"
#include "user/runtime/go/go_version.h"

static bool recognise(const struct binary *binary, G_GNUC_UNUSED const struct symtab *symtab)
{
	return binary_has_go(binary);
}

/* The runtime's maps call the functions that the compiler makes to hash and compare each type. */
static bool is_library_function(const char *name)
{
	return g_str_has_prefix(name, "runtime") || g_str_has_prefix(name, "internal/") ||
	       g_str_has_prefix(name, "type..") || g_str_has_prefix(name, "type:.") ||
	       !strchr(name, '.');
}

/* A fault can start a panic, and these run deferred functions or others by many paths. */
static const char *const hiding_functions[] = {
	"runtime.gopanic",	 "runtime.Goexit",
	"runtime.reflectcall",	 "runtime.reflectcall.abi0",
	"runtime.cgocallbackg1", "runtime.jmpdefer",
	"runtime.doInit",	 NULL,
};

/* The scheduler runs beneath mcall or morestack, and a signal handler has a stack of its own. */
static const char *const stack_starts[] = {
	"runtime.mcall",	 "runtime.morestack", "runtime.morestack.abi0", "runtime.sigtramp",
	"runtime.sigtramp.abi0", "runtime.goexit",    "runtime.goexit.abi0",	"runtime.mstart",
	"runtime.mstart.abi0",	 "runtime.rt0_go",    "runtime.rt0_go.abi0",	NULL,
};

static enum stack_use stack_use_of(const char *name)
{
	static const struct {
		const char *name;
		enum stack_use use;
	} functions[] = {
		{ "runtime.systemstack", STACK_SWITCHES },
		{ "runtime.systemstack_switch", STACK_SWITCHES },
		{ "runtime.morestack", STACK_SWITCHES },
		{ "runtime.asmcgocall", STACK_SWITCHES },
		{ "runtime.nanotime1", STACK_BORROWS },
		{ "runtime.walltime", STACK_BORROWS },
		{ "runtime.vgetrandom1", STACK_BORROWS },
		{ "time.now", STACK_BORROWS },
		{ "runtime.asyncPreempt", STACK_INTERRUPTS },
		{ "runtime.sigpanic", STACK_INTERRUPTS },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		size_t length = strlen(functions[i].name);

		if (strncmp(name, functions[i].name, length) == 0 &&
		    (!name[length] || g_str_equal(name + length, ".abi0")))
			return functions[i].use;
	}
	return STACK_PLAIN;
}

/* At each of these the goroutine is the thread's m.curg. */
static const struct scheduler_hook scheduler_hooks[] = {
	{ "runtime.execute", "runtime.gogo", GOROUTINE_RUNS },
	{ "runtime.park_m", NULL, GOROUTINE_PARKS },
	{ "runtime.goschedImpl", NULL, GOROUTINE_YIELDS },
	{ "runtime.goyield_m", NULL, GOROUTINE_YIELDS },
	{ "runtime.preemptPark", NULL, GOROUTINE_YIELDS },
	{ "runtime.Goexit", "runtime.goexit1", GOROUTINE_ENDS },
	{ 0 },
};

const struct runtime_ops runtime_go = {
	.recognise = recognise,
	.add_symbols = go_symbols_add,
	.uretprobe_hazard = "is a Go program",
	.is_library_function = is_library_function,
	.hiding_functions = hiding_functions,
	.stack_starts = stack_starts,
	.stack_use_of = stack_use_of,
	.find_goroutines = go_version_find_goroutines,
	.scheduler_hooks = scheduler_hooks,
	.has_small_stacks = true,
	.has_dotted_names = true,
	.has_own_start = true,
	.namer = &go_namer,
};
