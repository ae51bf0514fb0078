/* Makes calls, gives up what its argument names, and makes as many calls again. */
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cases.h"
#include "effects.h"

/* Enough to fill a ring. */
#define CALLS 50000
#define IF_CALL(call, action) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))

LEAF(work)

static KEEP void make_calls(void)
{
	for (int i = 0; i < CALLS; i++)
		work();
	EFFECT();
}

/* Strict mode allows exit, but not exit_group. */
static KEEP void go_on(long failure)
{
	if (failure)
		err(1, "not confined");
	make_calls();
	syscall(SYS_exit, write(STDOUT_FILENO, "confined\n", 9) != 9);
}

static int install(struct sock_filter *rules, size_t count)
{
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ count, rules });
}

static void run_filter(void)
{
	struct sock_filter rules[] = { LOAD_CALL, IF_CALL(SYS_write, SECCOMP_RET_ALLOW),
				       IF_CALL(SYS_exit, SECCOMP_RET_ALLOW),
				       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };

	make_calls();
	go_on(install(rules, COUNT(rules)));
}

static void run_strict(void)
{
	make_calls();
	go_on(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
}

static void run_strict_by_syscall(void)
{
	make_calls();
	go_on(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL));
}

static void run_clock(void)
{
	make_calls();
	go_on(prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
}

/* The loader reads the CPU's clock, so this one needs a static build. */
static void run_clock_then_exec(void)
{
	make_calls();
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0)
		execl("/proc/self/exe", "confined", "rest", NULL);
	err(1, "not confined");
}

static void run_filter_then_exec(void)
{
	struct sock_filter rules[] = { LOAD_CALL,
				       IF_CALL(SYS_memfd_create, SECCOMP_RET_KILL_PROCESS),
				       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };

	make_calls();
	if (install(rules, COUNT(rules)) == 0)
		execl("/proc/self/exe", "confined", "rest", NULL);
	err(1, "not confined");
}

static void run_rest(void)
{
	go_on(0);
}

CASES(CASE(filter), CASE(strict), CASE(strict_by_syscall), CASE(clock), CASE(clock_then_exec),
      CASE(filter_then_exec), CASE(rest))
