#include "user/script/script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/filter/name_pattern.h"
#include "user/record/target/descriptors.h"
#include "user/record/target/helper_process.h"
#include "user/script/interpreter.h"

#define MAX_REPLY_BYTES (16 << 20)
#define PATIENCE_NS (2 * NS_PER_SEC)
#define POLL_NS (100 * NS_PER_MS)

struct script {
	struct script_request request;
	int pid; /* 0 once it has been reaped */
	int status;
	int socket;
	char *reply;
	const char *hooks; /* these two point into the reply */
	const char *options;
	GPtrArray *patterns;
	bool has_begun;
};

static bool send_all(int socket, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = TEMP_FAILURE_RETRY(
			send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL));

		if (sent < 0)
			return false;
		done += sent;
	}
	return true;
}

static bool receive_all(int socket, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(socket, (char *)bytes + done, size - done));

		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

static _Noreturn void run_child(const struct script_request *request, int socket, int parent)
{
	static const char *const timings[] = { [SCRIPT_ON_TRACE] = "on-trace",
					       [SCRIPT_AFTER_RECORDING] = "after-recording",
					       [SCRIPT_WHILE_RECORDING] = "while-recording" };
	GStrvBuilder *arguments = g_strv_builder_new();
	unsigned kept = DESCRIPTOR_BIT(STDOUT_FILENO) | DESCRIPTOR_BIT(STDERR_FILENO);

	/* The input is a launched command's. */
	descriptors_release(
		kept | (request->timing == SCRIPT_ON_TRACE ? DESCRIPTOR_BIT(STDIN_FILENO) : 0));
	dup2(socket, SCRIPT_CHANNEL_FD);
	for (int fd = 0; fd <= SCRIPT_CHANNEL_FD; fd++)
		fcntl(fd, F_SETFD, 0);
	closefrom(SCRIPT_CHANNEL_FD + 1);
	if (request->timing == SCRIPT_WHILE_RECORDING)
		(void)!nice(SCRIPT_NICENESS);
	g_strv_builder_add_many(arguments, timings[request->timing], "bputrace " VERSION,
				request->path, NULL);
	g_strv_builder_addv(arguments, (const char **)request->cmds);
	struct error *err = interpreter_exec(request->path, g_strv_builder_end(arguments), parent);
	char *reply = g_strdup_printf("%c%s", SCRIPT_CANNOT_START, error_text(err));
	uint32_t size = strlen(reply) + 1;

	if (send_all(SCRIPT_CHANNEL_FD, &size, sizeof(size)))
		send_all(SCRIPT_CHANNEL_FD, reply, size);
	_exit(1);
}

static bool reap(struct script *script, int flags)
{
	int result =
		script->pid ? TEMP_FAILURE_RETRY(waitpid(script->pid, &script->status, flags)) : 1;

	if (result < 0)
		script->status = W_EXITCODE(1, 0);
	if (result)
		script->pid = 0;
	return result;
}

static void kill_script(struct script *script)
{
	if (script->pid > 0 && kill(script->pid, SIGKILL) == 0)
		reap(script, 0);
}

static struct error *death_by_signal(const struct script *script)
{
	return error_new("the script %s was killed by SIG%s", script->request.path,
			 sigabbrev_np(WTERMSIG(script->status)) ?: "RT");
}

static struct error *read_patterns(struct script *script, const char *text, const char *end)
{
	for (; text < end; text += strlen(text) + 1) {
		struct name_pattern *pattern;
		struct error *err = name_pattern_new(text, script->request.match, &pattern);

		if (err)
			return error_wrap(err, "UFTRACE_FUNCS of %s", script->request.path);
		g_ptr_array_add(script->patterns, pattern);
	}
	return NULL;
}

static struct error *read_reply(struct script *script)
{
	const char *path = script->request.path;
	uint32_t size;

	if (!receive_all(script->socket, &size, sizeof(size))) {
		reap(script, 0);
		return WIFSIGNALED(script->status) ? death_by_signal(script)
						   : error_new("the script %s did not load", path);
	}
	if (size > MAX_REPLY_BYTES)
		return error_hint(error_new("UFTRACE_FUNCS of %s is longer than 16 MB", path),
				  "use patterns");
	/* The spare terminators end the first two strings of a reply that is too short. */
	script->reply = g_malloc0(size + 3);
	if (!receive_all(script->socket, script->reply, size))
		return error_new("the script %s did not load", path);
	if (script->reply[0] != SCRIPT_READY)
		return error_new("%s", script->reply + 1);
	script->hooks = script->reply + 1;
	script->options = script->hooks + strlen(script->hooks) + 1;
	return read_patterns(script, script->options + strlen(script->options) + 1,
			     script->reply + size);
}

