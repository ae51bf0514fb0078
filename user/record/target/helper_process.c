#include "user/record/target/helper_process.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "user/record/target/descriptors.h"
#include "user/record/target/own_signals.h"

void helper_process_begin(const char *name)
{
	prctl(PR_SET_NAME, name);
	strncpy(program_invocation_name, name, strlen(program_invocation_name));
	descriptors_release(0);
	for (int number = 1; number < NSIG; number++)
		signal(number, number == SIGCHLD ? SIG_DFL : SIG_IGN);
	own_signal_mask(SIG_SETMASK, SIGCHLD);
}

int helper_process_fork(int *socket)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	int pid = fork();

	*socket = ends[pid == 0];
	close(ends[pid != 0]);
	return pid;
}
