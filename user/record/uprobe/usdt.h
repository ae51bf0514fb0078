/* The USDT probes of the traced processes, through libbpf. */
#pragma once

#include "user/events/events.h"
#include "user/record/recording.h"

struct usdt_count {
	uint64_t recent_hits; /* the governor resets it */
	bool muted;
};

/* Attaches to the chosen probes in the files that the process has mapped since the last call. */
void usdt_catch_up(struct process *process);
/* Removes an event's probes from every process, for good. */
void usdt_mute(struct recording *recording, const struct usdt_event *event);
/* Removes the process's probes, in the background. */
void usdt_detach(struct process *process);
/* Waits until that is done. */
void usdt_finish(struct recording *recording);

void usdt_hit(struct thread *thread, const struct ring_usdt *record);
