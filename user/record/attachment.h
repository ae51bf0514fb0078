/* Puts the probes into processes that are running, and takes them out while bputrace is suspended.
 */
#pragma once

#include "user/record/recording.h"

/* Arms the tracer once they are in. It gives up if `is_interrupted` says so. */
void attachment_place(struct recording *recording, bool (*is_interrupted)(void *context),
		      void *context);
/* Returns once no probe is left, with the open calls closed and marked. */
void attachment_suspend(struct recording *recording);
/* Ends the gap after attachment_place(), and asks for the threads' stacks again. */
void attachment_resume(struct recording *recording);
