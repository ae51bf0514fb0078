/* What ever_growing.c shares with interrupter.c. */
#pragma once

#define PROGRESS_FILE "progress"
#define LANES 2

struct progress {
	int pid;
	unsigned calls;
	unsigned steps[LANES];
	unsigned ends; /* set by the test */
	unsigned has_ended;
};
