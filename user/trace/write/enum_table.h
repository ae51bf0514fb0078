/* The enums of one .dbg file. Specs find them by name, which two of a module's may share. */
#pragma once

#include <glib.h>

struct enum_set;
struct enum_set *enum_set_new(void);
void enum_set_free(struct enum_set *set);

/* Takes in lines of "enum NAME {...}". One whose name is taken gets another, in `specs` too. */
void enum_set_add(struct enum_set *set, const char *definitions, GString *specs);
/* The "E:" lines. */
const char *enum_set_lines(const struct enum_set *set);
