/* Spends its time in stacks of a known shape. Usage: sampled MODE MILLISECONDS-OF-CPU-TIME [ARG] */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "keep.h"

/* After a call, it keeps the compiler from turning that into a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

#define UNIT 20000
#define FRAME_BYTES 64
#define THREADS 3

static long budget_ms;
static const char *argument;

KEEP static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void count_to(long limit)
{
	for (long i = 0; i < limit; i++)
		STAY();
}

KEEP static void repeat(void (*round)(void))
{
	for (long end = cpu_ms() + budget_ms; cpu_ms() < end;)
		round();
}

KEEP static void spin(long units)
{
	count_to(units * UNIT);
}

KEEP static void burn(void)
{
	spin(10);
	STAY();
}

KEEP static void light(void)
{
	spin(1);
	count_to(UNIT);
}

KEEP static void heavy(void)
{
	spin(3);
	light();
	count_to(2L * UNIT);
}

/* Rounds vary in length, so that they cannot keep step with a sampler. */
KEEP static void shares(void)
{
	for (long i = random() % 8; i >= 0; i--) {
		heavy();
		light();
	}
}

KEEP static long tiny(long value)
{
	return labs(value) + getpagesize();
}

/* Most of the time goes into prologues, epilogues and a PLT stub. */
KEEP static void edges(void)
{
	for (long i = 0; i < UNIT; i++)
		tiny(i);
}

KEEP static void read_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 1000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP static void call_kernel(void)
{
	for (int i = 0; i < 1000; i++)
		syscall(SYS_getppid);
}

KEEP static void handler(int number)
{
	(void)number;
	burn();
	STAY();
}

KEEP static void interrupted(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	STAY();
}

KEEP static void descend(long depth)
{
	volatile char local[FRAME_BYTES];

	local[0] = 0;
	if (depth)
		descend(depth - 1);
	else
		repeat(burn);
	local[1] = local[0];
}

/* The middle of its frame is never touched, so those pages are not in memory. */
KEEP static void sparse(void)
{
	volatile char local[100 << 10];

	local[0] = 0;
	burn();
	local[1] = local[0];
}

KEEP static void realigned(void)
{
	volatile char fixed[FRAME_BYTES] __attribute__((aligned(64)));
	volatile char *varying = alloca(1 + random() % FRAME_BYTES);

	varying[0] = fixed[0] = 0;
	burn();
	fixed[1] = varying[0];
}

#if defined(__x86_64__)
/* GCC's realigned frame and its call frame information, with a countdown after `pop %rbp`. */
void slow_epilogue(int count);
__asm__(".text\n"
	".type slow_epilogue, @function\n"
	"slow_epilogue: .cfi_startproc\n"
	"	lea 8(%rsp), %r10; .cfi_def_cfa %r10, 0\n"
	"	and $-64, %rsp\n"
	"	push -8(%r10)\n"
	"	push %rbp\n"
	"	mov %rsp, %rbp; .cfi_escape 0x10, 6, 2, 0x76, 0\n"
	"	pop %rbp\n"
	"1:	dec %edi\n"
	"	jnz 1b\n"
	"	lea -8(%r10), %rsp; .cfi_def_cfa %rsp, 8\n"
	"	ret; .cfi_endproc\n"
	".size slow_epilogue, . - slow_epilogue\n");

KEEP static void leave_realigned(void)
{
	slow_epilogue(UNIT);
	STAY();
}
#endif

/* It keeps a frame pointer, and counts down in the middle. */
#if defined(__x86_64__)
static const unsigned char generated[] = { 0x55, 0x48, 0x89, 0xe5, 0xff,
					   0xcf, 0x75, 0xfc, 0x5d, 0xc3 };
#else
static const unsigned generated[] = { 0xa9bf7bfd, 0x910003fd, 0x71000400,
				      0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#endif

KEEP static void call_generated(void)
{
	static char *code;

	if (!code) {
		code = mmap(NULL, sizeof(generated), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(code, generated, sizeof(generated));
		__builtin___clear_cache(code, code + sizeof(generated));
	}
	for (int i = 0; i < UNIT; i++)
		((void (*)(int))code)(2);
}

KEEP static void *worker(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	repeat(burn);
	return unused;
}

KEEP static void start_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

KEEP static void in_child(void)
{
	repeat(burn);
	_exit(0);
}

KEEP static void start_child(void)
{
	if (fork() == 0)
		in_child();
	wait(NULL);
}

/* Each library is gone before the next takes its place. */
KEEP static void use_libraries(void)
{
	char *paths = strdup(argument);

	for (char *rest = paths, *path; (path = strsep(&rest, ","));) {
		void *library = dlopen(path, RTLD_NOW);

		repeat((void (*)(void))dlsym(library, "library_round"));
		dlclose(library);
	}
	free(paths);
}

KEEP static void nap(void)
{
	usleep(budget_ms * 1000);
	STAY();
}

KEEP static void *wait_forever(void *unused)
{
	pause();
	STAY();
	return unused;
}

/* Runs once for each line of input, beside a thread that never wakes. */
KEEP static void serve(void)
{
	pthread_t sleeper;
	char line[16];

	pthread_create(&sleeper, NULL, wait_forever, NULL);
	for (puts("ready"), fflush(stdout); fgets(line, sizeof(line), stdin); fflush(stdout)) {
		repeat(burn);
		start_threads();
		start_child();
		puts("done");
	}
}

KEEP static void deep(void)
{
	descend(strtol(argument, NULL, 10));
	STAY();
}

static const struct {
	const char *name;
	void (*run)(void);
	int repeats;
} modes[] = {
	{ "shares", shares, 1 },
	{ "edges", edges, 1 },
	{ "vdso", read_clock, 1 },
	{ "kernel", call_kernel, 1 },
	{ "signal", interrupted, 1 },
	{ "sparse", sparse, 1 },
	{ "realigned", realigned, 1 },
#if defined(__x86_64__)
	{ "epilogue", leave_realigned, 1 },
#endif
	{ "generated", call_generated, 1 },
	{ "deep", deep, 0 },
	{ "threads", start_threads, 0 },
	{ "child", start_child, 0 },
	{ "libraries", use_libraries, 0 },
	{ "nap", nap, 0 },
	{ "serve", serve, 0 },
};

/* MODE may list several, with commas. */
int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	budget_ms = strtol(argv[2], NULL, 10);
	argument = argv[3];
	for (char *rest = argv[1], *name; (name = strsep(&rest, ","));) {
		for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
			if (strcmp(name, modes[i].name) != 0)
				continue;
			if (modes[i].repeats)
				repeat(modes[i].run);
			else
				modes[i].run();
		}
	}
	return 0;
}
