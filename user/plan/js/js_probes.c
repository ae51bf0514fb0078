#include "user/plan/js/js_probes.h"

#include "arch/x86_64/v8_interpreter.h"
#include "user/base/containers.h"
#include "user/plan/js/builtins.h"
#include "user/runtime/v8/v8_layout.h"

#define INTERNAL "_ZN2v88internal"
#define INTERPRETER "Builtins_InterpreterEntryTrampoline"
/* node's v8dbg_ symbols do not give this. */
#define GENERATOR_FUNCTION 24
/* From a frame pointer to the canonical frame address. */
#define FRAME_RECORD_BYTES 16

const struct value_read js_function_id_read = { .source = VALUE_V8_HANDLE,
						.number = X86_64_RBP,
						.offset = V8_FRAME_FUNCTION };
const struct value_read js_function_object_read = {
	.source = VALUE_ON_STACK, .offset = V8_FRAME_FUNCTION - FRAME_RECORD_BYTES
};

/* V8 asks these before it optimises a function, and before it compiles baseline code. */
static const char *const compiler_switches[] = { INTERNAL "7Isolate13use_optimizerEv",
						 INTERNAL "22CanCompileWithBaselineE*", NULL };
/* If one of these runs all the same, some function is about to run where no probe is. */
static const char *const escapes[] = {
	INTERNAL "8compiler8Pipeline17NewCompilationJobE*",
	INTERNAL "6maglev20MaglevCompilationJob3NewE*",
	INTERNAL "8baseline16BaselineCompiler12GenerateCodeEv",
	INTERNAL "8Builtins44CreateInterpreterEntryTrampolineForProfilingE*",
	INTERNAL "5AsmJs18InstantiateAsmWasmE*",
	NULL,
};
/* Every exception passes one of these, which then jumps to the handler. */
static const char *const unwinders[] = { "Builtins_CEntry_*", "Builtins_WasmCEntry", NULL };
/* These call the native functions that node and its addons give to JavaScript. */
static const char *const binding_builtins[] = { "Builtins_CallApiCallback*", NULL };
static const char *const binding_callers[] = {
	INTERNAL "25FunctionCallbackArguments4CallE*",
	INTERNAL "25FunctionCallbackArguments15CallOrConstructE*",
	INTERNAL "12_GLOBAL__N_1*HandleApiCallHelper*",
	INTERNAL "L*HandleApi*",
	NULL,
};

/* The struct function whose names match any of the patterns, without the compiler's pieces. */
static GPtrArray *find_functions(struct module *module, const char *const *patterns)
{
	GPtrArray *found = g_ptr_array_new();

	for (; *patterns; patterns++) {
		size_t fixed = strcspn(*patterns, "*");

		ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
			if (strncmp(symbol->name, *patterns, fixed) != 0 ||
			    !g_pattern_match_simple(*patterns, symbol->name))
				continue;
			struct function *function = plan_function_at(module, symbol->address);

			if (!strchr(symbol->name, '.') && !g_ptr_array_find(found, function, NULL))
				g_ptr_array_add(found, function);
		}
	}
	return found;
}

static struct probe_point point_of(const struct instruction *instruction)
{
	return (struct probe_point){ instruction->fit == FIT_REFUSED ? 0 : instruction->address,
				     instruction->fit };
}

static bool wants_js_stacks(const struct plan *plan)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(plan->selector, i)); i++) {
		if (pattern->wants_js && (pattern->actions & ACTION_STACK))
			return true;
	}
	return false;
}

/* The target is the function of a generator that goes on, and anything else in a new call. */
static void read_entered_function(struct plan *plan, struct probe *entry)
{
	const struct value_read reads[] = { js_function_id_read, js_function_object_read };

	entry->spec.values =
		value_sets_extend(plan->value_sets, entry->spec.values, reads, G_N_ELEMENTS(reads));
	entry->spec.target =
		(struct operand){ .base = X86_64_V8_GENERATOR_REGISTER,
				  .index = REGISTER_NONE,
				  .in_memory = true,
				  .displacement = GENERATOR_FUNCTION - V8_HEAP_OBJECT_TAG };
	probe_set_flags(plan, entry,
			PROBE_READ_TARGET | (wants_js_stacks(plan) ? PROBE_READ_STACK : 0), 0);
}

/*
 * The interpreter builds a frame, tests for an interrupt and calls the first bytecode's handler.
 * That test is the entry, since a call that overflows the stack does not get so far. The exit is
 * the push before the first return, where the frame is gone. The kernel emulates both.
 */
static bool probe_interpreter(struct plan *plan, struct function *interpreter)
{
	struct code_reader reader = builtin_reader(interpreter);
	struct instruction next, previous = { 0 }, test = { 0 };
	bool has_dispatched = false;

	while (reader.next < reader.end && code_read(&reader, &next)) {
		has_dispatched |= next.kind == INSTRUCTION_CALL && next.indirect;
		if (!has_dispatched && next.kind == INSTRUCTION_BRANCH)
			test = next;
		if (has_dispatched && next.kind == INSTRUCTION_RETURN) {
			bool is_push =
				previous.kind == INSTRUCTION_PLAIN && previous.fit == FIT_EMULATED;

			if (test.condition != X86_64_V8_INTERRUPT_CONDITION ||
			    !place_builtin_probe(plan, interpreter,
						 point_of(is_push ? &previous : &next),
						 ROLE_JS_EXIT))
				return false;
			struct probe *entry = place_builtin_probe(plan, interpreter,
								  point_of(&test), ROLE_JS_ENTRY);

			if (entry)
				read_entered_function(plan, entry);
			return entry;
		}
		previous = next;
	}
	return false;
}

