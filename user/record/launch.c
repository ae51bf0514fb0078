#include "user/record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "user/base/containers.h"
#include "user/base/files.h"

#define SPAWN_EVENTS \
	(PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC)

struct launch {
	char *path;
	int pid;
	int channel; /* a byte to the child starts it; an errno value from it says that the exec
			failed */
	GHashTable *watched;
	bool started;
	bool ended;
	int status;
	struct rusage usage;
};

struct error *launch_find_program(const char *name, char **path, bool *is_script)
{
	g_autofree char *found = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
	char start[2] = { 0 };

	if (!found && access(name, X_OK) == 0)
		return error_hint(error_new("%s: command not found", name),
				  "write ./%s for the one in this directory", name);
	if (!found)
		return error_hint(error_new("%s: command not found", name),
				  "check the name and PATH, or see bputrace --help");
	AUTO(fd) int fd = open_regular_file(AT_FDCWD, found);

	if (fd < 0)
		return error_hint(error_errno(errno, "cannot read %s", name),
				  "give the path of a program");
	*is_script = read(fd, start, sizeof(start)) == sizeof(start) && memcmp(start, "#!", 2) == 0;
	*path = TAKE(found);
	return NULL;
}

/* The command gets none of the capabilities that were granted to bputrace. */
static void drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (geteuid() != 0 && syscall(SYS_capset, &header, none) == 0)
		prctl(PR_SET_DUMPABLE, 1);
}

static _Noreturn void run_child(int channel, const char *path, char **argv, bool fixed_addresses)
{
	int code = 0;
	char go;

	drop_capabilities();
	if (fixed_addresses)
		personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
	if (write(channel, &code, sizeof(code)) > 0 && read(channel, &go, 1) == 1) {
		execv(path, argv);
		code = errno;
		(void)!write(channel, &code, sizeof(code));
	}
	_exit(127);
}

struct error *launch_new(const char *path, char **argv, bool fixed_addresses, struct launch **out)
{
	int ends[2], ready;

	if (access(path, X_OK))
		return error_hint(error_errno(errno, "cannot run %s", path),
				  "make it executable with chmod +x");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(errno, "cannot start %s", path);
	AUTO(fd) int ours = ends[0];
	AUTO(fd) int theirs = ends[1];
	int pid = fork();

	if (pid == 0) {
		close(ours);
		run_child(theirs, path, argv, fixed_addresses);
	}
	close(take_fd(&theirs));
	if (pid < 0 || read(ours, &ready, sizeof(ready)) < 0)
		return error_errno(errno, "cannot start %s", path);
	*out = g_new(struct launch, 1);
	**out = (struct launch){ .path = g_strdup(path),
				 .pid = pid,
				 .channel = take_fd(&ours),
				 .watched = table_new(NULL) };
	return NULL;
}

void launch_free(struct launch *launch)
{
	if (!launch)
		return;
	close(launch->channel);
	if (!launch->started && !launch->ended) {
		kill(launch->pid, SIGKILL);
		waitpid(launch->pid, NULL, 0);
	}
	g_hash_table_unref(launch->watched);
	g_free(launch->path);
	g_free(launch);
}

int launch_pid(const struct launch *launch)
{
	return launch->pid;
}

struct error *launch_start(struct launch *launch)
{
	int code = 0;

	launch_watch_spawn(launch, launch->pid);
	if (write(launch->channel, "", 1) < 0 || read(launch->channel, &code, sizeof(code)) < 0)
		code = errno;
	launch->started = !code;
	if (code)
		return error_hint(
			error_errno(code, "cannot run %s", launch->path),
			"check that its loader or #! interpreter is installed, and that a script has Unix line ends");
	return NULL;
}

void launch_watch_spawn(struct launch *launch, int tid)
{
	/* Seizing does not stop the thread. It fails under a debugger; the child is then caught
	 * later. */
	if (ptrace(PTRACE_SEIZE, tid, 0, SPAWN_EVENTS) == 0)
		g_hash_table_add(launch->watched, KEY(tid));
}

bool launch_is_watching(const struct launch *launch, int tid)
{
	return launch && g_hash_table_contains(launch->watched, KEY(tid));
}

static void let_go(struct launch *launch, int tid, int status)
{
	int event = status >> 16;
	unsigned long former_tid = tid;

	/* A signal that comes first must not leave the fork or exec unwatched. */
	if (!event && launch_is_watching(launch, tid)) {
		ptrace(PTRACE_CONT, tid, 0, WSTOPSIG(status));
		return;
	}
	if (event == PTRACE_EVENT_EXEC)
		ptrace(PTRACE_GETEVENTMSG, tid, 0, &former_tid);
	g_hash_table_remove(launch->watched, KEY(former_tid));
	ptrace(PTRACE_DETACH, tid, 0, event ? 0 : WSTOPSIG(status));
}

void launch_reap(struct launch *launch, void (*prepare)(void *context), void *context)
{
	struct rusage usage;
	int status;

	for (int tid; (tid = wait4(-1, &status, WNOHANG | __WALL | __WNOTHREAD, &usage)) > 0;) {
		if (WIFSTOPPED(status)) {
			prepare(context);
			let_go(launch, tid, status);
			continue;
		}
		g_hash_table_remove(launch->watched, KEY(tid));
		if (tid == launch->pid) {
			launch->ended = true;
			launch->status = status;
			launch->usage = usage;
		}
	}
}

bool launch_is_running(const struct launch *launch)
{
	return launch->started && !launch->ended;
}

bool launch_has_ended(const struct launch *launch, int *status, struct rusage *usage)
{
	*status = launch->status;
	*usage = launch->usage;
	return launch->ended;
}
