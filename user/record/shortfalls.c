#include "user/record/shortfalls.h"

#include <errno.h>
#include <inttypes.h>

#include "user/record/unprobeable.h"

void shortfalls_note(struct recording *recording)
{
	unprobeable_note(recording->plan, recording->tally);
	if (recording->plan->roots_are_live_calls)
		tally_note(
			recording->tally,
			"the program is too large to probe whole under --max-overhead, so only what its open calls led to was traced; choose with -F, or use --max-overhead=off");
	if (recording->plan->lacks_libcalls)
		tally_note(
			recording->tally,
			"the program is too large to probe its library calls under --max-overhead; --max-overhead=off would show them");
	if (tracer_lost_switches(recording->tracer))
		tally_note(recording->tally,
			   "%" PRIu64 " schedule events were lost because the buffer was full",
			   tracer_lost_switches(recording->tracer));
	if (tracer_lost_task_records(recording->tracer))
		tally_note(recording->tally,
			   "%" PRIu64
			   " forks, execs or exits were lost, so whole threads may be missing",
			   tracer_lost_task_records(recording->tracer));
}

void shortfalls_note_early_end(struct recording *recording)
{
	if (!recording->failure)
		return;
	if (error_code(recording->failure) == EFBIG && recording->options->max_bytes) {
		tally_note(recording->tally, "the recording ended early, at --max-size");
		error_free(TAKE(recording->failure));
	} else {
		writer_note(recording->writer, "the recording ended early, on an error");
	}
}
