#include "user/record/target/signal_safety.h"

#include <signal.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/proc/proc.h"

/* The kernel sends these for reasons of its own, or job control depends on them. */
static bool is_reserved(int signal)
{
	static const char signals[] = { SIGKILL, SIGSTOP, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
					SIGFPE,	 SIGSEGV, SIGSYS,  SIGPIPE, SIGCHLD, SIGCONT,
					SIGTSTP, SIGTTIN, SIGTTOU, SIGXCPU, SIGXFSZ };

	return memchr(signals, signal, sizeof(signals));
}

/* A command that ignored these could not be ended, by its user or by its own timers. */
static bool must_not_be_ignored(int signal)
{
	static const char signals[] = { SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGVTALRM, SIGPROF };

	return memchr(signals, signal, sizeof(signals));
}

static bool is_harmless(int signal)
{
	return signal == SIGURG || signal == SIGWINCH;
}

static uint64_t status_set(int pid, const char *field)
{
	g_autofree char *text = proc_status_field(pid, field);

	return g_ascii_strtoull(text, NULL, 16);
}

/* A process that blocks a signal in every thread reads it, as from a signalfd. */
static uint64_t handled_signals(int pid)
{
	g_autoptr(GArray) threads = live_threads_of(pid);
	uint64_t blocked = UINT64_MAX;

	ARRAY_FOREACH (const int, tid, threads) {
		if (blocked)
			blocked &= status_set(*tid, "SigBlk");
	}
	return blocked | status_set(pid, "SigCgt");
}

static bool would_end(int pid, int signal)
{
	return !is_harmless(signal) && !(status_set(pid, "SigIgn") & signal_bit(signal)) &&
	       !(handled_signals(pid) & signal_bit(signal));
}

static bool has_node(const struct plan *plan)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (module->runtime->resets_signals)
			return true;
	}
	return false;
}

static struct error *check_process(int pid, int signal, const char *name)
{
	if (would_end(pid, signal))
		return error_hint(
			error_new("SIG%s would kill process %d, which does not handle it", name,
				  pid),
			"use SIGURG, which is harmless, and send it to that process or to bputrace");
	if (!is_harmless(signal) && !(status_set(pid, "SigIgn") & signal_bit(signal)))
		notice("process %d will act on SIG%s too; to avoid that, send it to bputrace: kill -%s %d",
		       pid, name, name, getpid());
	return NULL;
}

static struct error *check_signal(const struct record_options *options, const struct plan *plan,
				  int signal)
{
	g_autofree char *name = signal_short_name(signal);
	const char *spare = options->pids ? "SIGURG" : has_node(plan) ? "SIGRTMIN" : "SIGUSR1";

	if (is_reserved(signal))
		return error_hint(
			error_new("SIG%s has a meaning of its own to every process", name),
			"use %s", spare);
	if (signal == SIGUSR2 && options->flight.ring_bytes)
		return error_hint(error_new("with --ring, SIGUSR2 takes a snapshot"), "use %s",
				  spare);
	if (signal == SIGUSR1 && has_node(plan))
		return error_hint(error_new("SIGUSR1 would make node open its debugger's port"),
				  "use %s", spare);
	if (options->pids) {
		ARRAY_FOREACH (const int, pid, options->pids)
			TRY(check_process(*pid, signal, name));
		return NULL;
	}
	if (must_not_be_ignored(signal) ||
	    (has_node(plan) && signal < SIGRTMIN && !is_harmless(signal)))
		return error_hint(
			error_new("SIG%s would kill the command unless that handles it", name),
			"use %s, which the command is started to ignore", spare);
	return NULL;
}

struct error *signal_safety_check(const struct record_options *options, const struct plan *plan)
{
	for (int signal = 1; signal <= MAX_SIGNAL; signal++) {
		struct error *err = options->signals.actions[signal]
					    ? check_signal(options, plan, signal)
					    : NULL;

		if (err)
			return error_wrap(err, "--signal");
	}
	return NULL;
}

uint64_t signal_safety_recheck(uint64_t signals, int pid)
{
	for (int signal = 1; signal <= MAX_SIGNAL; signal++) {
		if (!(signals & signal_bit(signal)) || !would_end(pid, signal) ||
		    !thread_status(pid, pid).is_live)
			continue;
		g_autofree char *name = signal_short_name(signal);

		notice("SIG%s would now kill process %d; send it to bputrace instead: kill -%s %d",
		       name, pid, name, getpid());
		signals &= ~signal_bit(signal);
	}
	return signals;
}

/* A library may leave a signal alone that it finds ignored, as ncurses does SIGWINCH. */
uint64_t signal_safety_to_ignore(uint64_t signals)
{
	return signals & ~(signal_bit(SIGURG) | signal_bit(SIGWINCH));
}
