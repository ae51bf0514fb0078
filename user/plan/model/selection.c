#include "user/plan/model/selection.h"

#include <string.h>

#include "user/binary/debug/source_lines.h"
#include "user/code/thunks.h"

const char *module_source_file(struct module *module, uint64_t address, unsigned *line)
{
	if (!plan_of(module)->source_lines || !module->binary)
		return NULL;
	return go_table_source(frames_go_table(module_frames(module)), address, line)
		       ?: module->units ? source_lines_find(module->units, address, line)
					: NULL;
}

/* Where the compiler's suffix for a copy of a function starts, as in NAME.isra.0, or NULL. */
static const char *clone_suffix(const char *name)
{
	static const char *const kinds[] = { ".isra.", ".part.", ".constprop.", ".lto_priv.",
					     ".llvm." };

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
			if (g_str_has_prefix(dot, kinds[i]))
				return dot;
		}
	}
	return NULL;
}

static void match_name_at(struct module *module, const char *name, bool is_import,
			  const struct place *place, struct rule *rule)
{
	struct selector *selector = plan_of(module)->selector;
	const char *suffix = clone_suffix(name);
	/*
	 * As in uftrace, a -P without a module is about the program, so `-P .` leaves libraries
	 * alone.
	 */
	bool needs_naming =
		module->is_stdlib ||
		(!module->is_program && (is_import || (selector_actions(selector) & ACTION_PATCH)));
	struct candidate candidate = { name, module->binary->path, is_import, needs_naming };

	if (needs_naming && is_import) {
		/* -N and the triggers do apply to the calls that a library makes. */
		unsigned before = rule->actions & ACTION_FILTER;

		candidate.only_if_named =
			module->is_stdlib && !plan_of(module)->options.nest_libcall;
		selector_match_at(selector, &candidate, NULL, place, rule);
		rule->actions = (rule->actions & ~ACTION_FILTER) | before;
		return;
	}
	selector_match_at(selector, &candidate, NULL, place, rule);
	if (suffix) {
		g_autofree char *original = g_strndup(name, suffix - name);

		candidate.symbol = original;
		selector_match_at(selector, &candidate, NULL, place, rule);
	}
}

static void match_name(struct module *module, const char *name, bool is_import, struct rule *rule)
{
	match_name_at(module, name, is_import, NULL, rule);
}

unsigned module_symbol_actions(struct module *module, const char *name, bool is_import)
{
	struct rule rule = { 0 };
	g_autofree char *target = is_import ? NULL : thunk_target_name(name);

	match_name(module, name, is_import, &rule);
	if (target)
		match_name(module, target, false, &rule);
	return rule.actions;
}

static void hide_if_unselected(struct function *function)
{
	const struct plan *plan = plan_of(function->module);
	unsigned actions = function->selection->rule.actions;
	bool asked_for = actions & (ACTION_FILTER | ACTION_PATCH);
	bool left_out = function->is_libcall ? plan->options.filter->no_libcall
					     : (selector_actions(plan->selector) & ACTION_PATCH);
	unsigned line;

	if ((actions & ACTION_UNPATCH) || (left_out && !asked_for))
		function->selection->rule.actions |= ACTION_HIDE;
	if (selector_actions(plan->selector) & ACTION_LOCATION)
		selector_match_location(
			plan->selector,
			module_source_file(function->module, function->address, &line),
			&function->selection->rule);
}

/* An alias that a pattern asks for is the name that the user expects to read. */
static void match_aliases(struct function *function)
{
	struct module *module = function->module;
	struct selection *selection = function->selection;
	struct place place = { .module = module->binary->name,
			       .offset = function->address - module->binary->base };

	if (selector_needs_source_lines(plan_of(module)->selector))
		place.source_file =
			module_source_file(module, function->address, &place.source_line);
	for (const struct symbol *alias = function->symbol; alias;
	     alias = symtab_next_alias(module->symtab, alias)) {
		unsigned before = selection->rule.actions;

		/* An IFUNC's symbol is at its resolver, which is not the function that is meant. */
		if (!alias->is_ifunc)
			match_name_at(module, alias->name, false, &place, &selection->rule);
		if (alias == function->symbol || (!before && selection->rule.actions)) {
			selection->name = alias->name;
			selection->type = alias->binding == STB_LOCAL  ? 't'
					  : alias->binding == STB_WEAK ? 'w'
								       : 'T';
		}
	}
}

/* A version answers to its IFUNCs' names, and a clone such as NAME.avx2 to NAME. */
static void match_ifuncs(struct function *function)
{
	struct module *module = function->module;
	struct selection *selection = function->selection;
	const char *dot = function->symbol ? strchr(selection->name, '.') : NULL;

	if (dot) {
		g_autofree char *original = g_strndup(selection->name, dot - selection->name);

		match_name(module, original, false, &selection->rule);
	}
	for (const GSList *item = ifuncs_choosing(module_ifuncs(module), function->address); item;
	     item = item->next) {
		const char *name = ((const struct ifunc *)item->data)->symbol->name;
		unsigned before = selection->rule.actions;

		match_name(module, name, false, &selection->rule);
		if (!before && selection->rule.actions)
			selection->name = name;
	}
}

void selection_make(struct function *function)
{
	struct selection *selection = function->selection;

	*selection = (struct selection){ .name = function->name, .type = 'T' };
	if (!function->module->binary)
		return;
	if (!function->import) {
		selection->type = 't';
		match_aliases(function);
	}
	if (function->is_version)
		match_ifuncs(function);
	else if (!function->symbol)
		match_name(function->module, function->name, function->import, &selection->rule);
	if (function->is_libcall)
		selection->type = 'P';
	hide_if_unselected(function);
}

void selection_match_definition(struct function *import, struct module *definer)
{
	struct rule *rule = &import->selection->rule;

	*rule = (struct rule){ 0 };
	match_name(import->module, import->name, true, rule);
	match_name(definer, import->name, false, rule);
	hide_if_unselected(import);
}
