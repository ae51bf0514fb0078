#include "user/trace/writer_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/containers.h"
#include "user/trace/writer.h"

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define TEMPORARY_FILE "next.tmp"
#define RESERVE_BYTES 32768

struct trace_directory {
	char *path;
	int fd;
	int reserve_fd;
	uid_t owner;
	gid_t group;
	uint64_t bytes;
	uint64_t max_bytes;
};

/* Who ran sudo, or -1, which leaves an owner as it is. */
static unsigned sudo_id(const char *variable)
{
	const char *text = g_getenv(variable);
	guint64 id;

	if (geteuid() != 0 || !text ||
	    !g_ascii_string_to_unsigned(text, 10, 0, UINT_MAX, &id, NULL))
		return -1;
	return id;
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
		"^(info|(task|events|bputrace)\\.txt|default\\.opts|kallsyms|kernel_header|"
		"next\\.tmp|.*\\.(dat|sym|dbg|map|marks|details|wakeups|side))$",
		name, G_REGEX_RAW, 0);
}

static bool is_snapshot(const char *name)
{
	return g_regex_match_simple("^" SNAPSHOT_PREFIX "[0-9]+$", name, G_REGEX_RAW, 0);
}

enum content {
	CONTENT_MISSING,
	CONTENT_EMPTY,
	CONTENT_TRACE,
	CONTENT_OTHER,
	CONTENT_FORBIDDEN,
};

static enum content inspect_at(int parent_fd, const char *path);

static bool belongs_to_trace(int fd, const char *name, bool may_be_snapshot)
{
	if (!may_be_snapshot || !is_snapshot(name))
		return is_trace_file(name);
	enum content content = inspect_at(fd, name);

	return content == CONTENT_TRACE || content == CONTENT_EMPTY;
}

static enum content inspect_at(int parent_fd, const char *path)
{
	AUTO(fd) int fd = openat(parent_fd, path, OPEN_DIRECTORY);

	if (fd < 0)
		return errno == ENOENT	 ? CONTENT_MISSING
		       : errno == EACCES ? CONTENT_FORBIDDEN
					 : CONTENT_OTHER;
	DIR *listing = open_listing(fd);
	enum content content = listing ? CONTENT_EMPTY : CONTENT_OTHER;

