/* Shows what a command can tell about how it was started, signalled and stopped. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

extern char **environ;

static volatile sig_atomic_t counts[NSIG], last_value;

static void count(int signal, siginfo_t *info, __attribute__((unused)) void *context)
{
	counts[signal]++;
	if (info->si_code == SI_QUEUE)
		last_value = info->si_value.sival_int;
}

static void say(const char *line)
{
	puts(line);
	fflush(stdout);
}

static void await_file(const char *path)
{
	while (access(path, F_OK))
		usleep(5000);
}

/* Prints each signal that it got before SIGRTMAX. */
static void count_signals(void)
{
	for (int signal = 1; signal < NSIG; signal++)
		sigaction(signal,
			  &(struct sigaction){ .sa_sigaction = count, .sa_flags = SA_SIGINFO },
			  NULL);
	say("ready");
	while (!counts[SIGRTMAX])
		usleep(5000);
	for (int signal = 1; signal < SIGRTMAX; signal++) {
		if (counts[signal])
			printf("%d: %d\n", signal, counts[signal]);
	}
	if (last_value)
		printf("value %d\n", last_value);
}

static void print_status_line(const char *label)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	while (fgets(line, sizeof(line), status)) {
		if (strncmp(line, label, strlen(label)) == 0)
			fputs(line, stdout);
	}
	fclose(status);
}

static void fail_to_spawn(void)
{
	char *arguments[] = { "missing", NULL };
	int pid;

	execv("/missing", arguments);
	print_status_line("TracerPid");
	execvp("missing-from-the-path", arguments);
	print_status_line("TracerPid");
	printf("%d\n", posix_spawn(&pid, "/missing", NULL, NULL, arguments, environ));
	print_status_line("TracerPid");
	/* Root may exceed its limit on processes, so this is for other users. */
	setrlimit(RLIMIT_NPROC, &(struct rlimit){ 0, 0 });
	if (geteuid() != 0)
		printf("%d\n", fork() < 0 ? errno : 0);
	print_status_line("TracerPid");
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "count") == 0) {
		count_signals();
	} else if (strcmp(mode, "stop") == 0) {
		raise(atoi(argv[2]));
		say("continued");
		return 5;
	} else if (strcmp(mode, "fail") == 0) {
		fail_to_spawn();
	} else if (strcmp(mode, "close") == 0) {
		close(atoi(argv[2]));
		await_file("done");
	} else if (strcmp(mode, "privileges") == 0) {
		printf("euid %d egid %d\n", geteuid(), getegid());
		print_status_line("CapEff");
	} else {
		return 2;
	}
	return 0;
}
