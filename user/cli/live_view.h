/* The output of `live`. It streams for attached processes, and follows a launched command's own. */
#pragma once

#include "user/cli/options/config.h"
#include "user/record/recorder.h"

struct live_view;

struct live_view *live_view_new(const struct config *config, const char *directory);
void live_view_free(struct live_view *view);
DEFINE_AUTO(live_view)

/* Returns NULL if the view prints nothing until the recording has ended. */
const struct recorder_observer *live_view_observer(const struct live_view *view);
/* Prints the rest. Call it once the recording has ended. */
MUST_CHECK struct error *live_view_finish(struct live_view *view, bool has_calls);
