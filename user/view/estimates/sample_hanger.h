/*
 * Hangs each sample of CPU time beneath the innermost call that a view shows in its thread at that
 * time. It goes through the samples beside the reader's events, also while the trace grows.
 */
#pragma once

#include "user/view/estimates/own_frames.h"
#include "user/view/options/trace_source.h"

#define OUTSIDE_CALLS "outside traced calls"

/* What a sample says beyond the call that it is in. */
enum sample_finding {
	FOUND_NOTHING, /* the call's own code ran */
	FOUND_KERNEL,
	FOUND_KERNEL_IN_CALLEE, /* which is also how the probe on a callee's entry looks */
	FOUND_CALLEE,
	FOUND_OPAQUE_CODE,
	SAMPLE_FINDINGS,
};

struct hanging_call {
	const struct trace_function *function;
	uint64_t start;
	unsigned indent;
	unsigned marks;
	bool has_callees;
	void *data; /* the view's own; NULL at first */
};

/* Its pointers are valid until the hanger is used again, but the functions live as long as that. */
struct hung_sample {
	const struct trace_task *task;
	struct hanging_call *call; /* NULL if it is in none */
	uint64_t time;
	uint64_t weight_ns;
	enum sample_finding finding;
	const struct sampled_function *const *frames; /* beneath the call, outermost first */
	unsigned depth;
};

struct sample_hanger;
/*
 * Leaves `*out` NULL if there is nothing to hang. A sample file that cannot be read gets a warning,
 * since the calls can be shown without it. The arguments must outlive the hanger.
 */
MUST_CHECK struct error *sample_hanger_new(const struct reader *reader,
					   const struct trace_source *source,
					   struct sample_hanger **out);
void sample_hanger_free(struct sample_hanger *hanger);
DEFINE_AUTO(sample_hanger)

/* Reads what was added to a growing trace, and forgets the samples that it has given out. */
void sample_hanger_update(struct sample_hanger *hanger);

/* The samples before this time precede the event. The calls still open at the end get the rest. */
uint64_t sample_hanger_due(const struct sample_hanger *hanger, const struct event *event);
/* Gives the next sample before `time` that the filters keep. */
bool sample_hanger_next(struct sample_hanger *hanger, uint64_t time, struct hung_sample *out);
/*
 * Takes every event, after the samples that precede it. Returns the call that the event begins or
 * ends, and otherwise NULL. A sleep is no call.
 */
struct hanging_call *sample_hanger_add(struct sample_hanger *hanger, const struct event *event);
/* Returns NULL if the task is in no call. */
struct hanging_call *sample_hanger_innermost(struct sample_hanger *hanger,
					     const struct trace_task *task);

/* Whether the default sampler took the samples, rather than -g. */
bool sample_hanger_is_default(const struct sample_hanger *hanger);
/* How many samples did not reach the trace. */
uint64_t sample_hanger_lost(const struct sample_hanger *hanger);
struct own_frames *sample_hanger_frames(const struct sample_hanger *hanger);
