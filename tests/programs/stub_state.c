/* Prints what a stub must leave as it was. The argument says which. It needs stub_shapes.S. */
#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "cases.h"

/* Enough to fill a ring, so that some hits take the trap. */
#define ROUNDS 40000
/* Carry, parity, adjust, zero, sign, direction and overflow. */
#define FLAGS 0xcd5
#define RED_ZONE_WORDS 16

struct registers {
	uint64_t words[15 + 2 * 16];
	uint64_t flags;
} before, after;
uint64_t red_zone[RED_ZONE_WORDS];

extern char **environ;

void round_trip(void);
int entered_from_near(int), entered_from_far(int), entered_by_address(int), entered_by_table(int);
int jumps_near(int), jumps_far(int), jumps_by_address(int), jumps_by_table(int), falls_through(int);

static KEEP void run_registers(void)
{
	volatile int *error = &errno;
	uint64_t state = 1;
	long changes = 0;

	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < COUNT(before.words); i++)
			before.words[i] = state = state * 6364136223846793005U + 1;
		before.flags = (state >> 40) & FLAGS;
		*error = round;
		round_trip();
		changes += *error != round || (after.flags & FLAGS) != before.flags;
		for (size_t i = 0; i < COUNT(before.words); i++)
			changes += after.words[i] != before.words[i];
		for (size_t i = 0; i < RED_ZONE_WORDS; i++)
			changes += red_zone[i] != i + 1;
	}
	printf("%ld changes\n", changes);
}

static KEEP void run_jumps(void)
{
	for (int i = 0; i < 20; i += 10) {
		printf("%d %d %d %d ", entered_from_near(i), entered_from_far(i),
		       entered_by_address(i), entered_by_table(i));
		printf("%d %d %d %d %d\n", jumps_near(i), jumps_far(i), jumps_by_address(i),
		       jumps_by_table(i), falls_through(i));
	}
}

static KEEP void run_surroundings(void)
{
	static const char *const fields[] = { "SigPnd", "ShdPnd",  "SigBlk",	 "SigIgn",
					      "SigCgt", "Threads", "NoNewPrivs", "Seccomp" };
	DIR *descriptors = opendir("/proc/self/fd");
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	/* The shell puts the command's path in "_". */
	for (char **variable = environ; *variable; variable++) {
		if (strncmp(*variable, "_=", 2) != 0)
			puts(*variable);
	}
	for (const struct dirent *entry; (entry = readdir(descriptors));)
		puts(entry->d_name);
	while (fgets(line, sizeof(line), status)) {
		for (size_t i = 0; i < COUNT(fields); i++) {
			if (strncmp(line, fields[i], strlen(fields[i])) == 0)
				fputs(line, stdout);
		}
	}
	closedir(descriptors);
	fclose(status);
}

CASES(CASE(registers), CASE(jumps), CASE(surroundings))
