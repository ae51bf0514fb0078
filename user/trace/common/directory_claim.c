#include "user/trace/common/directory_claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "schema/trace_format.h"
#include "user/base/files.h"

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define LOCK_ATTEMPTS 1000
#define LOCK_PAUSE_US 1000

bool directory_is_claimed(int fd)
{
	if (flock(fd, LOCK_SH | LOCK_NB))
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

/*
 * Returns false only if a recording holds the lock, so a file system without locks is accepted.
 * directory_is_claimed() takes the lock shared for a moment, which is why this retries.
 */
static bool lock(int fd)
{
	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
		if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return true;
		if (directory_is_claimed(fd))
			break;
		g_usleep(LOCK_PAUSE_US);
	}
	return false;
}

void directory_release(int fd)
{
	if (fd < 0)
		return;
	/* Closing is not enough while a forked child has a copy of the descriptor. */
	flock(fd, LOCK_UN);
	close(fd);
}

static DIR *open_listing(int fd)
{
	return fdopendir(openat(fd, ".", OPEN_DIRECTORY));
}

static bool is_dots(const char *name)
{
	return g_str_equal(name, ".") || g_str_equal(name, "..");
}

static bool has_trace_magic(int fd)
{
	AUTO(fd) int info = openat(fd, "info", O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char magic[sizeof(INFO_MAGIC)];

	return info >= 0 && read(info, magic, sizeof(magic)) == sizeof(magic) &&
	       memcmp(magic, INFO_MAGIC, sizeof(magic)) == 0;
}

static bool is_trace_file(const char *name)
{
	return g_regex_match_simple(
		"^(info|(task|events|bputrace|manifest)\\.txt|default\\.opts|kallsyms|kernel_header|"
		"next\\.tmp|.*\\.(dat|sym|dbg|map|marks|details|wakeups|waits|costs|side))$",
		name, G_REGEX_RAW, 0);
}

static bool is_snapshot(const char *name)
{
	return g_regex_match_simple("^" SNAPSHOT_PREFIX "[0-9]+$", name, G_REGEX_RAW, 0);
}

enum content {
	CONTENT_EMPTY,
	CONTENT_TRACE,
	CONTENT_OTHER,
	CONTENT_IN_USE,
};

static enum content inspect(int fd, bool may_have_snapshots);

static enum content inspect_entry(int fd, const char *name, bool may_be_snapshot)
{
	if (!may_be_snapshot || !is_snapshot(name))
		return is_trace_file(name) ? CONTENT_TRACE : CONTENT_OTHER;
	AUTO(fd) int snapshot = openat(fd, name, OPEN_DIRECTORY);

	if (snapshot < 0)
		return CONTENT_OTHER;
	if (directory_is_claimed(snapshot))
		return CONTENT_IN_USE;
	return inspect(snapshot, false) == CONTENT_OTHER ? CONTENT_OTHER : CONTENT_TRACE;
}

static enum content inspect(int fd, bool may_have_snapshots)
{
	DIR *listing = open_listing(fd);
	enum content content = listing ? CONTENT_EMPTY : CONTENT_OTHER;

	for (struct dirent *entry; content < CONTENT_OTHER && (entry = readdir(listing));) {
		if (!is_dots(entry->d_name))
			content = inspect_entry(fd, entry->d_name, may_have_snapshots);
	}
	if (listing)
		closedir(listing);
	return content == CONTENT_TRACE && !has_trace_magic(fd) ? CONTENT_OTHER : content;
}

/* Sets errno on failure. */
static bool remove_at(int parent_fd, const char *path)
{
	AUTO(fd) int fd = openat(parent_fd, path, OPEN_DIRECTORY);
	DIR *listing = fd < 0 ? NULL : open_listing(fd);

	if (!listing)
		return false;
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (parent_fd == AT_FDCWD && is_snapshot(entry->d_name))
			remove_at(fd, entry->d_name);
		else if (!is_dots(entry->d_name))
			unlinkat(fd, entry->d_name, 0);
	}
	closedir(listing);
	return unlinkat(parent_fd, path, AT_REMOVEDIR) == 0;
}

struct error *trace_directory_remove(const char *directory)
{
	return remove_at(AT_FDCWD, directory) ? NULL
					      : error_errno(errno, "cannot remove %s", directory);
}

static struct error *in_use(const char *path)
{
	return error_hint(error_new("another recording is writing to %s", path),
			  "wait for it to end, or choose another directory with -d");
}

static struct error *not_a_trace(const char *path)
{
	return error_hint(error_new("%s exists and is not a trace, or holds other files too", path),
			  "move it away or choose another directory with -d");
}

static bool is_at(int fd, const char *path)
{
	struct stat opened, named;

	return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* Locks a directory that is empty or a trace. Leaves `*out` alone if nothing is at `path`. */
static struct error *lock_replaceable(const char *path, int *out, bool *is_empty)
{
	for (;;) {
		AUTO(fd) int fd = open(path, OPEN_DIRECTORY);

		if (fd < 0 && errno == ENOENT)
			return NULL;
		if (fd < 0)
			return errno == EACCES ? error_errno(EACCES, "cannot replace %s", path)
					       : not_a_trace(path);
		if (!lock(fd))
			return in_use(path);
		/* The previous holder of the lock may have renamed the directory. */
		if (!is_at(fd, path))
			continue;
		enum content content = inspect(fd, true);

		if (content >= CONTENT_OTHER)
			return content == CONTENT_IN_USE ? in_use(path) : not_a_trace(path);
		*is_empty = content == CONTENT_EMPTY;
		*out = take_fd(&fd);
		return NULL;
	}
}

static struct error *keep_as_old(const char *path)
{
	g_autofree char *old = g_strconcat(path, ".old", NULL);
	AUTO(fd) int fd = -1;
	bool is_empty;

	TRY(lock_replaceable(old, &fd, &is_empty));
	if (fd >= 0)
		TRY(trace_directory_remove(old));
	return rename(path, old) ? error_errno(errno, "cannot rename %s to %s", path, old) : NULL;
}

/* Refuses snapshot-N inside a running flight recorder's directory, even before it exists. */
static struct error *check_parent(const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	AUTO(fd) int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return is_snapshot(path_base_name(path)) && fd >= 0 && directory_is_claimed(fd)
		       ? in_use(parent)
		       : NULL;
}

struct error *directory_claim(const char *path, int *out)
{
	TRY(check_parent(path));
	for (;;) {
		AUTO(fd) int fd = -1;
		bool is_empty = false;

		if (mkdir(path, 0700) && errno != EEXIST)
			return error_errno(errno, "cannot create %s", path);
		TRY(lock_replaceable(path, &fd, &is_empty));
		if (is_empty) {
			*out = take_fd(&fd);
			return NULL;
		}
		if (fd >= 0)
			TRY(keep_as_old(path));
	}
}

struct error *directory_claim_snapshot(int parent_fd, const char *path, int *out)
{
	if (mkdirat(parent_fd, path_base_name(path), 0700))
		return error_errno(errno, "cannot create %s", path);
	AUTO(fd) int fd = openat(parent_fd, path_base_name(path), OPEN_DIRECTORY);

	if (fd < 0)
		return error_errno(errno, "cannot use %s", path);
	if (!lock(fd))
		return in_use(path);
	*out = take_fd(&fd);
	return NULL;
}
