/*
 * interrupter BPUTRACE SEED ROUNDS: records ./ever_growing again and again, and kills or stops the
 * tracer at a random moment. The target has to run on, or to stop with its job, and a second
 * recording has to finish meanwhile.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "ever_growing.h"

#define PROMPT_SECONDS 1.0
/* For what is only not to hang. */
#define PATIENT_SECONDS 30.0
/* One may have been under way, and the next is whole. */
#define STEPS_TO_SEE 2

static const struct interruption {
	const char *name;
	int signal;
	bool to_group;
	bool stops_job;
} interruptions[] = {
	{ "SIGKILL", SIGKILL, false, false },
	{ "SIGSTOP", SIGSTOP, false, false },
	{ "SIGTSTP", SIGTSTP, false, true },
	{ "SIGTSTP to the job", SIGTSTP, true, true },
	{ "SIGSTOP to the job", SIGSTOP, true, true },
};

static volatile struct progress *progress;
static const char *bputrace;
static const struct interruption *interruption;
static int round_number, tracer, neighbour;
static unsigned steps_wanted[LANES];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static char state_of(int pid)
{
	char path[64], text[512] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	int fd = open(path, O_RDONLY);
	const char *name_end = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;

	close(fd);
	return name_end ? name_end[2] : 'X';
}

static _Noreturn void fail(const char *what)
{
	printf("round %d, %s: %s; the tracer is in state %c, and the target in %c\n", round_number,
	       interruption->name, what, state_of(tracer), state_of(progress->pid));
	kill(-tracer, SIGKILL);
	if (neighbour)
		kill(-neighbour, SIGKILL);
	exit(1);
}

/* Returns how long it took. */
static double await(bool (*condition)(void), double seconds, const char *failure)
{
	double start = now();

	while (!condition()) {
		if (now() - start > seconds)
			fail(failure);
		usleep(200);
	}
	return now() - start;
}

/* In a process group of its own, as a shell starts a job. */
static int record(const char *directory, const char *argument)
{
	int pid = fork();

	setpgid(pid, pid);
	if (pid)
		return pid;
	dup2(open("summaries", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
	execl(bputrace, "bputrace", "record", "-d", directory, "-F", "run_lane", "-F", "call_next",
	      "./ever_growing", argument, NULL);
	_exit(127);
}

static bool has_made_steps(void)
{
	return progress->steps[0] >= steps_wanted[0] && progress->steps[1] >= steps_wanted[1];
}

static double await_steps(unsigned count, double seconds, const char *failure)
{
	for (int lane = 0; lane < LANES; lane++)
		steps_wanted[lane] = progress->steps[lane] + count;
	return await(has_made_steps, seconds, failure);
}

/* A thread that the stopped keeper holds is in state t, and one in vfork() in state D. */
static bool job_is_stopped(void)
{
	return strchr("TtD", state_of(progress->pid)) &&
	       (state_of(tracer) == 'T' || state_of(progress->pid) == 'D');
}

static bool has_succeeded(int *pid)
{
	int status;

	if (waitpid(*pid, &status, WNOHANG) != *pid)
		return false;
	*pid = 0;
	if (status)
		fail("a recording failed");
	return true;
}

static bool neighbour_has_succeeded(void)
{
	return has_succeeded(&neighbour);
}

static bool tracer_has_succeeded(void)
{
	return has_succeeded((int[]){ tracer });
}

static bool target_has_ended(void)
{
	return progress->has_ended;
}

static void keep_longest(double *longest, double seconds)
{
	if (seconds > *longest)
		*longest = seconds;
}

static void run_round(double *longest_delay, double *longest_neighbour)
{
	char directory[32];

	snprintf(directory, sizeof(directory), "trace%d", round_number);
	*progress = (struct progress){ 0 };
	interruption = &interruptions[random() % (sizeof(interruptions) / sizeof(*interruptions))];
	tracer = record(directory, NULL);
	await_steps(1 + random() % 3, PATIENT_SECONDS, "the target did not start");
	usleep(random() % 20000);
	int receiver = interruption->to_group ? -tracer : tracer;

	kill(receiver, interruption->signal);
	neighbour = record("neighbour", "child");
	keep_longest(longest_delay,
		     interruption->stops_job
			     ? await(job_is_stopped, PROMPT_SECONDS, "the job did not stop")
			     : await_steps(STEPS_TO_SEE, PROMPT_SECONDS, "the target is stuck"));
	keep_longest(longest_neighbour, await(neighbour_has_succeeded, PATIENT_SECONDS,
					      "the second recording is held up"));
	if (interruption->signal != SIGKILL)
		kill(receiver, SIGCONT);
	await_steps(STEPS_TO_SEE, PATIENT_SECONDS, "the target did not go on");
	progress->ends = true;
	await(target_has_ended, PATIENT_SECONDS, "the target did not end well");
	if (interruption->signal != SIGKILL)
		await(tracer_has_succeeded, PATIENT_SECONDS, "the recording did not end");
}

int main(int argc, char **argv)
{
	int fd = open(PROGRESS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	double longest_delay = 0, longest_neighbour = 0;

	if (argc != 4 || ftruncate(fd, sizeof(*progress)))
		return 2;
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	bputrace = argv[1];
	srandom(atoi(argv[2]));
	for (round_number = 0; round_number < atoi(argv[3]); round_number++)
		run_round(&longest_delay, &longest_neighbour);
	/* A killed tracer takes a while to close its links. */
	while (wait(NULL) > 0)
		continue;
	printf("%d rounds; the longest delay was %.3f s, and the longest second recording %.3f s\n",
	       round_number, longest_delay, longest_neighbour);
	return 0;
}
