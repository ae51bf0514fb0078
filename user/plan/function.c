#include "user/plan/function.h"

#include "user/plan/module.h"

static void ask(struct function *function, const struct function *definition)
{
	struct value_query query = {
		.symbol = function->name,
		.is_import = function->import,
		.address = definition ? definition->address : 0,
		.defined_in = definition ? definition->module->values : NULL,
	};

	function->values = module_values_find(function->module->values, &query);
	function->values_asked = true;
}

const struct function_values *function_values(struct function *function)
{
	function = function_shown(function);
	if (function->module->values && !function->values_asked)
		ask(function, function->import ? NULL : function);
	return function->values;
}

const struct function_values *function_final_values(struct function *function)
{
	function->values_final = true;
	return function_values(function);
}

void function_learn_values(struct function *import, const struct function *definition)
{
	if (import->module->values && definition->module->values && !import->values_final)
		ask(import, definition);
	import->values_final = true;
}
