#include "user/trace/parse/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "schema/trace_format.h"
#include "user/base/text.h"

#define MAX_TEXT_BYTES (1 << 30)
#define MAX_DAMAGE_SENTENCES 6

struct error *trace_files_new(const char *path, struct trace_files **out)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0) {
		int code = errno;

		return error_hint(
			error_errno(code, "cannot open the trace %s", path),
			code == EACCES
				? "read it as the user who recorded it"
				: "make one with bputrace record, or name a trace directory with -d");
	}
	*out = g_new0(struct trace_files, 1);
	(*out)->path = g_strdup(path);
	(*out)->fd = fd;
	(*out)->damage = g_ptr_array_new_with_free_func(g_free);
	return NULL;
}

void trace_files_free(struct trace_files *files)
{
	if (!files)
		return;
	close(files->fd);
	error_free(files->error);
	g_ptr_array_unref(files->damage);
	g_free(files->path);
	g_free(files);
}

static void keep_error(struct trace_files *files, struct error *err)
{
	if (files->error)
		error_free(err);
	else
		files->error = err;
}

static char *full_path(const struct trace_files *files, const char *name)
{
	return g_path_is_absolute(name) ? g_strdup(name)
					: g_build_filename(files->path, name, NULL);
}

void trace_files_corrupt(struct trace_files *files, const char *name, const char *format, ...)
{
	g_autofree char *path = full_path(files, name);
	g_autofree char *damage = FORMAT_ARGUMENTS(format);

	keep_error(files, error_hint(error_new("%s is corrupt: %s", path, damage),
				     "copy or record the trace again"));
}

enum demangle_mode demangling_for_version(enum demangle_mode wanted, uint64_t version)
{
	return wanted == DEMANGLE_SIMPLE && version == 1 ? DEMANGLE_UFTRACE : wanted;
}

bool trace_files_check_version(struct trace_files *files, const char *name, uint64_t version)
{
	if (version <= SIDE_FILE_VERSION)
		return true;
	keep_error(files, error_hint(error_new("%s/%s has format version %" PRIu64
					       ", and this bputrace reads up to %d",
					       files->path, name, version, SIDE_FILE_VERSION),
				     "read it with a newer bputrace"));
	return false;
}

void trace_warn(const char *format, ...)
{
	static GHashTable *said;
	char *text = FORMAT_ARGUMENTS(format);

	if (!said)
		said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_add(said, text))
		notice("%s", text);
}

void trace_files_add_damage(struct trace_files *files, const char *format, ...)
{
	g_autofree char *raw = FORMAT_ARGUMENTS(format);
	g_autofree char *text = text_printable(raw);

	if (files->damage->len > MAX_DAMAGE_SENTENCES ||
	    g_ptr_array_find_with_equal_func(files->damage, text, g_str_equal, NULL))
		return;
	if (files->damage->len == MAX_DAMAGE_SENTENCES) {
		g_autofree char *rest =
			g_strdup_printf("more files of %s are damaged", files->path);

		g_free(text);
		text = text_printable(rest);
	}
	trace_warn("%s", text);
	g_ptr_array_add(files->damage, TAKE(text));
}

void trace_files_warn_truncated(struct trace_files *files, const char *name)
{
	g_autofree char *path = full_path(files, name);

	if (!files->growing && !files->is_claimed)
		trace_files_add_damage(files, "%s is truncated; showing what is there", path);
}

void trace_files_warn_missing(struct trace_files *files, const char *name)
{
	g_autofree char *path = full_path(files, name);
	bool has_names = g_str_has_suffix(name, ".map") || g_str_has_suffix(name, ".sym");

	trace_files_add_damage(files, "%s is missing%s", path,
			       has_names ? ", so its functions have no names" : "");
}

bool trace_files_have(const struct trace_files *files, const char *name)
{
	struct stat status;

	/* Any other failure is reported by whoever reads the file. */
	return fstatat(files->fd, name, &status, 0) == 0 || errno != ENOENT;
}

