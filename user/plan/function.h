/* A function as the planner and the collector know it. Its module owns it. */
#pragma once

#include "user/filter/selector.h"
#include "user/values/values.h"

/* Why the inside of a function is not probed. */
enum skip_reason {
	SKIP_NONE,
	SKIP_RUNTIME, /* a leaf by design */
	SKIP_KERNEL,
	/* Gaps, which the trace marks */
	SKIP_BUILTIN,
	SKIP_GENERATED,
	SKIP_NO_FRAME_INFO,
	SKIP_UNSURE,
	SKIP_THUMB,
	SKIP_COUNT,
};

struct function {
	struct module *module;
	uint64_t address; /* for an import, its stub or else its slot */
	uint64_t size;
	const char *name;
	const struct import *import;
	struct function *original; /* for a thunk that holds a copy of it */
	struct rule rule;
	const struct function_values *values; /* use function_values() */
	struct function *last_caller;	      /* to mark, should its entry be muted */
	struct body *body;		      /* decoded on first use */
	unsigned probed_depth;		      /* levels of calls beneath it that are probed */
	unsigned depth_on_entry;	      /* what that becomes once its entry is first hit */
	unsigned callback_depth; /* of a leaf: levels that are probed where it calls back */
	unsigned override_depth; /* and in what the program may have replaced beneath it */
	enum skip_reason skip_reason;
	char type; /* as in a .sym file */
	bool is_libcall;
	bool is_split_part;   /* NAME.part.N, the rest of a function whose start was inlined */
	bool is_version;      /* of an IFUNC */
	bool calls_back;      /* as qsort does */
	bool needs_following; /* a library's function that makes calls, which are missed without
				 depth_left */
	bool following_judged;
	bool handles_signals;
	bool switches_stacks; /* as swapcontext does */
	bool loops_to_entry; /* a jump leads back to its start, so its entry probe can fire again */
	bool traced;	     /* a whole-program plan sees all its calls */
	bool has_entry_probe; /* its entry is probed, so all its calls are seen */
	bool has_all_callers; /* or else every call to it is probed */
	bool exits_watched;   /* its ways out are probed */
	bool is_deferred; /* only its entry is probed, and the rest is planned at its first call */
	bool has_uretprobe;
	bool has_unprobed_calls;
	bool has_muted_calls;
	bool has_muted_exits;
	bool values_asked;
	bool values_final;
};

/* What a call reached. They differ for a library call: the import is shown, the definition runs. */
struct callee {
	struct function *shown;
	struct function *actual; /* NULL if it could not be found */
};

/* The function that a call to this one is counted for. */
static inline struct function *function_shown(struct function *function)
{
	return function->original ? function->original : function;
}

static inline bool skip_is_gap(enum skip_reason skip_reason)
{
	return skip_reason >= SKIP_BUILTIN;
}

const char *skip_reason_text(enum skip_reason skip_reason);

/* Which of its arguments and results are wanted, or NULL. */
const struct function_values *function_values(struct function *function);
/* The same, for the trace: the answer never changes again. */
const struct function_values *function_final_values(struct function *function);
/* Asks again about an import, now that its definition is known. */
void function_learn_values(struct function *import, const struct function *definition);
