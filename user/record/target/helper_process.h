/* For the small processes that bputrace forks to do what it cannot do while it is stopped. */
#pragma once

/*
 * Gives the caller a name of its own, so that pkill bputrace passes it by. It lets go of the
 * inherited descriptors, and ignores every signal but SIGCHLD, which stays blocked.
 */
void helper_process_begin(const char *name);
/* Forks, and gives each side its end of a socket pair. Returns what fork() does. */
int helper_process_fork(int *socket);
