/* The governor's side: what each kind of kernel call costs, and switching it off and on. */
#pragma once

#include "user/record/syscall/state.h"

/* Tells BPF whether, and how, to report each system call. */
void kernel_loads_publish(struct syscall_source *syscalls);

void kernel_loads_count(struct source *source, GArray *loads, bool restarts);
void kernel_loads_mute(struct source *source, GArray *loads, bool in_windows);
void kernel_loads_restore(struct source *source, GArray *loads, bool in_windows);
void kernel_loads_list_unwatched(struct source *source, GHashTable *functions, GHashTable *events);
