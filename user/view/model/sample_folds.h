/* Samples of `profile->kind` in the forms that the views of calls draw. They point into the
 * profile. */
#pragma once

#include "user/view/model/call_graph.h"
#include "user/view/model/function_stats.h"
#include "user/view/model/sample_profile.h"

/* `flags` is a set of enum call_graph_flag. A process's samples go to its last session. */
struct call_graph *sample_profile_graph(const struct sample_profile *profile, unsigned flags);
struct function_stats *sample_profile_functions(const struct sample_profile *profile);
