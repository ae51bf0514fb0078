/* The words after the @ of a pattern. */
#pragma once

#include "user/filter/selector.h"

/* Adds the action that `word` names to `rule`. Sets `*is_action` to false if it names none. */
MUST_CHECK struct error *trigger_parse(const char *word, struct rule *rule, bool *is_action);
/* Whether it is argN, fpargN, retval or auto-args, however well formed. */
bool trigger_names_values(const char *word);
/* Adds `added` to `rule`. Where they conflict, `added` holds. */
void rule_merge(struct rule *rule, const struct rule *added);
