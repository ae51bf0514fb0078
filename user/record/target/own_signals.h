/* What a signal means to bputrace itself, which takes all of them through a descriptor. */
#pragma once

#include <stdbool.h>

/* SIGTSTP, SIGTTIN and SIGTTOU. */
bool own_signal_suspends(int signal);
/* Whether it asks for the end of a recording that has no command to pass it on to. */
bool own_signal_ends_recording(int signal);
bool own_signal_is_ignored(int signal);
/* Lets a blocked signal have its usual effect, such as a stop or the terminal library's handler. */
void own_signal_take(int signal);
/* Dies of it, as the command did. A shell leaves a loop only if it sees that. */
_Noreturn void own_signal_die(int signal);