uint64_t trace_files_size(const struct trace_files *files, const char *name)
{
	struct stat status;

	return fstatat(files->fd, name, &status, 0) == 0 ? status.st_size : 0;
}

static void fail_to_read(struct trace_files *files, const char *name, int code)
{
	g_autofree char *path = full_path(files, name);

	keep_error(files, error_hint(error_errno(code, "cannot read %s", path),
				     "check its permissions, or copy the trace again"));
}

/* Returns -1 if there is nothing to read. A FIFO or a device would block or never end. */
static int open_regular(struct trace_files *files, const char *name, uint64_t *size)
{
	AUTO(fd) int fd = openat(files->fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0) {
		if (errno != ENOENT && errno != ENAMETOOLONG)
			fail_to_read(files, name, errno);
		return -1;
	}
	if (!S_ISREG(status.st_mode)) {
		trace_files_corrupt(files, name, "it is not a regular file");
		return -1;
	}
	*size = status.st_size;
	return take_fd(&fd);
}

static size_t read_at(struct trace_files *files, const char *name, int fd, void *buffer,
		      size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t part = TEMP_FAILURE_RETRY(
			pread(fd, (char *)buffer + done, size - done, offset + done));

		if (part < 0)
			fail_to_read(files, name, errno);
		if (part <= 0)
			break;
		done += part;
	}
	return done;
}

GString *trace_files_read(struct trace_files *files, const char *name, uint64_t offset)
{
	uint64_t size = 0;
	AUTO(fd) int fd = open_regular(files, name, &size);

	if (fd < 0)
		return NULL;
	size -= MIN(size, offset);
	if (size > MAX_TEXT_BYTES) {
		trace_files_corrupt(files, name, "it is larger than 1 GB");
		return NULL;
	}
	GString *text = g_string_sized_new(size);

	return g_string_set_size(text, read_at(files, name, fd, text->str, size, offset));
}

struct lines lines_of(struct trace_files *files, const char *name, GString *text)
{
	return (struct lines){ files, name, text ? text->str : NULL,
			       text ? text->str + text->len : NULL };
}

char *lines_next(struct lines *lines)
{
	while (lines->next != lines->end) {
		char *line = lines->next;
		char *newline = memchr(line, '\n', lines->end - line);

		if (!newline) {
			trace_files_warn_truncated(lines->files, lines->name);
			break;
		}
		*newline = '\0';
		lines->next = newline + 1;
		if (*g_strchomp(line))
			return line;
	}
	return NULL;
}

void cursor_init(struct cursor *cursor, struct trace_files *files, char *name, size_t chunk)
{
	*cursor = (struct cursor){ .files = files, .name = name, .chunk = chunk };
}

void cursor_clear(struct cursor *cursor)
{
	g_free(cursor->name);
	g_free(cursor->buffer);
}

bool cursor_fill(struct cursor *cursor, size_t size)
{
	uint64_t file_size = 0;
	AUTO(fd) int fd = open_regular(cursor->files, cursor->name, &file_size);
	size_t kept = cursor->end - cursor->next;
	size_t added =
		MIN(MAX(size, cursor->chunk), file_size - MIN(file_size, cursor->end_offset));

	if (kept)
		memmove(cursor->buffer, cursor->next, kept);
	/* At the end of a file this frees the buffer, so idle threads cost nothing. */
	if (kept + added > cursor->capacity || !added) {
		cursor->capacity = kept + added;
		cursor->buffer = g_realloc(cursor->buffer, cursor->capacity);
	}
	if (added)
		added = read_at(cursor->files, cursor->name, fd, cursor->buffer + kept, added,
				cursor->end_offset);
	cursor->end_offset += added;
	cursor->next = cursor->buffer;
	cursor->end = cursor->buffer ? cursor->buffer + kept + added : NULL;
	if (kept + added > 0 && kept + added < size)
		trace_files_warn_truncated(cursor->files, cursor->name);
	return kept + added >= size;
}

void cursor_reject_record(const struct cursor *cursor)
{
	trace_files_corrupt(cursor->files, cursor->name, "there is no record at byte %" PRIu64,
			    cursor_offset(cursor));
}
