#include "user/plan/overrides.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/binary/exports.h"
#include "user/binary/vtables.h"
#include "user/plan/place/placement.h"

#define STREAMS "^_ZN?K?S[iod]|^_Z.*(RS[iod]|stream|buf|_ios|locale|getline)"
#define STDIO                                                                                 \
	"printf|scanf|^(_IO_|__)?(f?(get|put)w?(c|s|char|line|delim)|ungetc|[ou]+(ver)?flow|" \
	"f(read|write|flush|close|seek|tell|setpos|getpos)|rewind|setv?buf|perror|exit)"
#define ENDS_PROGRAM "^_ZSt9terminatev|^__cxa_(re)?throw"
#define ENDS_EXCEPTION "^__cxa_end_catch|exception_ptr"

/* Regular expressions for symbols. A kind with no installer and no base is one of interposers. */
static const struct kind {
	const char *callers;
	const char *installers; /* are given the functions */
	const char *bases;	/* have them as virtual functions */
	bool takes_destructor;	/* and so often nothing */
	bool is_of_cxx_library; /* which the C library never calls */
} kinds[OVERRIDE_KINDS] = {
	{ .callers = "" },
	{ .callers = "^_Z|^__cxa_|^__dynamic_cast", .is_of_cxx_library = true },
	{ .callers = STDIO, .installers = "^fopencookie$|^register_printf_" },
	{ .callers = "^_obstack_|^obstack_", .installers = "^_obstack_begin" },
	{ .callers = "^_Zn[wa]", .installers = "^_ZSt15set_new_handler" },
	{ .callers = ENDS_PROGRAM "|^_ZSt..__throw_", .installers = "^_ZSt13set_terminate" },
	{ .callers = ENDS_EXCEPTION, .installers = "^__cxa_throw$", .takes_destructor = true },
	{ .callers = ENDS_PROGRAM "|" ENDS_EXCEPTION,
	  .bases = "exception|_error|bad_|invalid_argument|out_of_range|failure" },
	{ .callers = STREAMS, .installers = "^_ZNSt8ios_base17register_callback" },
	{ .callers = STREAMS,
	  .bases = "(stream|file|string)buf|facet|punct|ctype|codecvt|collate|messages|"
		   "(num|money|time)_(get|put)" },
	{ .callers = "^_ZN?K?St.*(error|pmr)", .bases = "error_category|memory_resource" },
};

static bool may_call(const struct function *leaf, unsigned kind)
{
	return !*kinds[kind].callers || g_regex_match_simple(kinds[kind].callers, leaf->name, 0, 0);
}

bool may_hide_overrides(const struct function *leaf)
{
	for (unsigned kind = 0; kind < OVERRIDE_KINDS; kind++) {
		if ((plan_of(leaf->module)->unprobed_overrides & (1U << kind)) &&
		    may_call(leaf, kind))
			return true;
	}
	return false;
}

/* A program's copy of a template or an inline function of the library replaces nothing. */
static bool is_from_headers(const char *name)
{
	return g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_Zn") &&
	       !g_str_has_prefix(name, "_Zd");
}

/* Each find_ function returns whether `found` now has all the module's functions of its kind. */
static bool find_interposers(const struct plan *plan, const struct kind *kind,
			     struct module *module, GArray *found)
{
	struct exports exports = exports_of(module->binary);

	POINTERS_FOREACH (struct module, library, plan->modules) {
		if (!library->is_stdlib ||
		    (strstr(library->binary->name, "++") != NULL) != kind->is_of_cxx_library)
			continue;
		ARRAY_FOREACH (const struct import, import, imports_all(module_imports(library))) {
			uint64_t address = is_from_headers(import->name)
						   ? 0
						   : exports_find(&exports, import->name);

			if (address)
				g_array_append_val(found, address);
		}
	}
	/*
	 * In a large program a probe on malloc would cost too much, since every allocation hits it.
	 */
	if (!found->len || !(module_is_large(module) || plan_has_large_program(plan)))
		return true;
	g_array_set_size(found, 0);
	return false;
}

static bool find_virtual_functions(const struct kind *kind, struct module *module, GArray *found)
{
	g_autoptr(GRegex) bases = g_regex_new(kind->bases, 0, 0, NULL);
	enum derivation derivation = vtables_derivation(module->binary, bases);

	if (derivation == DERIVES_NOT)
		return true;
	if (!module_is_large(module))
		vtables_find_overrides(module->binary, bases, found);
	return found->len || (derivation == DERIVES_PERHAPS && !module_is_large(module));
}

