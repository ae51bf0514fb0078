#include "user/filter/regex_trial.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "user/base/auto.h"
#include "user/base/units.h"

#define TRIAL_CPU_NS (500 * NS_PER_MS)

static _Noreturn void run_trial(const char *text, int finished)
{
	struct sigevent expiry = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	timer_t timer;
	regex_t regex;

	prctl(PR_SET_DUMPABLE, false);
	if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &expiry, &timer) == 0)
		timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = TRIAL_CPU_NS },
			      NULL);
	regcomp(&regex, text, REGEX_FLAGS);
	_exit(eventfd_write(finished, 1));
}

bool regex_compiles_promptly(const char *text)
{
	/* The child reports by eventfd, since its exit status is lost if SIGCHLD is ignored. */
	AUTO(fd) int finished = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	pid_t child = finished < 0 ? -1 : fork();

	if (child == 0)
		run_trial(text, finished);
	/* If fork() fails, the expression is not to blame. */
	if (child < 0)
		return true;
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return eventfd_read(finished, &(eventfd_t){ 0 }) == 0;
}
