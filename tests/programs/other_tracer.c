/* other_tracer FILE OFFSET COMMAND...: runs the command with a uprobe on that place in FILE. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	FILE *type_file = fopen("/sys/bus/event_source/devices/uprobe/type", "re");
	char type[16];

	if (argc < 4 || !type_file || !fgets(type, sizeof(type), type_file))
		errx(2, "too few arguments, or no uprobes");
	struct perf_event_attr probe = { .type = strtoul(type, NULL, 10),
					 .size = sizeof(probe),
					 .uprobe_path = (uintptr_t)argv[1],
					 .probe_offset = strtoull(argv[2], NULL, 0) };

	if (syscall(SYS_perf_event_open, &probe, getpid(), -1, -1, 0) < 0)
		err(1, "placing the probe");
	execvp(argv[3], argv + 3);
	err(1, "%s", argv[3]);
}