	for (struct dirent *entry; content != CONTENT_OTHER && (entry = readdir(listing));) {
		if (!is_dots(entry->d_name))
			content = belongs_to_trace(fd, entry->d_name, parent_fd == AT_FDCWD)
					  ? CONTENT_TRACE
					  : CONTENT_OTHER;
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

static struct error *check_replaceable(const char *path, enum content content)
{
	if (content == CONTENT_FORBIDDEN)
		return error_errno(EACCES, "cannot replace %s", path);
	if (content != CONTENT_OTHER)
		return NULL;
	return error_hint(error_new("%s exists and is not a trace, or holds other files too", path),
			  "move it away or choose another directory with -d");
}

static struct error *keep_as_old(const char *path)
{
	g_autofree char *old = g_strconcat(path, ".old", NULL);
	enum content content = inspect_at(AT_FDCWD, old);

	TRY(check_replaceable(old, content));
	if (content != CONTENT_MISSING)
		TRY(trace_directory_remove(old));
	return rename(path, old) ? error_errno(errno, "cannot rename %s to %s", path, old) : NULL;
}

static struct trace_directory *directory_new(char *path, uint64_t max_bytes)
{
	struct trace_directory *directory = g_new0(struct trace_directory, 1);

	directory->path = path;
	directory->fd = directory->reserve_fd = -1;
	directory->owner = sudo_id("SUDO_UID");
	directory->group = sudo_id("SUDO_GID");
	directory->max_bytes = max_bytes ? max_bytes : UINT64_MAX;
	return directory;
}

static struct error *open_at(struct trace_directory *directory, int parent_fd, const char *name,
			     bool exists)
{
	if (!exists && mkdirat(parent_fd, name, 0700))
		return error_errno(errno, "cannot create %s", directory->path);
	directory->fd = openat(parent_fd, name, OPEN_DIRECTORY);
	if (directory->fd < 0 || fchmod(directory->fd, 0700))
		return error_errno(errno, "cannot use %s", directory->path);
	/* Some file systems have no owners to change. */
	(void)!fchown(directory->fd, directory->owner, directory->group);
	directory->reserve_fd = openat(directory->fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	fallocate(directory->reserve_fd, 0, 0, RESERVE_BYTES);
	return NULL;
}

static struct error *create(struct trace_directory *directory)
{
	enum content content = inspect_at(AT_FDCWD, directory->path);

	TRY(check_replaceable(directory->path, content));
	if (content == CONTENT_TRACE)
		TRY(keep_as_old(directory->path));
	return open_at(directory, AT_FDCWD, directory->path, content == CONTENT_EMPTY);
}

static struct error *hand_over(struct trace_directory *directory, struct error *err,
			       struct trace_directory **out)
{
	if (err) {
		trace_directory_free(directory);
		return error_hint(err, "choose a writable place with -d");
	}
	*out = directory;
	return NULL;
}

struct error *trace_directory_new(const char *path, uint64_t max_bytes,
				  struct trace_directory **out)
{
	struct trace_directory *directory = directory_new(g_strdup(path), max_bytes);

	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
		directory->path[end - 1] = '\0';
	return hand_over(directory, create(directory), out);
}

struct error *trace_directory_new_snapshot(const struct trace_directory *parent, unsigned number,
					   struct trace_directory **out)
{
	g_autofree char *name = g_strdup_printf(SNAPSHOT_PREFIX "%u", number);
	struct trace_directory *directory =
		directory_new(g_build_filename(parent->path, name, NULL), 0);

	return hand_over(directory, open_at(directory, parent->fd, name, false), out);
}

void trace_directory_free(struct trace_directory *directory)
{
	if (!directory)
		return;
	fd_cleanup(&directory->fd);
	fd_cleanup(&directory->reserve_fd);
	g_free(directory->path);
	g_free(directory);
}

/* Returns an errno value. */
static int append_whole(struct trace_directory *directory, const char *name, const GString *content)
{
	int fd = openat(directory->fd, name,
			O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat before;
	int code = 0;

	if (fd < 0)
		return errno;
	/* The directory's owner could have put a link to another file there. */
	if (fstat(fd, &before) || !S_ISREG(before.st_mode) || before.st_nlink != 1) {
		close(fd);
		return EPERM;
	}
	if (before.st_size == 0)
		(void)!fchown(fd, directory->owner, directory->group);
	for (size_t done = 0; !code && done < content->len;) {
		ssize_t written = write(fd, content->str + done, content->len - done);

		if (written < 0)
			code = errno;
		else
			done += written;
	}
	if (code)
		(void)!ftruncate(fd, before.st_size);
	else
		directory->bytes += content->len;
	return close(fd) && !code ? errno : code;
}

static struct error *write_error(const struct trace_directory *directory, const char *name,
				 int code)
{
	return code ? error_hint(error_errno(code, "cannot write %s/%s", directory->path, name),
				 "make room or choose another place with -d")
		    : NULL;
}

struct error *trace_directory_replace(struct trace_directory *directory, const char *name,
				      const GString *content)
{
	struct stat old = { 0 };
	int code = append_whole(directory, TEMPORARY_FILE, content);

	fstatat(directory->fd, name, &old, AT_SYMLINK_NOFOLLOW);
	if (!code && renameat(directory->fd, TEMPORARY_FILE, directory->fd, name))
		code = errno;
	if (code)
		unlinkat(directory->fd, TEMPORARY_FILE, 0);
	else
		directory->bytes -= MIN((uint64_t)old.st_size, directory->bytes);
	return write_error(directory, name, code);
}

struct error *trace_directory_append(struct trace_directory *directory, const char *name,
				     GString *content)
{
	int code = content->len ? append_whole(directory, name, content) : 0;

	g_string_truncate(content, 0);
	return write_error(directory, name, code);
}

uint64_t trace_directory_room(const struct trace_directory *directory)
{
	return directory->max_bytes - MIN(directory->bytes, directory->max_bytes);
}

void trace_directory_release_reserve(struct trace_directory *directory)
{
	fd_cleanup(&directory->reserve_fd);
	directory->reserve_fd = -1;
}
