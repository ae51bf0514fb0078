#include "user/view/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct destination {
	struct output *output;
	char *path;
	char *draft; /* renamed to `path` by the commit; NULL for stdout, a device or a pipe */
};

static const char *volatile unfinished_draft;

static void remove_draft_and_die(int number)
{
	if (unfinished_draft)
		unlink(unfinished_draft);
	raise(number);
}

static void remove_draft_on_signals(const char *draft)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM, SIGXFSZ };
	struct sigaction action = { .sa_handler = remove_draft_and_die, .sa_flags = SA_RESETHAND };

	unfinished_draft = draft;
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		struct sigaction old;

		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	}
}

static bool is_file(const char *path, const struct stat *file)
{
	struct stat other;

	return stat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

static struct error *cannot_write(const char *path)
{
	return error_hint(error_errno(errno, "cannot write %s", path), "give -o another file");
}

static struct error *terminal_refused(void)
{
	return error_hint(error_new("this format is binary and would garble the terminal"),
			  "add -o FILE or redirect the output");
}

static struct error *open_draft(struct destination *destination,
				const struct destination_options *options)
{
	g_autofree char *directory = g_path_get_dirname(destination->path);
	g_autofree char *draft = g_build_filename(directory, "bputrace-dump.XXXXXX", NULL);
	const char *const traces[] = { options->trace_directory, options->diff_directory, NULL };
	struct stat status;

	for (const char *const *trace = traces; *trace; trace++) {
		if (stat(*trace, &status) == 0 && is_file(directory, &status))
			return error_hint(error_new("%s is inside the trace", destination->path),
					  "give -o a file outside %s", *trace);
	}
	AUTO(fd) int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return cannot_write(destination->path);
	destination->draft = TAKE(draft);
	remove_draft_on_signals(destination->draft);
	return output_new_file(destination->draft, &destination->output);
}

static struct error *open_path(struct destination *destination,
			       const struct destination_options *options)
{
	const char *path = options->path;
	struct stat file;
	bool exists = stat(path, &file) == 0;

	if (!exists && errno != ENOENT)
		return cannot_write(path);
	if (exists && !S_ISREG(file.st_mode)) {
		AUTO(fd) int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);

		if (fd < 0)
			return cannot_write(path);
		if (options->binary && isatty(fd))
			return terminal_refused();
		return output_new_file(path, &destination->output);
	}
	/* rename() would replace a symlink, not its target, and would ignore write protection. */
	destination->path = exists ? realpath(path, NULL) : g_strdup(path);
	if (!destination->path || (exists && access(path, W_OK) != 0))
		return cannot_write(path);
	return open_draft(destination, options);
}

static bool names_stdout(const char *path)
{
	struct stat file;

	return !path || g_str_equal(path, "-") ||
	       (fstat(STDOUT_FILENO, &file) == 0 && is_file(path, &file));
}

struct error *destination_new(const struct destination_options *options, struct destination **out)
{
	AUTO(destination) struct destination *destination = g_new0(struct destination, 1);

	if (!names_stdout(options->path))
		TRY(open_path(destination, options));
	else if (options->binary && isatty(STDOUT_FILENO))
		return terminal_refused();
	else
		destination->output = output_new(options->view);
	*out = TAKE(destination);
	return NULL;
}

void destination_free(struct destination *destination)
{
	if (!destination)
		return;
	output_free(destination->output);
	if (destination->draft)
		unlink(destination->draft);
	unfinished_draft = NULL;
	g_free(destination->draft);
	g_free(destination->path);
	g_free(destination);
}

struct output *destination_output(const struct destination *destination)
{
	return destination->output;
}

struct error *destination_commit(struct destination *destination)
{
	TRY(output_finish(destination->output));
	if (destination->draft && rename(destination->draft, destination->path) != 0)
		return cannot_write(destination->path);
	unfinished_draft = NULL;
	g_free(TAKE(destination->draft));
	return NULL;
}
