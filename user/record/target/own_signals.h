/* What a signal means to bputrace itself, which reads all of them from a signalfd. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* SIGTSTP, SIGTTIN and SIGTTOU. */
bool own_signal_suspends(int signal);
/* Whether it asks for the end of a recording that has no command to pass it on to. */
bool own_signal_ends_recording(int signal);
bool own_signal_is_ignored(int signal);
/* Applies pthread_sigmask() to one signal, and returns the former mask. */
sigset_t own_signal_mask(int how, int signal);
/* Lets a blocked signal have its usual effect, such as a stop or the terminal library's handler. */
void own_signal_take(int signal);
/* Dies of the signal, as the command did. A shell leaves a loop only if it sees such a death. */
_Noreturn void own_signal_die(int signal);
