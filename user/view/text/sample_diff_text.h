/* A diff of samples, as tables or as records. */
#pragma once

#include "user/view/diff/sample_diff.h"
#include "user/view/output/output.h"

void sample_diff_print(const struct sample_diff *diff, struct output *output);
/* Says on stderr what the output has no place for. */
void sample_diff_warn(const struct sample_diff *diff);
