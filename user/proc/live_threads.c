#include "user/proc/live_threads.h"

#include <signal.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/proc/proc.h"

/* Counted from the field after the name. */
#define STAT_FLAGS 6
#define STAT_MINOR_FAULTS 7
#define STAT_SYSTEM_TIME 12
#define STAT_PENDING_SIGNALS 28

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_SIGNALED 0x400

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

struct thread_status thread_status(int pid, int tid)
{
	g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
	g_autofree char *text = proc_read_list(pid, name);
	const char *name_end = g_strrstr(text, ") ");
	g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", 0);

	if (g_strv_length(fields) <= STAT_PENDING_SIGNALS)
		return (struct thread_status){ 0 };
	/* A process that ends takes its other threads down by SIGKILL. */
	struct thread_status status = {
		.is_live = !(g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) &
			     (PF_EXITING | PF_IO_WORKER | PF_SIGNALED)) &&
			   !(g_ascii_strtoull(fields[STAT_PENDING_SIGNALS], NULL, 10) &
			     SIGNAL_BIT(SIGKILL)),
		.state = *fields[0],
	};

	for (int field = STAT_MINOR_FAULTS; field <= STAT_SYSTEM_TIME; field++)
		status.activity += g_ascii_strtoull(fields[field], NULL, 10);
	return status;
}

static uint64_t signal_set(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? g_ascii_strtoull(line + strlen(label), NULL, 16) : 0;
}

bool thread_has_signal(int tid)
{
	g_autofree char *status = proc_read_list(tid, "status");
	/* The kernel keeps even an ignored signal for a thread under ptrace. */
	uint64_t ignored = signal_set(status, "\nSigIgn:") |
			   (IGNORED_BY_DEFAULT & ~signal_set(status, "\nSigCgt:"));

	return (signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:")) &
	       ~(signal_set(status, "\nSigBlk:") | ignored);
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

		if (thread_status(pid, tid).is_live)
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
