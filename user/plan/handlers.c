#include "user/plan/handlers.h"

#include "arch/common/abi.h"
#include "user/base/containers.h"
#include "user/filter/scope.h"
#include "user/plan/place/placement.h"

static uint8_t second_argument_register(const struct arch_ops *arch)
{
	const struct abi *abi = arch->abi;
	struct abi_type pointer = abi_scalar(ABI_INTEGER, arch->word_bytes);
	struct abi_place first = { 0 }, second = { 0 };
	struct abi_call call = { 0 };

	abi->place_argument(&call, &pointer, &first);
	abi->place_argument(&call, &pointer, &second);
	return second.pieces[0].read.number;
}

/* A probe reads one target, so the hook cannot share an instruction with a call. */
static bool starts_with_site(const struct function *function, const struct body *body)
{
	return body->sites->len &&
	       g_array_index(body->sites, struct site, 0).at.address == function->address;
}

static void place_hook(struct plan *plan, struct function *function, enum probe_role role)
{
	const struct body *body = function_body(function);

	if (!body || starts_with_site(function, body))
		return;
	struct probe *probe =
		place_probe(plan, function, point_at(function->module, function->address), role);

	if (!probe)
		return;
	/* The handler is the first member of struct sigaction. */
	probe->spec.target =
		(struct operand){ .base = second_argument_register(function->module->binary->arch),
				  .index = REGISTER_NONE,
				  .in_memory = role == ROLE_SIGACTION };
	probe_set_flags(plan, probe, PROBE_READ_TARGET, 0);
	/*
	 * A large program installs several handlers as it starts, long before it expects a signal.
	 */
	if (role == ROLE_LANDING || !plan_has_large_program(plan))
		hold_for_callee(plan, probe, DEPTH_UNLIMITED);
}

/* A handler may interrupt the root itself. */
unsigned signal_handler_depth(const struct plan *plan)
{
	unsigned depth = scope_outermost(plan->options.filter, plan->selector).depth_left;

	return depth == DEPTH_UNLIMITED ? depth : depth - 1;
}

bool plan_wants_signal_handlers(const struct plan *plan)
{
	return plan->grows_from_roots && signal_handler_depth(plan);
}

void plan_handler_hooks(struct plan *plan, struct module *module)
{
	/* A whole-program plan has every handler's entry, and the calls in every landing pad. */
	bool wants_pads =
		plan->grows_from_roots || (selector_actions(plan->selector) & ACTION_PATCH);
	bool wants_signals =
		plan_wants_signal_handlers(plan) &&
		(module->is_stdlib || (module->is_program && !module->binary->has_interpreter));

	if (!wants_pads || plan->options.uretprobes)
		return;
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (wants_signals && g_str_equal(symbol->name, "sigaction"))
			place_hook(plan, plan_function_at(module, symbol->address), ROLE_SIGACTION);
		else if (g_str_equal(symbol->name, "_Unwind_SetIP"))
			place_hook(plan, plan_function_at(module, symbol->address), ROLE_LANDING);
	}
}
