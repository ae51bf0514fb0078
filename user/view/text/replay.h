/* The call tree in time order, as uftrace prints it. */
#pragma once

#include "user/view/options/trace_source.h"
#include "user/view/output/output.h"

struct replay;

/* The first three arguments must outlive the replay. The reader is that of `source`. */
MUST_CHECK struct error *replay_new(struct reader *reader, struct output *output,
				    const struct view_options *options,
				    const struct trace_source *source, struct replay **out);
void replay_free(struct replay *replay);
DEFINE_AUTO(replay)

/* Prints until the trace ends or the output stops. Returns the reader's error. */
MUST_CHECK struct error *replay_run(struct replay *replay);
/*
 * A follower calls this before it blocks. Replay holds an entry back in case its exit comes next.
 * This prints an entry that was already held at the previous call, and flushes the output.
 */
void replay_idle(struct replay *replay);
/* A follower calls this with the time that it is about to return. */
void replay_update(struct replay *replay, uint64_t complete_until);
