#include "user/runtime/go/go.h"

#include <string.h>

static bool recognise(const struct binary *binary, G_GNUC_UNUSED const struct symtab *symtab)
{
	GElf_Shdr header;

	return elf_find_section(binary->elf, ".go.buildinfo", &header) ||
	       elf_find_section(binary->elf, ".gopclntab", &header);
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

static const char *const stack_starts[] = {
	"runtime.goexit",
	"runtime.goexit.abi0",
	"runtime.mstart",
	"runtime.mstart.abi0",
	"runtime.rt0_go",
	"runtime.rt0_go.abi0",
	NULL,
};

const struct runtime_ops runtime_go = {
	.recognise = recognise,
	.uretprobe_hazard = "is a Go program",
	.is_library_function = is_library_function,
	.hiding_functions = hiding_functions,
	.stack_starts = stack_starts,
	.has_small_stacks = true,
	.has_dotted_names = true,
	.has_own_start = true,
};
