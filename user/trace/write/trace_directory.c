#include "user/trace/write/trace_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/trace_format.h"
#include "user/base/sudo.h"
#include "user/trace/common/directory_claim.h"

#define TEMPORARY_FILE "next.tmp"
#define RESERVE_BYTES 32768

struct trace_directory {
	char *path;
	int fd;
	int reserve_fd;
	uid_t owner;
	gid_t group;
	GHashTable *sizes; /* file name -> uint64_t, as written */
	uint64_t bytes;	   /* including the manifest, which is written last */
	uint64_t max_bytes;
};

static struct trace_directory *directory_new(char *path, uint64_t max_bytes)
{
	struct trace_directory *directory = g_new0(struct trace_directory, 1);

	directory->path = path;
	directory->sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	directory->bytes = sizeof(MANIFEST_END);
	directory->fd = directory->reserve_fd = -1;
	directory->owner = sudo_id("SUDO_UID");
	directory->group = sudo_id("SUDO_GID");
	directory->max_bytes = max_bytes ? max_bytes : UINT64_MAX;
	return directory;
}

/* Finishes a new directory, or frees it if `err` says that claiming it failed. */
static struct error *finish_new(struct trace_directory *directory, struct error *err,
				struct trace_directory **out)
{
	if (!err && fchmod(directory->fd, 0700))
		err = error_errno(errno, "cannot use %s", directory->path);
	if (err) {
		trace_directory_free(directory);
		return error_hint(err, "choose a writable place with -d");
	}
	/* Some file systems have no owners to change. */
	(void)!fchown(directory->fd, directory->owner, directory->group);
	directory->reserve_fd = openat(directory->fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	fallocate(directory->reserve_fd, 0, 0, RESERVE_BYTES);
	*out = directory;
	return NULL;
}

struct error *trace_directory_new(const char *path, uint64_t max_bytes,
				  struct trace_directory **out)
{
	struct trace_directory *directory = directory_new(g_strdup(path), max_bytes);

	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
		directory->path[end - 1] = '\0';
	return finish_new(directory, directory_claim(directory->path, &directory->fd), out);
}

struct error *trace_directory_new_snapshot(const struct trace_directory *parent, unsigned number,
					   struct trace_directory **out)
{
	g_autofree char *name = g_strdup_printf(SNAPSHOT_PREFIX "%u", number);
	struct trace_directory *directory =
		directory_new(g_build_filename(parent->path, name, NULL), 0);

	return finish_new(directory,
			  directory_claim_snapshot(parent->fd, directory->path, &directory->fd),
			  out);
}

void trace_directory_free(struct trace_directory *directory)
{
	if (!directory)
		return;
	directory_release(directory->fd);
	g_hash_table_unref(directory->sizes);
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
	return close(fd) && !code ? errno : code;
}

static struct error *write_error(const struct trace_directory *directory, const char *name,
				 int code)
{
	return code ? error_hint(error_errno(code, "cannot write %s/%s", directory->path, name),
				 "make room or choose another place with -d")
		    : NULL;
}

static void count_bytes(struct trace_directory *directory, const char *name, size_t added,
			bool replaces)
{
	uint64_t *size = g_hash_table_lookup(directory->sizes, name);

	if (!size) {
		size = g_new0(uint64_t, 1);
		g_hash_table_insert(directory->sizes, g_strdup(name), size);
		directory->bytes += MANIFEST_LINE_BYTES(strlen(name));
	}
	directory->bytes -= *size;
	*size = (replaces ? 0 : *size) + added;
	directory->bytes += *size;
}

struct error *trace_directory_replace(struct trace_directory *directory, const char *name,
				      const GString *content)
{
	int code = append_whole(directory, TEMPORARY_FILE, content);

	if (!code && renameat(directory->fd, TEMPORARY_FILE, directory->fd, name))
		code = errno;
	if (code)
		unlinkat(directory->fd, TEMPORARY_FILE, 0);
	else
		count_bytes(directory, name, content->len, true);
	return write_error(directory, name, code);
}

struct error *trace_directory_append(struct trace_directory *directory, const char *name,
				     GString *content)
{
	int code = content->len ? append_whole(directory, name, content) : 0;

	if (!code && content->len)
		count_bytes(directory, name, content->len, false);
	g_string_truncate(content, 0);
	return write_error(directory, name, code);
}

struct error *trace_directory_write_manifest(struct trace_directory *directory)
{
	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(directory->sizes), (GCompareFunc)strcmp);
	g_autoptr(GString) text = g_string_new(NULL);

	for (const GList *name = names; name; name = name->next) {
		const uint64_t *size = g_hash_table_lookup(directory->sizes, name->data);

		g_string_append_printf(text, "%" PRIu64 " %s\n", *size, (const char *)name->data);
	}
	g_string_append(text, MANIFEST_END "\n");
	trace_directory_release_reserve(directory);
	return trace_directory_replace(directory, MANIFEST_FILE, text);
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
