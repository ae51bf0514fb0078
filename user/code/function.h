/* Which function a piece of code is. Its module owns it, and none of these facts ever changes. */
#pragma once

#include "user/binary/frames.h"
#include "user/binary/imports.h"

struct function {
	struct module *module;
	uint64_t address; /* for an import, its stub or else its slot */
	uint64_t size;
	const char *name;
	const struct symbol *symbol;	/* the first of its aliases, or NULL */
	const struct code_range *range; /* NULL without call frame information */
	const struct import *import; /* NULL unless it stands for a call through the PLT or GOT */
	bool is_libcall;
	bool is_split_part; /* NAME.part.N, the rest of a function whose start was inlined */
	bool is_version;    /* one of those that an IFUNC chooses from */

	/* What others keep about it, in user/plan/model/. NULL until the planner has met it. */
	struct selection *selection;
	struct function_plan *plan;
	struct mute_state *muting;
};