/* At the jump, the frame pointer is already the handler's. */
static bool probe_unwinder(struct plan *plan, struct function *unwinder)
{
	struct code_reader reader = builtin_reader(unwinder);
	struct instruction next;

	while (reader.next < reader.end && code_read(&reader, &next)) {
		if (next.kind == INSTRUCTION_JUMP && next.indirect)
			return place_builtin_probe(plan, unwinder, point_of(&next), ROLE_JS_EXIT);
	}
	return false;
}

static bool probe_unwinders(struct plan *plan, struct module *module)
{
	g_autoptr(GPtrArray) found = find_functions(module, unwinders);

	POINTERS_FOREACH (struct function, unwinder, found) {
		if (!probe_unwinder(plan, unwinder))
			return false;
	}
	return found->len;
}

static void read_binding(struct plan *plan, struct probe *call, struct operand target)
{
	if (!call)
		return;
	call->spec.target = target;
	probe_set_flags(plan, call, PROBE_READ_TARGET, 0);
}

/* Its later calls through a register go to V8's own helpers. */
static void probe_binding_builtin(struct plan *plan, struct function *builtin)
{
	struct code_reader reader = builtin_reader(builtin);
	struct instruction call;

	while (reader.next < reader.end && code_read(&reader, &call)) {
		if (call.kind != INSTRUCTION_CALL || !call.indirect)
			continue;
		if (place_builtin_probe(plan, builtin, builtin_point_after(reader), ROLE_JS_EXIT))
			read_binding(plan,
				     place_builtin_probe(plan, builtin, point_of(&call),
							 ROLE_JS_BINDING),
				     call.operand);
		return;
	}
}

static void probe_binding_caller(struct plan *plan, struct function *caller)
{
	const struct body *body = function_body(caller);

	if (!body)
		return;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		if (site->kind == SITE_CALL && !site->target && !site->import &&
		    place_probe(plan, caller, site->resume, ROLE_JS_EXIT))
			read_binding(plan, place_probe(plan, caller, site->at, ROLE_JS_BINDING),
				     site->operand);
	}
}

static void probe_escape(struct plan *plan, struct function *function)
{
	place_probe(plan, function, point_at(function->module, function->address), ROLE_JS_ESCAPE);
}

static void probe_each(struct plan *plan, struct module *module, const char *const *patterns,
		       void (*probe)(struct plan *plan, struct function *function))
{
	g_autoptr(GPtrArray) found = find_functions(module, patterns);

	POINTERS_FOREACH (struct function, function, found)
		probe(plan, function);
}

/* Their first bytes will be overwritten, so no probe or stub may lie there. */
static void reserve_switches(struct module *module, GPtrArray *switches)
{
	struct binary *binary = module->binary;

	binary->reserved = binary->reserved ?: table_new(NULL);
	POINTERS_FOREACH (const struct function, function, switches) {
		for (unsigned at = 0; at < X86_64_RETURN_FALSE_BYTES; at++)
			g_hash_table_add(binary->reserved, KEY(function->address + at));
	}
	module->plan->compiler_switches = g_ptr_array_ref(switches);
}

static bool can_switch_off(GPtrArray *switches)
{
	POINTERS_FOREACH (const struct function, function, switches) {
		if (function->size < X86_64_RETURN_FALSE_BYTES)
			return false;
	}
	return switches->len == G_N_ELEMENTS(compiler_switches) - 1;
}

/* Returns NULL, or why the calls cannot be traced. */
static const char *probe_v8(struct plan *plan, struct module *module)
{
	struct function *interpreter = module_function_named(module, INTERPRETER);
	g_autoptr(GPtrArray) switches = find_functions(module, compiler_switches);
	const char *obstacle = builtins_guard(plan, module, interpreter);

	if (obstacle)
		return obstacle;
	if (!can_switch_off(switches))
		return "has a V8 whose optimisers cannot be turned off";
	if (!probe_unwinders(plan, module) || !probe_interpreter(plan, interpreter))
		return "has a V8 whose interpreter works in an unknown way";
	reserve_switches(module, switches);
	probe_each(plan, module, binding_builtins, probe_binding_builtin);
	probe_each(plan, module, binding_callers, probe_binding_caller);
	probe_each(plan, module, escapes, probe_escape);
	return NULL;
}

struct error *plan_js_calls(struct plan *plan, struct module *module)
{
	struct v8_layout layout;
	struct v8_code_layout code;
	bool has_v8 = false;
	struct error *err = v8_layout_read(module->binary, &has_v8, &layout, &code);
	const char *obstacle = has_v8 && !err ? probe_v8(plan, module) : NULL;

	if (obstacle)
		err = error_new("%s %s", module->binary->name, obstacle);
	return err ? error_hint(
			     error_wrap(err, "--js"),
			     "use an x86-64 build of node 20 to 26 that is not stripped, such as nodejs.org's, or sample with -g")
		   : NULL;
}

const struct module *plan_js_engine(const struct plan *plan)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (module->plan->compiler_switches)
			return module;
	}
	return NULL;
}
