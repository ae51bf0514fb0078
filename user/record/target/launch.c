#include "user/record/target/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "user/base/files.h"
#include "user/record/kernel/privileges.h"
#include "user/record/target/exec_file.h"
#include "user/record/target/keeper.h"
#include "user/record/target/own_signals.h"

struct launch {
	char *path;
	struct waits *waits;
	struct job_state *job;
	int keeper_pid;
	int socket; /* to the keeper; -1 if that was killed */
	int gate;   /* the command sends 0 here when it is ready, and errno if its exec fails */
	uint32_t ticket;
	unsigned stops_followed;
	bool started;
};

struct error *launch_find_program(const char *name, char **path, bool *is_script)
{
	g_autofree char *found = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);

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
	g_autofree char *interpreter = script_interpreter(found);

	*is_script = interpreter;
	*path = TAKE(found);
	return NULL;
}

/* In a program with capabilities, the C library hides LD_LIBRARY_PATH, TMPDIR and others. */
char **launch_environment(void)
{
	GPtrArray *variables = g_ptr_array_new();
	char *text;
	size_t size;

	if (!getauxval(AT_SECURE) || geteuid() != getuid() || getegid() != getgid() ||
	    !g_file_get_contents("/proc/self/environ", &text, &size, NULL))
		return environ;
	for (char *variable = text; variable < text + size; variable += strlen(variable) + 1) {
		if (*variable)
			g_ptr_array_add(variables, variable);
	}
	g_ptr_array_add(variables, NULL);
	return (char **)variables->pdata;
}

static _Noreturn void run_command(int gate, const char *path, char **argv,
				  struct launch_options options)
{
	int code = 0;
	char go;

	/* The command gets none of the capabilities that were granted to bputrace. */
	drop_capabilities();
	char **environment = launch_environment();

	for (int number = 1; options.ignored_signals; number++, options.ignored_signals >>= 1) {
		if (options.ignored_signals & 1)
			signal(number, SIG_IGN);
	}
	if (options.fixed_addresses)
		personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
	if (write(gate, &code, sizeof(code)) > 0 && read(gate, &go, 1) == 1) {
		execve(path, argv, environment);
		code = errno;
		(void)!write(gate, &code, sizeof(code));
	}
	_exit(127);
}

/* The parent of this fork becomes the keeper. Only the command returns, with its old mask. */
static void fork_beneath_keeper(struct keeper_setup setup, int commands_gate)
{
	sigset_t all, former;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &former);
	int pid = fork();

	if (pid < 0) {
		(void)!write(commands_gate, &errno, sizeof(errno));
		_exit(1);
	}
	if (pid > 0) {
		setup.job->pid = pid;
		close(commands_gate);
		keeper_run(&setup);
	}
	setup.job->pid = getpid();
	close(setup.gate);
	close(setup.socket);
	sigprocmask(SIG_SETMASK, &former, NULL);
}

struct error *launch_new(const char *path, char **argv, struct launch_options options,
			 struct waits *waits, struct launch **out)
{
	int gates[2], sockets[2], code = ECHILD, tracer_pid = getpid();

