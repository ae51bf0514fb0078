/* The output of `live`. It streams for attached processes, and follows a launched command's own. */
#pragma once

#include "user/cli/options/config.h"
#include "user/record/recorder.h"
#include "user/script/script.h"

struct live_view;

/* If there is a script, it is what follows the recording, and the tree has to wait for the end. */
struct live_view *live_view_new(const struct config *config, const char *directory,
				struct script *script);
void live_view_free(struct live_view *view);
DEFINE_AUTO(live_view)

/* Returns NULL if the view prints nothing until the recording has ended. */
const struct recorder_observer *live_view_observer(const struct live_view *view);
/* Gives a script the rest and waits for it, as script_wait() does. It accepts a NULL view. */
MUST_CHECK struct error *live_view_finish_script(struct live_view *view, bool has_trace,
						 int *exit_status);
/* Prints the rest. Call it once the recording has ended. */
MUST_CHECK struct error *live_view_finish(struct live_view *view, bool has_calls);
