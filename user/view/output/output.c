#include "user/view/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "user/base/text.h"

#define BUFFER_BYTES (64 << 10)

struct output_sink {
	char *name;
	int fd;
	bool owns_fd;
	GPid pager;
	output_taker *take; /* or NULL to write to `fd` */
	void *context;
	int error;
	char buffer[BUFFER_BYTES];
};

static struct output *output_new_fd(const char *name, int fd)
{
	struct output *output = g_new0(struct output, 1);

	output->sink = g_new0(struct output_sink, 1);
	output->sink->name = g_strdup(name);
	output->sink->fd = fd;
	output->next = output->sink->buffer;
	output->end = output->next + BUFFER_BYTES;
	return output;
}

static bool wants_color(enum color_mode mode)
{
	const char *no_color = g_getenv("NO_COLOR");

	if (mode != COLOR_MODE_AUTO)
		return mode == COLOR_MODE_ALWAYS;
	return isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
	       g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* Without a pager that can be started, the text goes straight to the terminal. */
static void start_pager(struct output_sink *sink)
{
	const char *command = g_getenv("PAGER");
	g_auto(GStrv) words = NULL;
	/* Quit if it fits on one screen, pass colours, don't fold lines, keep the screen. */
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRSX", FALSE);

	if (!g_shell_parse_argv(command ? command : "less", NULL, &words, NULL))
		return;
	g_autofree char *program = g_find_program_in_path(words[0]);
	const char *shell[] = { "/bin/sh", "-c", command ? command : "less", NULL };

	if (program)
		sink->owns_fd = g_spawn_async_with_pipes(NULL, (char **)shell, environment,
							 G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
							 &sink->pager, &sink->fd, NULL, NULL, NULL);
}

/* A closed pipe must not kill a recorder before it has detached. This affects only this thread. */
static void block_sigpipe(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

struct output *output_new(const struct view_options *options)
{
	struct output *output = output_new_fd("standard output", STDOUT_FILENO);

	output->color = wants_color(options->color);
	if (!options->no_pager && isatty(STDOUT_FILENO))
		start_pager(output->sink);
	block_sigpipe();
	return output;
}

struct error *output_new_file(const char *path, struct output **out)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_hint(error_errno(errno, "cannot create %s", path),
				  "choose a file in a directory that you can write to");
	*out = output_new_fd(path, fd);
	(*out)->sink->owns_fd = true;
	block_sigpipe();
	return NULL;
}

struct output *output_new_relay(output_taker *take, void *context)
{
	struct output *output = output_new_fd("memory", -1);

	output->sink->take = take;
	output->sink->context = context;
	return output;
}

static bool append_to_string(void *text, const char *bytes, size_t size)
{
	g_string_append_len(text, bytes, size);
	return true;
}

struct output *output_new_string(GString *text)
{
	return output_new_relay(append_to_string, text);
}

void output_flush(struct output *output)
{
	struct output_sink *sink = output->sink;
	const char *rest = sink->buffer;

	if (sink->take && !sink->take(sink->context, rest, output->next - rest))
		output->stopped = true;
	while (!sink->take && !output->stopped && rest < output->next) {
		ssize_t written = write(sink->fd, rest, output->next - rest);

		if (written >= 0) {
			rest += written;
		} else if (errno == EAGAIN) {
			/* A launched node makes the stdout it shares with us non-blocking. */
			poll(&(struct pollfd){ .fd = sink->fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			sink->error = errno;
			output->stopped = true;
		}
	}
	output->next = sink->buffer;
}

struct error *output_finish(struct output *output)
{
	struct output_sink *sink = output->sink;

	output_flush(output);
	if (sink->owns_fd && close(sink->fd) < 0 && !sink->error)
		sink->error = errno;
	if (sink->pager) {
		/* The pager handles Ctrl-C, and needs time to restore the terminal. */
		sighandler_t handler = signal(SIGINT, SIG_IGN);

		TEMP_FAILURE_RETRY(waitpid(sink->pager, NULL, 0));
		signal(SIGINT, handler);
	}
	sink->owns_fd = false;
	sink->pager = 0;
	output->stopped = true;
	if (!sink->error || sink->error == EPIPE)
		return NULL;
	return error_hint(error_errno(sink->error, "cannot write to %s", sink->name),
			  "make room or send the output elsewhere");
}

void output_free(struct output *output)
{
	if (!output)
		return;
	error_free(output_finish(output));
	g_free(output->sink->name);
	g_free(output->sink);
	g_free(output);
}

void output_bytes_slowly(struct output *output, const void *bytes, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		char *room = output_reserve(output, 1);

		part = MIN(size - done, (size_t)(output->end - room));
		output_commit(output, mempcpy(room, (const char *)bytes + done, part));
	}
}

void output_repeat(struct output *output, char character, size_t count)
{
	for (size_t part; count; count -= part) {
		part = MIN(count, OUTPUT_RESERVE_MAX);
		output_commit(output,
			      (char *)memset(output_reserve(output, part), character, part) + part);
	}
}

void output_printf(struct output *output, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	output_text(output, text);
}
