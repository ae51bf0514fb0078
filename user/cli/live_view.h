/* The output of `live`: as it comes for running processes, and after a command's own output. */
#pragma once

#include "user/cli/options/config.h"
#include "user/record/recorder.h"

struct live_view;

struct live_view *live_view_new(const struct config *config, const char *directory);
void live_view_free(struct live_view *view);
DEFINE_AUTO(live_view)

/* NULL if the view waits for the recording to end. */
const struct recorder_observer *live_view_observer(const struct live_view *view);
/* Prints the rest. Call it once the recording has ended. */
MUST_CHECK struct error *live_view_finish(struct live_view *view, bool has_calls);
