/* Turns the ring's records of system calls and page faults into calls. */
#pragma once

#include "user/record/syscall/state.h"

void records_handle(struct source *source, struct thread *thread, const struct ring_head *record);
