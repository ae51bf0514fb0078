/* A plain name, a regular expression or a glob, told apart as uftrace does. */
#pragma once

#include "user/base/error.h"
#include "user/filter/filter_options.h"

struct name_pattern;
/* The code of the error is EINVAL if the text is no valid expression. */
MUST_CHECK struct error *name_pattern_new(const char *text, enum match_type type,
					  struct name_pattern **out);
void name_pattern_free(struct name_pattern *pattern);
DEFINE_AUTO(name_pattern)

bool name_pattern_is_plain(const struct name_pattern *pattern);
/* A plain name or a glob must match all of `name`, a regular expression any part. */
bool name_pattern_matches(const struct name_pattern *pattern, const char *name);
/* Also true if the pattern matches whole components within `path`. */
bool name_pattern_matches_path(const struct name_pattern *pattern, const char *path);
