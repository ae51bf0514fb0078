/* The words after the @ of a pattern. */
#pragma once

#include "user/filter/selector.h"

/* Adds the action that `word` names to `rule`. Sets `*is_action` to false if it names none. */
MUST_CHECK struct error *trigger_parse(const char *word, struct rule *rule, bool *is_action);
/* Adds `added` to `rule`. Where they conflict, `added` holds. */
void rule_merge(struct rule *rule, const struct rule *added);
