/* How a user names spans: "v8:gc", "node:pool wait", or "v8:gc [scavenge]" as a report does. */
#pragma once

#include <stdbool.h>

/* Whether `text` is the name, alone or with the title's first words. `title` may be NULL. */
bool span_answers_to(const char *name, const char *title, const char *text);
/* Whether some title would make it so. */
bool span_may_answer_to(const char *name, const char *text);
/* Whether `text` starts with PROVIDER:NAME, as no function's name does. */
bool looks_like_span(const char *text);
