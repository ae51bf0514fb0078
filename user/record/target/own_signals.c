#include "user/record/target/own_signals.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SIGNAL_EXIT_BASE 128

bool own_signal_suspends(int signal)
{
	return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

bool own_signal_is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool own_signal_ends_recording(int signal)
{
	switch (signal) {
	/* A script's background jobs start with these ignored, yet are stopped with them. */
	case SIGINT:
	case SIGQUIT:
	case SIGTERM:
		return true;
	case SIGUSR1:
	case SIGUSR2:
	case SIGCHLD:
	case SIGCONT:
	case SIGURG:
	case SIGWINCH:
		return false;
	default:
		return !own_signal_suspends(signal) && !own_signal_is_ignored(signal);
	}
}

sigset_t own_signal_mask(int how, int signal)
{
	sigset_t only, former;

	sigemptyset(&only);
	sigaddset(&only, signal);
	pthread_sigmask(how, &only, &former);
	return former;
}

void own_signal_take(int signal)
{
	raise(signal);
	sigset_t former = own_signal_mask(SIG_UNBLOCK, signal);

	pthread_sigmask(SIG_SETMASK, &former, NULL);
}

_Noreturn void own_signal_die(int signal)
{
	fflush(NULL);
	/* A core dump of bputrace would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	own_signal_take(signal);
	/* The first process of a pid namespace cannot kill itself. */
	_exit(SIGNAL_EXIT_BASE + signal);
}
