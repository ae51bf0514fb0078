#include "user/plan/model/function_plan.h"

#include "user/code/thunks.h"
#include "user/filter/scope.h"

#define TRIGGER_ACTIONS                                                              \
	(ACTION_FILTER | ACTION_NOTRACE | ACTION_DEPTH | ACTION_TIME | ACTION_SIZE | \
	 SWITCH_ACTIONS | ACTION_CONDITION)

/* One allocation, since a hit reads all three. */
struct function_state {
	struct function_plan plan;
	struct selection selection;
	struct mute_state muting;
};

const char *skip_reason_text(enum skip_reason reason)
{
	static const char *const texts[SKIP_COUNT] = {
		[SKIP_RUNTIME] = "in the language's runtime; --nest-libcall follows it",
		[SKIP_KERNEL] = "the vDSO, which takes no probes",
		[SKIP_BUILTIN] = "a V8 builtin, which V8 may copy with the probe in it",
		[SKIP_GENERATED] = "code that no file holds",
		[SKIP_NO_FRAME_INFO] = "no call frame information, so its bytes may be data",
		[SKIP_UNSURE] = "its bytes do not decode as plain code",
		[SKIP_THUMB] = "Thumb code, which a probe would corrupt",
	};

	return texts[reason];
}

/* A call that it makes on another stack could not be matched with its own frame. */
static bool leaves_its_stack(const struct function *function)
{
	enum stack_use (*use_of)(const char *) = function->module->runtime->stack_use_of;
	enum stack_use use = use_of ? use_of(function->name) : STACK_PLAIN;

	return use == STACK_SWITCHES || use == STACK_BORROWS;
}

static enum skip_reason find_skip_reason(const struct function *function)
{
	const struct module *module = function->module;
	const struct code_range *range = function->range;
	enum skip_reason reason = !range		    ? SKIP_NO_FRAME_INFO
				  : range->is_signal_return ? SKIP_UNSURE
				  : range->is_thumb	    ? SKIP_THUMB
							    : SKIP_NONE;
	bool is_leaf = function->is_libcall && !plan_of(module)->options.nest_libcall &&
		       !(actions_of(function) & (ACTION_FILTER | ACTION_PATCH));

	is_leaf |= leaves_its_stack(function);
	if (module->runtime->may_copy && module->runtime->may_copy(function->name, range))
		reason = SKIP_BUILTIN;
	/* A 32-bit Arm C library is all Thumb, which is no gap in a leaf. */
	return is_leaf && (!reason || module->binary->arch->has_thumb) ? SKIP_RUNTIME : reason;
}

static void count_thunk_as_original(struct function *function)
{
	const struct symbol *symbol =
		skip_reason_of(function) ? NULL : thunk_copied_function(function);
	struct function *original =
		symbol ? plan_function_at(function->module, symbol->address) : function;

	/* A pattern may ask for the thunk alone. */
	if (original == function ||
	    ((actions_of(function) & ~ACTION_HIDE) && !(actions_of(original) & ~ACTION_HIDE)))
		return;
	function->selection->original = original;
	function->selection->name = original->selection->name;
	function->selection->rule = original->selection->rule;
}

struct function *plan_meet_function(struct function *function)
{
	if (function->plan)
		return function;
	struct function_state *state = g_new0(struct function_state, 1);

	function->plan = &state->plan;
	function->selection = &state->selection;
	function->muting = &state->muting;
	g_ptr_array_add(function->module->plan->functions, function);
	selection_make(function);
	state->plan.switches_stacks = library_switches_stacks(function->name);
	if (function->is_libcall || function->import)
		state->plan.calls_back = library_callbacks(function->name);
	if (function->module->binary && !function->import) {
		state->plan.skip_reason = find_skip_reason(function);
		count_thunk_as_original(function);
	}
	return function;
}

struct function *plan_function_at(struct module *module, uint64_t address)
{
	return plan_meet_function(module_function_at(module, address));
}

struct function *plan_import_function(struct module *module, const struct import *import)
{
	return plan_meet_function(module_import_function(module, import));
}

void function_plan_free(struct function *function)
{
	mute_state_clear(function->muting);
	g_free(function->plan);
}

bool is_observed(const struct plan *plan, const struct function *function)
{
	bool too_small = function->size < plan->options.filter->min_size &&
			 !(selector_actions(plan->selector) & ACTION_SIZE);

	/* The collector has to see a change of stack even if that call is not shown. */
	return function->plan->switches_stacks || (actions_of(function) & TRIGGER_ACTIONS) ||
	       !(too_small || (actions_of(function) & ACTION_HIDE));
}

unsigned plan_depth_beneath(const struct plan *plan, const struct function *function,
			    unsigned depth_left)
{
	struct scope scope = { .depth_left =
				       depth_left >= UINT16_MAX ? DEPTH_UNLIMITED : depth_left,
			       .selected = true,
			       .min_size = plan->options.filter->min_size };

	scope_enter(&scope, plan->options.filter, &function->selection->rule, function->size);
	if (scope.excluded || (function->is_libcall && (actions_of(function) & ACTION_HIDE) &&
			       plan->options.filter->no_libcall && !function->plan->calls_back))
		return 0;
	return scope.depth_left >= UINT16_MAX ? DEPTH_UNLIMITED : scope.depth_left;
}

static void ask(struct function *function, const struct function *definition)
{
	struct value_query query = {
		.symbol = function->selection->name,
		.is_import = function->import,
		.tested = selector_tested_arguments(plan_of(function->module)->selector,
						    &function->selection->rule),
		.address = definition ? definition->address : 0,
		.defined_in = definition ? definition->module->plan->values : NULL,
	};

	function->plan->values = module_values_find(function->module->plan->values, &query);
	function->plan->values_asked = true;
}

const struct function_values *function_values(struct function *function)
{
	function = function_shown(function);
	if (function->module->plan->values && !function->plan->values_asked)
		ask(function, function->import ? NULL : function);
	return function->plan->values;
}

const struct function_values *function_final_values(struct function *function)
{
	function->plan->values_final = true;
	return function_values(function);
}

void function_learn_values(struct function *import, const struct function *definition)
{
	if (import->module->plan->values && definition->module->plan->values &&
	    !import->plan->values_final)
		ask(import, definition);
	import->plan->values_final = true;
}
