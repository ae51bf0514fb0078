#include "user/record/signal_relay.h"

#include <signal.h>
#include <unistd.h>

#include "user/base/units.h"
#include "user/record/own_signals.h"

/* A service manager signals the processes of a unit one by one, and bputrace first. */
#define REQUEST_DELAY_NS (10 * NS_PER_MS)
/* By then a signal that the tracer has not had was meant for the keeper alone. */
#define WITNESS_MEMORY_NS (200 * NS_PER_MS)
#define MAX_WITNESSED 4096

struct seen_signal {
	struct signalfd_siginfo info;
	uint64_t time;
	uint64_t arrived_after; /* of a request */
};

static void add_signal(GQueue *queue, struct seen_signal seen)
{
	seen.time = now_ns();
	g_queue_push_tail(queue, g_memdup2(&seen, sizeof(seen)));
}

void signal_relay_witness(struct signal_relay *relay, const struct signalfd_siginfo *info)
{
	/* A command in a process group of its own is not reached by what is sent to ours. */
	if (getpgid(relay->command_pid) != getpgrp())
		return;
	add_signal(&relay->witnessed, (struct seen_signal){ .info = *info });
	if (relay->witnessed.length > MAX_WITNESSED)
		g_free(g_queue_pop_head(&relay->witnessed));
}

void signal_relay_request(struct signal_relay *relay, const struct signalfd_siginfo *info,
			  uint64_t arrived_after)
{
	add_signal(&relay->requested,
		   (struct seen_signal){ .info = *info, .arrived_after = arrived_after });
}

/* Returns whether the keeper got it too. */
static bool take_twin(struct signal_relay *relay, const struct seen_signal *request)
{
	for (GList *item = relay->witnessed.head; item; item = item->next) {
		const struct seen_signal *seen = item->data;

		if (seen->info.ssi_signo != request->info.ssi_signo ||
		    seen->info.ssi_pid != request->info.ssi_pid ||
		    seen->time + WITNESS_MEMORY_NS < request->arrived_after)
			continue;
		g_free(item->data);
		g_queue_delete_link(&relay->witnessed, item);
		return true;
	}
	return false;
}

static bool controls_job(unsigned signal)
{
	return signal == SIGCONT || own_signal_suspends(signal);
}

/*
 * SIGCONT discards a pending stop and the other way round, so the keeper can miss one that the
 * tracer saw. Sending that late undoes those that followed it, which then have to be sent too.
 */
static void forget_job_control(struct signal_relay *relay)
{
	for (GList *item = relay->witnessed.head; item; item = item->next) {
		struct signalfd_siginfo *info = &((struct seen_signal *)item->data)->info;

		if (controls_job(info->ssi_signo))
			info->ssi_signo = 0;
	}
}

static void send_signal(struct signal_relay *relay, const struct signalfd_siginfo *info)
{
	if (controls_job(info->ssi_signo))
		forget_job_control(relay);
	if (info->ssi_code == SI_QUEUE)
		sigqueue(relay->command_pid, info->ssi_signo,
			 (union sigval){ .sival_ptr = (void *)(uintptr_t)info->ssi_ptr });
	else
		kill(relay->command_pid, info->ssi_signo);
}

bool signal_relay_send(struct signal_relay *relay)
{
	const struct seen_signal *first;

	while ((first = g_queue_peek_head(&relay->requested)) &&
	       now_ns() - first->time >= REQUEST_DELAY_NS) {
		if (!take_twin(relay, first))
			send_signal(relay, &first->info);
		g_free(g_queue_pop_head(&relay->requested));
	}
	return relay->requested.length;
}