	if (access(path, X_OK))
		return error_hint(error_errno(errno, "cannot run %s", path),
				  "make it executable with chmod +x");
	struct job_state *job =
		mmap(NULL, sizeof(*job), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (job == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gates) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return error_errno(errno, "cannot start %s", path);
	int keeper_pid = fork();

	if (keeper_pid == 0) {
		close(sockets[0]);
		fork_beneath_keeper(
			(struct keeper_setup){ job, waits, tracer_pid, sockets[1], gates[0] },
			gates[1]);
		run_command(gates[1], path, argv, options);
	}
	if (keeper_pid < 0)
		code = errno;
	close(sockets[1]);
	close(gates[1]);
	*out = g_new(struct launch, 1);
	**out = (struct launch){ g_strdup(path), waits,	     job,
				 keeper_pid,	 sockets[0], .gate = gates[0] };
	if (read(gates[0], &code, sizeof(code)) < 0)
		code = errno;
	return code ? error_errno(code, "cannot start %s", path) : NULL;
}

void launch_free(struct launch *launch)
{
	if (!launch)
		return;
	fd_cleanup(&launch->socket);
	close(launch->gate);
	if (launch->keeper_pid > 0 && kill(launch->keeper_pid, SIGCONT) == 0)
		waitpid(launch->keeper_pid, NULL, 0);
	munmap(launch->job, sizeof(*launch->job));
	g_free(launch->path);
	g_free(launch);
}

int launch_pid(const struct launch *launch)
{
	return launch->job->pid;
}

/* Ctrl-Z can stop the command before its exec, and the shell has to see that too. */
static int await_exec(struct launch *launch)
{
	struct pollfd sources[] = { { launch->gate, POLLIN, 0 }, { launch->socket, POLLIN, 0 } };
	int code = 0;

	while (poll(sources, G_N_ELEMENTS(sources), -1) < 0 || !sources[0].revents) {
		launch_update(launch);
		sources[1].fd = launch->socket;
		if (launch_has_stopped(launch))
			launch_stop_too(launch);
	}
	return read(launch->gate, &code, sizeof(code)) < 0 ? errno : code;
}

struct error *launch_start(struct launch *launch)
{
	struct keeper_request request = { .start_ticket = wait_take_ticket(
						  launch->waits, WAIT_SPAWN | WAIT_PARKABLE) };
	int code = send(launch->socket, &request, sizeof(request), MSG_NOSIGNAL) < 0
			   ? errno
			   : await_exec(launch);

	launch->ticket = request.start_ticket;
	launch->started = !code;
	if (code)
		return error_hint(
			error_errno(code, "cannot run %s", launch->path),
			"check that its loader or #! interpreter is installed, and that a script has Unix line ends");
	return NULL;
}

uint32_t launch_take_ticket(struct launch *launch)
{
	uint32_t ticket = launch->ticket;

	launch->ticket = 0;
	return ticket;
}

int launch_fd(const struct launch *launch)
{
	return launch->socket;
}

void launch_update(struct launch *launch)
{
	ssize_t size = -1;
	char byte;

	while (launch->socket >= 0 && (size = recv(launch->socket, &byte, 1, MSG_DONTWAIT)) > 0)
		continue;
	if (size == 0)
		close(take_fd(&launch->socket));
}

static bool has_ended(const struct launch *launch)
{
	return __atomic_load_n(&launch->job->has_ended, __ATOMIC_SEQ_CST);
}

bool launch_is_running(const struct launch *launch)
{
	return launch && launch->started && launch->socket >= 0 && !has_ended(launch);
}

struct error *launch_status(const struct launch *launch, int *status, struct rusage *usage)
{
	if (!has_ended(launch))
		return error_new("the exit status of %s is lost, because its parent was killed",
				 launch->path);
	*status = launch->job->status;
	*usage = launch->job->usage;
	return NULL;
}

void launch_pass_on(struct launch *launch, const struct signalfd_siginfo *signal,
		    uint64_t arrived_after)
{
	struct keeper_request request = { .signal = *signal, .arrived_after = arrived_after };

	/* The keeper's own SIGCONT, sent because the command went on, is not passed back. */
	if ((int)signal->ssi_pid == launch->keeper_pid)
		return;
	/* SIGSTOP to the whole job has stopped the keeper too. */
	if (signal->ssi_signo == SIGCONT)
		kill(launch->keeper_pid, SIGCONT);
	send(launch->socket, &request, sizeof(request), MSG_NOSIGNAL);
}

bool launch_has_stopped(const struct launch *launch)
{
	return __atomic_load_n(&launch->job->stops, __ATOMIC_SEQ_CST) != launch->stops_followed;
}

void launch_stop_too(struct launch *launch)
{
	struct job_state *job = launch->job;

	launch->stops_followed = __atomic_load_n(&job->stops, __ATOMIC_SEQ_CST);
	/* In this order, either we see that the command went on or the keeper sees us stop. */
	__atomic_store_n(&job->tracer_is_stopped, true, __ATOMIC_SEQ_CST);
	int signal = __atomic_load_n(&job->stop_signal, __ATOMIC_SEQ_CST);

	if (signal)
		own_signal_take(signal);
	__atomic_store_n(&job->tracer_is_stopped, false, __ATOMIC_SEQ_CST);
}
