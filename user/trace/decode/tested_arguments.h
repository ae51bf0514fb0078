/* Tests the conditions of patterns against the arguments that a trace holds. */
#pragma once

#include "user/trace/common/details.h"
#include "user/trace/decode/payload.h"

/* Sets the types of those that the function's entries have. */
void tested_arguments_list(struct payload_decoder *decoder, struct resolved_function *function,
			   struct tested_arguments *arguments);
/* `values` are those of an entry, and have been decoded without an error. */
struct condition_result tested_arguments_test(struct payload_decoder *decoder,
					      struct selector *selector,
					      struct resolved_function *function,
					      struct call_values values);
