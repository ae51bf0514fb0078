/* A wait lasts while the tracer works on it, and no longer. Child processes play both parts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <signal.h>
#include <sys/wait.h>

#include "user/base/units.h"
#include "user/record/target/lease.h"

/* Longer than any of the lease's limits. */
#define OUTLASTING_NS (1300 * NS_PER_MS)
#define PATIENCE_NS (30 * NS_PER_SEC)
#define POLL_US 5000

struct scene {
	struct wait_board board;
	struct waits waits;
	struct lease_terms terms;
	struct lease lease;
};

static void stop(int pid)
{
	kill(pid, SIGSTOP);
	waitpid(pid, NULL, WUNTRACED);
}

static int start_child(bool runs)
{
	int pid = fork();

	if (pid)
		return pid;
	while (true) {
		if (!runs)
			pause();
	}
}

/* A stopped thread keeps its signals pending, as a parked one does. */
static struct scene *begin_wait(void **state, bool tracer_runs, unsigned flags)
{
	struct scene *scene = *state = g_new0(struct scene, 1);

	scene->waits = (struct waits){ .board = &scene->board, .answers_fd = -1 };
	scene->terms =
		(struct lease_terms){ &scene->waits, .tracer_pid = start_child(tracer_runs) };
	scene->lease = (struct lease){ wait_take_ticket(&scene->waits, flags), start_child(false),
				       .since = now_ns() };
	stop(scene->lease.tid);
	wait_take_up(&scene->waits, scene->lease.ticket);
	return scene;
}

static int end_wait(void **state)
{
	g_autofree struct scene *scene = *state;

	kill(scene->terms.tracer_pid, SIGKILL);
	kill(scene->lease.tid, SIGKILL);
	while (wait(NULL) > 0)
		continue;
	return 0;
}

static bool ends_within(struct scene *scene, uint64_t ns)
{
	for (uint64_t end = now_ns() + ns; !lease_is_over(&scene->terms, &scene->lease);
	     g_usleep(POLL_US)) {
		if (now_ns() > end)
			return false;
	}
	return true;
}

static void assert_expires_within(struct scene *scene, uint64_t ns)
{
	assert_true(ends_within(scene, ns));
	assert_false(wait_answer(&scene->waits, scene->lease.ticket));
}

static void it_lasts_until_a_working_tracer_answers(void **state)
{
	struct scene *scene = begin_wait(state, true, 0);

	/* The thread would ignore this one. */
	kill(scene->lease.tid, SIGWINCH);
	assert_false(ends_within(scene, OUTLASTING_NS));
	assert_true(wait_answer(&scene->waits, scene->lease.ticket));
	assert_true(ends_within(scene, 0));
}

static void it_expires_at_once_if_the_tracer_is_stopped(void **state)
{
	struct scene *scene = begin_wait(state, true, 0);

	stop(scene->terms.tracer_pid);
	assert_expires_within(scene, 0);
}

static void it_expires_at_once_if_the_tracer_is_killed(void **state)
{
	struct scene *scene = begin_wait(state, true, 0);

	kill(scene->terms.tracer_pid, SIGKILL);
	assert_expires_within(scene, 0);
}

static void it_expires_if_the_tracer_is_blocked(void **state)
{
	assert_expires_within(begin_wait(state, false, 0), PATIENCE_NS);
}

static void it_expires_if_the_tracer_is_long_busy_for_another(void **state)
{
	struct scene *scene = begin_wait(state, true, 0);

	wait_take_up(&scene->waits, wait_take_ticket(&scene->waits, 0));
	assert_expires_within(scene, PATIENCE_NS);
}

static void it_expires_if_the_thread_has_a_signal(void **state)
{
	struct scene *scene = begin_wait(state, true, 0);

	kill(scene->lease.tid, SIGTERM);
	assert_expires_within(scene, PATIENCE_NS);
}

static void a_thread_that_would_crash_waits_for_a_stopped_tracer(void **state)
{
	struct scene *scene = begin_wait(state, true, WAIT_VITAL);

	stop(scene->terms.tracer_pid);
	assert_false(ends_within(scene, OUTLASTING_NS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(it_lasts_until_a_working_tracer_answers, end_wait),
		cmocka_unit_test_teardown(it_expires_at_once_if_the_tracer_is_stopped, end_wait),
		cmocka_unit_test_teardown(it_expires_at_once_if_the_tracer_is_killed, end_wait),
		cmocka_unit_test_teardown(it_expires_if_the_tracer_is_blocked, end_wait),
		cmocka_unit_test_teardown(it_expires_if_the_tracer_is_long_busy_for_another,
					  end_wait),
		cmocka_unit_test_teardown(it_expires_if_the_thread_has_a_signal, end_wait),
		cmocka_unit_test_teardown(a_thread_that_would_crash_waits_for_a_stopped_tracer,
					  end_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
