#include "user/record/target/lease.h"

#include "user/base/clock.h"
#include "user/proc/proc.h"

#define LOOK_INTERVAL_NS (5 * NS_PER_MS)
/* A wait expires if the tracer has been asleep for this long. */
#define MAX_BLOCKED_NS (300 * NS_PER_MS)
/* The same for an uninterruptible sleep: placing probes waits for disks and for kernel locks. */
#define MAX_IN_KERNEL_NS (5 * NS_PER_SEC)
/* It also expires if the tracer spends this long on one step of another thread's request. */
#define MAX_BUSY_NS NS_PER_SEC
/* A pending signal ends it after this long. Most waits end sooner, so a timer cuts none short. */
#define MAX_SIGNAL_DELAY_NS (100 * NS_PER_MS)
#define SIGNAL_CHECK_INTERVAL_NS (20 * NS_PER_MS)

static void look_at_tracer(struct lease_terms *terms, uint64_t now)
{
	struct thread_status status = thread_status(terms->tracer_pid, terms->tracer_pid);
	uint32_t progress = __atomic_load_n(&terms->waits->board->progress, __ATOMIC_RELAXED);

	terms->looked_at = now;
	terms->is_halted = !status.is_live || g_ascii_tolower(status.state) == 't';
	terms->is_in_kernel = status.state == 'D';
	if (status.state == 'R' || status.activity != terms->activity ||
	    progress != terms->progress)
		terms->active_at = now;
	if (progress != terms->progress)
		terms->progress_at = now;
	terms->activity = status.activity;
	terms->progress = progress;
}

static bool signal_is_overdue(struct lease *lease, uint64_t now)
{
	if (now - MAX(lease->since, lease->signals_checked_at) >= SIGNAL_CHECK_INTERVAL_NS) {
		lease->signals_checked_at = now;
		lease->signalled_at =
			thread_has_signal(lease->tid) ? lease->signalled_at ?: now : 0;
	}
	return lease->signalled_at && now - lease->signalled_at >= MAX_SIGNAL_DELAY_NS;
}

static bool has_run_out(struct lease_terms *terms, struct lease *lease)
{
	const struct wait_board *board = terms->waits->board;
	uint64_t now = now_ns();

	if (now - terms->looked_at >= LOOK_INTERVAL_NS)
		look_at_tracer(terms, now);
	bool is_served = __atomic_load_n(&board->serving, __ATOMIC_RELAXED) == lease->ticket;

	return __atomic_load_n(&board->closed, __ATOMIC_RELAXED) || terms->is_halted ||
	       now - MAX(lease->since, terms->active_at) >
		       (terms->is_in_kernel ? MAX_IN_KERNEL_NS : MAX_BLOCKED_NS) ||
	       (!is_served && now - MAX(lease->since, terms->progress_at) > MAX_BUSY_NS) ||
	       signal_is_overdue(lease, now);
}

bool lease_is_over(struct lease_terms *terms, struct lease *lease)
{
	unsigned flags = wait_flags(terms->waits, lease->ticket);

	if (flags & (WAIT_ANSWERED | WAIT_EXPIRED))
		return true;
	/* A vital wait ends only with its answer, or with the keeper once the probes are gone. */
	if ((flags & WAIT_VITAL) || !has_run_out(terms, lease))
		return false;
	wait_expire(terms->waits, lease->ticket, 0);
	return true;
}
