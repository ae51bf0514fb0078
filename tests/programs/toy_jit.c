/*
 * Runs copies of a loop in anonymous memory, and lists them as a JIT does.
 * Usage: toy_jit map|dump STEP...
 *   run_a, run_b   run the code in the first or second slot, from a function of that name
 *   rerun_a        the same for the first slot
 *   NAME@SLOT      list code; SLOT is 0 or 1
 *   move           list a move from the first slot to the second
 *   wait           print a line, and wait for the file "go"
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SLOT_SIZE 2048
#define RUN_NS 300000000

extern const char __start_template[], __stop_template[];
static char *slots;
static FILE *list;

__attribute__((section("template"), used)) static void loop(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

static uint64_t nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void run(int slot)
{
	uint64_t end = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + RUN_NS;

	while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(void))(slots + slot * SLOT_SIZE))();
}

static void run_a(void)
{
	run(0);
}

static void rerun_a(void)
{
	run(0);
}

static void run_b(void)
{
	run(1);
}

static void put_record(uint64_t kind, const uint64_t *fields, size_t size, const char *name)
{
	size_t rest = name ? strlen(name) + 1 + SLOT_SIZE : 0;
	uint64_t head[] = { kind | (uint64_t)(24 + size + rest) << 32, nanoseconds(CLOCK_MONOTONIC),
			    getpid() };

	fwrite(head, sizeof(head), 1, list);
	fwrite(fields, size, 1, list);
	if (name) {
		fwrite(name, strlen(name) + 1, 1, list);
		fwrite(slots, SLOT_SIZE, 1, list);
	}
}

static void open_list(int is_dump)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char path[64];

	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	list = fopen(path, "w+");
	if (!list)
		exit(1);
	if (!is_dump)
		return;
	fwrite(header, sizeof(header), 1, list);
	fflush(list);
	if (mmap(NULL, sizeof(header), PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(list), 0) ==
	    MAP_FAILED)
		exit(1);
}

static void list_code(int is_dump, char *step)
{
	const char *name = strsep(&step, "@");
	uint64_t address = (uintptr_t)slots + (*step - '0') * SLOT_SIZE;
	uint64_t fields[] = { address, address, SLOT_SIZE, 0 };

	if (is_dump)
		put_record(0, fields, sizeof(fields), name);
	else
		fprintf(list, "%llx %x %s\n", (unsigned long long)address, SLOT_SIZE, name);
}

int main(int argc, char **argv)
{
	int is_dump = strcmp(argv[1], "dump") == 0;

	slots = mmap(NULL, 2 * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t move[] = { 0, (uintptr_t)slots, (uintptr_t)slots + SLOT_SIZE, SLOT_SIZE, 0 };

	for (int slot = 0; slot < 2; slot++)
		memcpy(slots + slot * SLOT_SIZE, __start_template,
		       __stop_template - __start_template);
	__builtin___clear_cache(slots, slots + 2 * SLOT_SIZE);
	open_list(is_dump);
	for (int i = 2; i < argc; i++) {
		if (strchr(argv[i], '@')) {
			list_code(is_dump, argv[i]);
		} else if (strcmp(argv[i], "move") == 0) {
			put_record(1, move, sizeof(move), NULL);
		} else if (strcmp(argv[i], "run_a") == 0) {
			run_a();
		} else if (strcmp(argv[i], "rerun_a") == 0) {
			rerun_a();
		} else if (strcmp(argv[i], "run_b") == 0) {
			run_b();
		} else {
			puts("waiting");
			fflush(stdout);
			while (access("go", F_OK))
				usleep(10000);
		}
		fflush(list);
	}
	return 0;
}
