#include "user/plan/leaves.h"

#include "user/base/containers.h"
#include "user/plan/place/placement.h"

/* How many of the library's own functions may lie between a leaf and its callback. */
#define MAX_HELPERS 4

static bool is_helper(const struct function *function)
{
	const struct symtab *symtab = function->module->symtab;

	if (function->import || skip_reason_of(function) != SKIP_RUNTIME ||
	    !function->module->is_stdlib)
		return false;
	for (const struct symbol *alias = symtab_find(symtab, function->address); alias;
	     alias = symtab_next_alias(symtab, alias)) {
		if (alias->exported)
			return function->plan->calls_back;
	}
	return true;
}

static bool probe_pointer_call(struct plan *plan, struct function *function,
			       const struct site *site, unsigned depth_left)
{
	struct probe *probe = place_transfer(plan, function, site, false);

	if (!probe)
		return false;
	probe->standalone = probe->leaves_library = true;
	if (site->kind == SITE_TAIL)
		probe_set_flags(plan, probe, PROBE_READ_RETURN | PROBE_HOLD_RETURN, 0);
	hold_for_callee(plan, probe, depth_left);
	return true;
}

/* Returns whether it could probe them all. */
static bool probe_pointer_calls(struct plan *plan, struct function *leaf, unsigned depth_left)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	bool complete = true;

	g_ptr_array_add(functions, leaf);
	for (unsigned next = 0, level = 0, level_end = 1; next < functions->len; next++) {
		struct function *function = functions->pdata[next];
		const struct body *body = function_body(function);

		if (next == level_end) {
			level++;
			level_end = functions->len;
		}
		complete &= body && !body->has_unprobed_sites;
		if (!body)
			continue;
		ARRAY_FOREACH (const struct site, site, body->sites) {
			struct function *callee = site_callee(function->module, site);

			if (!callee && site->kind != SITE_LEAVE)
				complete &= probe_pointer_call(plan, function, site, depth_left);
			else if (callee && level < MAX_HELPERS && is_helper(callee) &&
				 !g_ptr_array_find(functions, callee, NULL))
				g_ptr_array_add(functions, callee);
		}
	}
	return complete;
}

/* The compiler's start-up files put these in every array. */
static bool is_start_up_code(const struct function *function)
{
	return g_str_equal(function->name, "frame_dummy") ||
	       g_str_equal(function->name, "__do_global_dtors_aux");
}

/* The loader calls constructors and destructors by too many paths to follow, and each runs once. */
static void probe_listed_entries(struct plan *plan, struct module *module, unsigned type,
				 unsigned depth_left)
{
	const struct binary *binary = module->binary;
	GElf_Shdr header;

	if (!depth_left || module->is_stdlib ||
	    !elf_find_section_of_type(binary->elf, type, &header) ||
	    !binary_bytes(binary, header.sh_addr, header.sh_size))
		return;
	for (uint64_t at = 0; at < header.sh_size; at += binary->arch->word_bytes) {
		uint64_t address = binary_word_at(binary, header.sh_addr + at)
					   ?: binary_pointer_at(binary, header.sh_addr + at);

		if (binary_is_code(binary, address) &&
		    !is_start_up_code(plan_function_at(module, address)))
			probe_callback_entry(plan, module, address, depth_left);
	}
}

void plan_constructors(struct plan *plan, struct module *module)
{
	if (!module->is_program)
		probe_listed_entries(plan, module, SHT_INIT_ARRAY, plan->constructor_depth);
	probe_listed_entries(plan, module, SHT_FINI_ARRAY, plan->destructor_depth);
}

void plan_callbacks_from(struct plan *plan, struct function *leaf, unsigned depth_left)
{
	if (!plan->grows_from_roots || depth_left <= leaf->plan->callback_depth)
		return;
	leaf->plan->callback_depth = depth_left;
	if (leaf->plan->calls_back & CALLS_CONSTRUCTORS)
		plan->constructor_depth = MAX(plan->constructor_depth, depth_left);
	if (leaf->plan->calls_back & CALLS_DESTRUCTORS) {
		plan->destructor_depth = MAX(plan->destructor_depth, depth_left);
		POINTERS_FOREACH (struct module, module, plan->modules)
			probe_listed_entries(plan, module, SHT_FINI_ARRAY, depth_left);
	}
	if (leaf->plan->calls_back & CALLS_POINTERS)
		leaf->plan->has_unprobed_calls |= !probe_pointer_calls(plan, leaf, depth_left);
}

void plan_hiding_functions(struct plan *plan, struct module *module)
{
	const char *const *names = module->runtime->hiding_functions;

	if (!names || !plan->grows_from_roots || plan->options.nest_libcall)
		return;
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (!g_strv_contains(names, symbol->name))
			continue;
		struct function *function = plan_function_at(module, symbol->address);

		if (skip_reason_of(function))
			place_probe(plan, function, point_at(module, symbol->address),
				    ROLE_HIDES_CALLS);
	}
}