static bool may_be_destructor(const struct function *function)
{
	return g_pattern_match_simple("_Z*D?Ev*", function->name) ||
	       !symtab_find(function->module->symtab, function->address);
}

static bool add_named_functions(const struct kind *kind, struct function *caller, GArray *found)
{
	const struct body *body = function_body(caller);

	if (!body)
		return false;
	ARRAY_FOREACH (const uint64_t, address, body->references) {
		if (!kind->takes_destructor ||
		    may_be_destructor(plan_function_at(caller->module, *address)))
			g_array_append_val(found, *address);
	}
	return body->references->len || kind->takes_destructor;
}

/*
 * The installed functions are taken to be among those whose address the installer's callers take.
 */
static bool find_installed(const struct kind *kind, struct module *module, GArray *found)
{
	g_autoptr(GRegex) installers = g_regex_new(kind->installers, 0, 0, NULL);
	g_autoptr(GHashTable) ways_in = table_new(NULL), callers = table_new(NULL);
	bool complete = true;

	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(module))) {
		if (g_regex_match(installers, import->name, 0, NULL)) {
			g_hash_table_add(ways_in, KEY(import->slot));
			g_hash_table_add(ways_in, KEY(import->stub ?: import->slot));
		}
	}
	if (!g_hash_table_size(ways_in) || module_is_large(module))
		return !g_hash_table_size(ways_in);
	g_autoptr(GArray) references = module_guess_references(module, ways_in);

	ARRAY_FOREACH (const uint64_t, from, references) {
		struct function *caller = imports_in_plt(module->imports, *from)
						  ? NULL
						  : plan_function_at(module, *from);

		if (caller && g_hash_table_add(callers, caller))
			complete &= add_named_functions(kind, caller, found);
	}
	return complete && g_hash_table_size(callers);
}

static void leave_unprobed(struct plan *plan, unsigned kind)
{
	if (plan->unprobed_overrides & (1U << kind))
		return;
	plan->unprobed_overrides |= 1U << kind;
	POINTERS_FOREACH (struct module, module, plan->modules) {
		if (!module->is_stdlib)
			continue;
		POINTERS_FOREACH (struct function, function, module->plan->functions)
			function->plan->following_judged = false;
	}
}

static void probe_overrides(struct plan *plan, struct module *module, unsigned kind)
{
	g_autoptr(GArray) found = ARRAY_NEW(uint64_t);

	if (module->is_stdlib || !plan->override_depth[kind])
		return;
	bool complete = kinds[kind].bases ? find_virtual_functions(&kinds[kind], module, found)
			: kinds[kind].installers
				? find_installed(&kinds[kind], module, found)
				: find_interposers(plan, &kinds[kind], module, found);

	if (found->len)
		plan_watch_excluded(plan);
	ARRAY_FOREACH (const uint64_t, address, found)
		complete &=
			probe_callback_entry(plan, module, *address, plan->override_depth[kind]);
	if (!complete)
		leave_unprobed(plan, kind);
}

static void probe_all_overrides(struct plan *plan, unsigned kind)
{
	POINTERS_FOREACH (struct module, module, plan->modules)
		probe_overrides(plan, module, kind);
}

void plan_overrides_beneath(struct plan *plan, struct function *leaf, unsigned depth_left)
{
	if (!plan->grows_from_roots || plan->options.nest_libcall ||
	    depth_left <= leaf->plan->override_depth)
		return;
	leaf->plan->override_depth = depth_left;
	for (unsigned kind = 0; kind < OVERRIDE_KINDS; kind++) {
		if (depth_left > plan->override_depth[kind] && may_call(leaf, kind)) {
			plan->override_depth[kind] = depth_left;
			probe_all_overrides(plan, kind);
		}
	}
}

void plan_overrides_in_new_module(struct plan *plan, struct module *module)
{
	for (unsigned kind = 0; kind < OVERRIDE_KINDS; kind++) {
		/* A runtime library's imports say what the other modules interpose. */
		if (module->is_stdlib && !kinds[kind].installers && !kinds[kind].bases)
			probe_all_overrides(plan, kind);
		probe_overrides(plan, module, kind);
	}
}