static bool send_batch(struct script *script, const struct script_record *records, size_t count,
		       const char *text)
{
	struct script_batch_head head = { count * sizeof(*records), strlen(text) };

	return send_all(script->socket, &head, sizeof(head)) &&
	       send_all(script->socket, records, head.record_bytes) &&
	       send_all(script->socket, text, head.text_bytes);
}

static void send_bare(struct script *script, enum script_record_kind kind)
{
	send_batch(script, &(struct script_record){ .kind = kind }, 1, "[[],[]]");
}

static void begin(struct script *script)
{
	if (!script->has_begun)
		send_bare(script, SCRIPT_BEGIN);
	script->has_begun = true;
}

struct error *script_new(const struct script_request *request, struct script **out)
{
	if (g_str_has_suffix(request->path, ".lua"))
		return error_hint(error_new("%s is a Lua script, and bputrace runs only Python",
					    request->path),
				  "run uftrace script on the trace, or port it");
	AUTO(script) struct script *script = g_new(struct script, 1);
	int parent = getpid();
	/* If SIGCHLD is ignored, the script's status is lost. */
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);

	*script = (struct script){ *request, .socket = -1,
				   .patterns = g_ptr_array_new_with_free_func(
					   (GDestroyNotify)name_pattern_free) };
	script->pid = helper_process_fork(&script->socket);
	if (script->pid < 0)
		return error_errno(errno, "cannot start python3");
	if (script->pid == 0)
		run_child(request, script->socket, parent);
	TRY(read_reply(script));
	/* A launched command is to inherit it. The recorder resets it afterwards. */
	if (request->timing != SCRIPT_ON_TRACE)
		signal(SIGCHLD, inherited);
	*out = TAKE(script);
	return NULL;
}

void script_begin_early(struct script *script)
{
	if (script->request.timing == SCRIPT_WHILE_RECORDING)
		begin(script);
}

void script_free(struct script *script)
{
	if (!script)
		return;
	kill_script(script);
	fd_cleanup(&script->socket);
	g_ptr_array_unref(script->patterns);
	g_free(script->reply);
	g_free(script);
}

const char *script_options(const struct script *script)
{
	return script->options;
}

bool script_wants(const struct script *script, enum script_record_kind kind)
{
	return kind < strlen(script->hooks) && script->hooks[kind] == '1';
}

bool script_selects(const struct script *script, const char *name)
{
	POINTERS_FOREACH (const struct name_pattern, pattern, script->patterns) {
		if (name_pattern_matches(pattern, name))
			return true;
	}
	return !script->patterns->len;
}

bool script_send(struct script *script, const GArray *records, const char *names,
		 const char *extras)
{
	g_autofree char *text = g_strconcat("[[", names, "],[", extras, "]]", NULL);

	begin(script);
	return send_batch(script, (const struct script_record *)records->data, records->len, text);
}

void script_end_input(struct script *script, bool is_complete)
{
	if (is_complete) {
		begin(script);
		send_bare(script, SCRIPT_END);
	}
	/* Closing would not do, because the recorder's helper processes hold the socket too. */
	shutdown(script->socket, SHUT_WR);
}

bool script_has_ended(struct script *script)
{
	return reap(script, WNOHANG);
}

/* Returns false if a signal asked for the end first. */
static bool await_end(struct script *script)
{
	uint64_t notice_time = script->request.timing == SCRIPT_WHILE_RECORDING
				       ? now_ns() + PATIENCE_NS
				       : UINT64_MAX;
	sigset_t signals, former;
	int taken = SIGCHLD;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &signals, &former);
	while ((taken < 0 || taken == SIGCHLD) && !script_has_ended(script)) {
		if (now_ns() > notice_time) {
			notice("the recording has ended, and %s is still at work; Ctrl-C stops it",
			       script->request.path);
			notice_time = UINT64_MAX;
		}
		taken = sigtimedwait(&signals, NULL, &(struct timespec){ .tv_nsec = POLL_NS });
	}
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return taken < 0 || taken == SIGCHLD;
}

struct error *script_wait(struct script *script, int *exit_status)
{
	bool has_finished = await_end(script);

	kill_script(script);
	/* This frees a sender even if a process that the script forked still has the other end. */
	shutdown(script->socket, SHUT_RDWR);
	if (!has_finished)
		return error_new("the script %s was stopped before its end", script->request.path);
	if (WIFSIGNALED(script->status))
		return death_by_signal(script);
	if (WEXITSTATUS(script->status))
		notice("the script %s ended with status %d", script->request.path,
		       WEXITSTATUS(script->status));
	*exit_status = *exit_status ?: WEXITSTATUS(script->status);
	return NULL;
}
