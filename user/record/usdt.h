/* The USDT probes of the traced processes, through libbpf. */
#pragma once

#include "schema/usdt.h"
#include "user/record/recording.h"

/* Attaches to the chosen probes in the files that the process has mapped since the last call. */
void usdt_catch_up(struct process *process);
/* Removes the process's probes, in the background. */
void usdt_detach(struct process *process);
/* Waits until that is done. */
void usdt_finish(struct recording *recording);

void usdt_hit(struct thread *thread, const struct ring_usdt *record);
