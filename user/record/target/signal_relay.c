#include "user/record/target/signal_relay.h"

#include <signal.h>
#include <unistd.h>

#include "user/base/clock.h"

/* Two signals this close together count as one: a service manager signals each process in turn. */
#define SAME_OCCASION_NS (10 * NS_PER_MS)
#define MAX_WITNESSED 4096

struct request {
	struct signalfd_siginfo info;
	uint64_t arrived_after;
	uint64_t time;
};

void signal_relay_witness(struct signal_relay *relay, const struct signal_report *report)
{
	if ((int)report->sender == getpid())
		return;
	g_queue_push_tail(&relay->witnessed, g_memdup2(report, sizeof(*report)));
	if (relay->witnessed.length > MAX_WITNESSED)
		g_free(g_queue_pop_head(&relay->witnessed));
}

void signal_relay_request(struct signal_relay *relay, const struct signalfd_siginfo *info,
			  uint64_t arrived_after)
{
	struct request request = { *info, arrived_after, now_ns() };

	g_queue_push_tail(&relay->requested, g_memdup2(&request, sizeof(request)));
}

static int compare_to_request(const void *witnessed, const void *requested)
{
	const struct signal_report *report = witnessed;
	const struct request *request = requested;

	/* A sender outside our pid namespace has the id 0. */
	return report->signal != request->info.ssi_signo ||
	       report->code != request->info.ssi_code ||
	       (request->info.ssi_pid && report->sender != request->info.ssi_pid) ||
	       report->time + SAME_OCCASION_NS < request->arrived_after;
}

static void send_unless_witnessed(struct signal_relay *relay, const struct request *request)
{
	const struct signalfd_siginfo *info = &request->info;
	GList *twin = g_queue_find_custom(&relay->witnessed, request, compare_to_request);

	if (twin) {
		g_free(twin->data);
		g_queue_delete_link(&relay->witnessed, twin);
	} else if (info->ssi_code == SI_QUEUE) {
		sigqueue(relay->command_pid, info->ssi_signo,
			 (union sigval){ .sival_ptr = (void *)(uintptr_t)info->ssi_ptr });
	} else {
		kill(relay->command_pid, info->ssi_signo);
	}
}

bool signal_relay_send(struct signal_relay *relay)
{
	const struct request *first;

	while ((first = g_queue_peek_head(&relay->requested)) &&
	       now_ns() - first->time >= SAME_OCCASION_NS) {
		send_unless_witnessed(relay, first);
		g_free(g_queue_pop_head(&relay->requested));
	}
	return relay->requested.length;
}
