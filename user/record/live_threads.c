#include "user/record/live_threads.h"

#include <signal.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/record/proc.h"

/* Counted from the field after the name. */
#define STAT_FLAGS 6
#define STAT_PENDING_SIGNALS 28

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_SIGNALED 0x400

bool thread_is_live(int pid, int tid)
{
	g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
	g_autofree char *text = proc_read_list(pid, name);
	const char *name_end = g_strrstr(text, ") ");
	g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", 0);

	/* A process that ends takes its other threads down by SIGKILL. */
	return g_strv_length(fields) > STAT_PENDING_SIGNALS &&
	       !(g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) &
		 (PF_EXITING | PF_IO_WORKER | PF_SIGNALED)) &&
	       !(g_ascii_strtoull(fields[STAT_PENDING_SIGNALS], NULL, 10) & 1 << (SIGKILL - 1));
}

static GDir *open_tasks(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

	return g_dir_open(path, 0, NULL);
}

static int next_live_thread(int pid, GDir *tasks)
{
	for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
		int tid = g_ascii_strtoll(name, NULL, 10);

		if (thread_is_live(pid, tid))
			return tid;
	}
	return 0;
}

GArray *live_threads_of(int pid)
{
	g_autoptr(GDir) tasks = open_tasks(pid);
	GArray *tids = ARRAY_NEW(int);

	for (int tid; (tid = next_live_thread(pid, tasks));)
		g_array_append_val(tids, tid);
	return tids;
}

int live_thread_besides(int pid, int tid)
{
	g_autoptr(GDir) tasks = open_tasks(pid);
	int found = next_live_thread(pid, tasks);

	return found == tid ? next_live_thread(pid, tasks) : found;
}

uint64_t stack_gap_of(int pid)
{
	g_autofree char *maps = proc_read_list(pid, "maps");
	g_auto(GStrv) lines = g_strsplit(maps, "\n", 0);

	for (char **line = lines; *line && line[1]; line++) {
		if (g_str_has_suffix(line[1], " [stack]"))
			return g_ascii_strtoull(strchr(*line, '-') + 1, NULL, 16);
	}
	return 0;
}
