/* The comment lines of replay that say what the samples beneath a call have found. */
#pragma once

#include "user/view/options/trace_source.h"
#include "user/view/options/view_options.h"
#include "user/view/text/replay_comment.h"

struct replay_estimates;
/* Leaves `*out` NULL if there are no samples to show. The reader must outlive it. */
MUST_CHECK struct error *replay_estimates_new(const struct reader *reader,
					      const struct trace_source *source,
					      const struct view_options *options,
					      struct comment_printer printer,
					      struct replay_estimates **out);
void replay_estimates_free(struct replay_estimates *estimates);

/* Takes every event before it is printed. Returns false if it has been summed up instead. */
bool replay_estimates_add(struct replay_estimates *estimates, const struct event *event);
/* Prints the samples of the call that the last event ended, once. It must precede the next event.
 */
void replay_estimates_print_ended(struct replay_estimates *estimates);
/* Prints the rest, after the last event. */
void replay_estimates_finish(struct replay_estimates *estimates);

/* For a growing trace: reads the samples of files that are now complete up to `time`. */
void replay_estimates_update(struct replay_estimates *estimates, uint64_t time);
/* Call it when all events up to that time are printed. From time to time it prints what is due. */
void replay_estimates_idle(struct replay_estimates *estimates);
