/* The call tree in time order, as uftrace prints it. */
#pragma once

#include "user/trace/read/reader.h"
#include "user/view/output/output.h"

struct replay;

/* All three must outlive the replay. `has_range` says that there is an -r. */
MUST_CHECK struct error *replay_new(struct reader *reader, struct output *output,
				    const struct view_options *options, bool has_range,
				    struct replay **out);
void replay_free(struct replay *replay);
DEFINE_AUTO(replay)

/* Prints until the trace ends or the output stops. Returns the reader's error. */
MUST_CHECK struct error *replay_run(struct replay *replay);
/*
 * For a follower to call before it blocks. An entry is held back in case its exit comes next; this
 * gives up on one that was already waiting at the last call, and flushes.
 */
void replay_idle(struct replay *replay);
