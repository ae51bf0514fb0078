/* A trace's samples, filtered and summed by thread and stack. Every view of samples reads this. */
#pragma once

#include "user/trace/read/sample_reader.h"
#include "user/view/model/call_graph.h"
#include "user/view/model/function_stats.h"
#include "user/view/model/gaps.h"
#include "user/view/options/trace_source.h"

#define ONLY_TURNS_SAMPLED "only the long turns of event loops were sampled"

struct sample_sum {
	uint64_t count;
	uint64_t weight_ns;
};

struct sample_group {
	const struct sample *first; /* the others differ from it only in time and weight */
	struct sample_sum sum;
	double squared_weights; /* their sum, from which a diff tells the noise */
	/* The frames that the filters show, outermost first. See sample_frame_of(). */
	const struct trace_function **frames;
	unsigned depth;
	bool lacks_callers; /* its callchain is broken, so show frames[-1], "[broken call chain]" */
	const struct trace_function *storage[];
};

/* A sample that the filters keep. Of a sleep, it is the part within -r. */
struct timed_sample {
	uint64_t time;
	uint64_t weight_ns;
	const struct sample_group *group;
};

struct sample_profile {
	const char *directory;
	struct reader *reader; /* for the trace's info, notes and sessions */
	struct sample_reader *samples;
	const struct sample_recording *recording;
	/* What a view shows if it can show only one tree. Off the CPU, that has the runnable too.
	 */
	enum sample_kind kind;
	GPtrArray *groups;
	bool *listed; /* by frame: whether it passes --dsos and --symbols */
	struct sample_sum sums[SAMPLE_KINDS];
	struct sample_sum unfiltered[SAMPLE_KINDS];
	uint64_t broken[SAMPLE_KINDS];
	uint64_t lost;
	uint64_t first_time;
	uint64_t last_time;
	struct sample_frame broken_chain;
	struct sample_frame cpu_wait; /* in a tree, the leaf of each runnable sample */
	/* These are empty unless the view asks for timed samples. */
	GArray *timed;		      /* struct timed_sample, by time; also the sleeps in turns */
	GPtrArray *turn_sleep_groups; /* they are in no sum, since only some sleeps are sampled */
	struct sample_frame blocked;  /* frames[depth] of those groups */
};

/*
 * Sets `*out` only if the view asks for samples, or if the recording did and has no calls.
 * Otherwise the view is to show calls.
 */
MUST_CHECK struct error *sample_profile_new(const struct trace_source *source,
					    struct sample_profile **out);
void sample_profile_free(struct sample_profile *profile);
DEFINE_AUTO(sample_profile)

/*
 * Adds the samples of `profile->kind` to an empty graph and, unless it is NULL, to `stats`. Both
 * then point into the profile. A process's samples go to its last session.
 */
void sample_profile_sum(const struct sample_profile *profile, struct call_graph *graph,
			struct function_stats *stats);
/* The samples that sample_profile_sum() adds. */
struct sample_sum sample_profile_shown(const struct sample_profile *profile);
/* Whether the recording took samples of this kind, even if it found none. */
bool sample_profile_has_kind(const struct sample_profile *profile, enum sample_kind kind);
/* Whether the filters leave out any samples, or any part of one. */
bool sample_profile_is_filtered(const struct sample_profile *profile);
unsigned gaps_of_samples(const struct sample_profile *profile);

/* Every function of a profile is the first member of a struct sample_frame. */
static inline const struct sample_frame *sample_frame_of(const struct trace_function *function)
{
	return (const struct sample_frame *)function;
}

/* Expands a symbol that only one function has, as "f" to "f a.js:1". Otherwise returns `name`. */
const char *sample_profile_full_name(const struct sample_profile *profile, const char *name);

/* "cpu", "off-cpu" or "runnable". */
const char *sample_kind_name(enum sample_kind kind);
/* "CPU time" or "time off the CPU". */
const char *sample_kind_text(enum sample_kind kind);
/* "74 of 3,689 samples, 2.01% of their time", for g_free(), or NULL if that is all of them. */
char *sample_share_text(struct sample_sum kept, struct sample_sum all);
/* That text for the samples that sample_profile_sum() adds. */
char *sample_profile_share(const struct sample_profile *profile);
/* One line on what was left out, broken chains and lost samples, for g_free(), or NULL. */
char *sample_profile_caveat(const struct sample_profile *profile);
/* Puts that line on stderr. */
void sample_profile_warn(const struct sample_profile *profile);
/* For a view of `profile->kind` alone: says on stderr what it leaves out. */
void sample_profile_mention_rest(const struct sample_profile *profile);
/* Whether the trace has samples that the default sampler did not take. */
bool samples_were_asked_for(const char *directory);
/* For a view of calls: says on stderr if the trace has such samples too. */
void samples_mention(const char *directory);
