/* A trace's samples, filtered and summed by thread and stack. Every view of samples folds this. */
#pragma once

#include "user/trace/read/sample_reader.h"
#include "user/view/options/trace_source.h"

struct sample_sum {
	uint64_t count;
	uint64_t weight_ns;
};

struct sample_group {
	const struct sample *first; /* stands for them all, but for its time and weight */
	struct sample_sum sum;
	/* Those that the filters show, outermost first. Each begins a struct sample_frame. */
	const struct trace_function **frames;
	unsigned depth;
	bool lacks_callers; /* its chain is broken, so frames[-1] is there: a frame that says so */
	const struct trace_function *storage[];
};

struct sample_profile {
	const char *directory;
	struct reader *reader; /* for the trace's info, notes and sessions */
	struct sample_reader *samples;
	const struct sample_recording *recording;
	enum sample_kind kind; /* the one for a view that has room for only one */
	GPtrArray *groups;
	bool *listed; /* by frame: whether it passes --dsos and --symbols */
	struct sample_sum sums[SAMPLE_KINDS];
	uint64_t broken[SAMPLE_KINDS];
	uint64_t lost;
	uint64_t first_time;
	uint64_t last_time;
	struct sample_frame broken_chain;
};

/*
 * Leaves `*out` alone if the view is to show calls, which it is unless samples are asked for or are
 * all that the trace has.
 */
MUST_CHECK struct error *sample_profile_new(const struct trace_source *source,
					    struct sample_profile **out);
void sample_profile_free(struct sample_profile *profile);
DEFINE_AUTO(sample_profile)

static inline const struct sample_frame *sample_frame_of(const struct trace_function *function)
{
	return (const struct sample_frame *)function;
}

/* The name of the one function with this symbol, as "f a.js:1" for "f", or else `name` itself. */
const char *sample_profile_full_name(const struct sample_profile *profile, const char *name);

/* "CPU time" or "time off the CPU". */
const char *sample_kind_text(enum sample_kind kind);
/* One line on broken chains and lost samples, for g_free(), or NULL. */
char *sample_profile_caveat(const struct sample_profile *profile);
/* Puts that line on stderr. */
void sample_profile_warn(const struct sample_profile *profile);
/* For a view of `profile->kind` alone: says on stderr what it leaves out. */
void sample_profile_mention_rest(const struct sample_profile *profile);
/* For a view of calls: says on stderr if the trace has samples too. */
void samples_mention(const char *directory);
