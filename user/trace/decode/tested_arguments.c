#include "user/trace/decode/tested_arguments.h"

#include "user/base/containers.h"

/* A system call's values are numbered as they are shown, which is not as they are passed. */
static bool can_be_tested(const struct resolved_function *function, const struct value_spec *spec)
{
	return spec->argument && spec->argument <= MAX_TESTED_ARGUMENT &&
	       integer_type_of(spec->format, spec->size).size &&
	       !g_str_equal(function->public.module, KERNEL_MODULE);
}

void tested_arguments_list(struct payload_decoder *decoder, struct resolved_function *function,
			   struct tested_arguments *arguments)
{
	ARRAY_FOREACH (const struct value_spec, spec, payload_layout(decoder, function)) {
		if (can_be_tested(function, spec))
			arguments->types[spec->argument - 1] =
				integer_type_of(spec->format, spec->size);
	}
}

struct condition_result tested_arguments_test(struct payload_decoder *decoder,
					      struct selector *selector,
					      struct resolved_function *function,
					      struct call_values values)
{
	struct tested_arguments arguments = { 0 };
	const uint8_t *bytes = values.payload;

	ARRAY_FOREACH (const struct value_spec, spec, payload_layout(decoder, function)) {
		if (!(values.unavailable & 1) && can_be_tested(function, spec)) {
			arguments.types[spec->argument - 1] =
				integer_type_of(spec->format, spec->size);
			arguments.bits[spec->argument - 1] =
				trace_files_integer(decoder->files, bytes, spec->size);
		}
		bytes = payload_skip_value(decoder, spec, bytes);
		values.unavailable >>= 1;
	}
	return selector_test(selector, &function->public.rule, &arguments);
}
