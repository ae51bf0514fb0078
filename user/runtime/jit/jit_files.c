#include "user/runtime/jit/jit_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "user/base/files.h"
#include "user/base/units.h"
#include "user/base/warnings.h"

#define MAX_FILE_SIZE (4LL << 30)
#define BLOCK_SIZE (1 << 20)
/* File times are coarse, and so is the start time of a process. */
#define AGE_SLACK_SECONDS 2

struct jit_file {
	char *path;
	size_t (*parse)(struct jit_parser *parser, const uint8_t *bytes, size_t size);
	int fd;
	bool is_refused;
	struct jit_parser parser;
	off_t offset;
	uint8_t tail[64]; /* the bytes before the offset, which tell if the file was rewritten */
	size_t tail_size;
	/* What lies below `end` was written between these times. */
	off_t end;
	uint64_t earliest;
	uint64_t latest;
	uint64_t looked; /* when `end` was last brought up to date */
	bool is_behind;
};

struct jit_files {
	struct code_map *map;
	int root; /* the process's root directory */
	uid_t owner;
	time_t started;
	int64_t clock_offset; /* of its time namespace */
	struct jit_file file;
};

static char *read_proc(int pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The last number on a line of the status: the innermost pid, or the uid that owns new files. */
static unsigned long last_number(const char *status, const char *field)
{
	const char *line = strstr(status, field);
	const char *tab = line ? g_strrstr_len(line, strcspn(line + 1, "\n") + 1, "\t") : NULL;

	return tab ? strtoul(tab, NULL, 10) : 0;
}

static time_t start_time(int pid)
{
	enum {
		START_FIELD = 20
	}; /* after the name */
	g_autofree char *stat = read_proc(pid, "stat");
	g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')') ?: "", " ", 0);
	time_t boot = time(NULL) - (time_t)(clock_ns(CLOCK_BOOTTIME) / NS_PER_SEC);

	if (g_strv_length(fields) <= START_FIELD)
		return boot;
	uint64_t seconds = g_ascii_strtoull(fields[START_FIELD], NULL, 10) / sysconf(_SC_CLK_TCK);

	/* It wraps around if the process is older than our time namespace's boot. */
	return seconds > clock_ns(CLOCK_BOOTTIME) / NS_PER_SEC ? 0 : boot + (time_t)seconds;
}

static void refuse(struct jit_file *file, const char *reason)
{
	warn_missing("%s %s, so generated code may lack names", file->path, reason);
	file->is_refused = true;
}

static void handle_event(void *context, const struct jit_event *event)
{
	struct jit_files *files = context;
	struct jit_file *file = &files->file;
	uint64_t time = event->time - files->clock_offset;
	/* A timestamp in the future is from another clock, and is not used. */
	bool is_timed = event->time && time <= file->latest;

	if (!file->is_refused &&
	    !code_map_apply(files->map, event, is_timed ? time : file->earliest,
			    is_timed ? time : file->latest))
		refuse(file, "lists too much code");
}

static void rewind_file(struct jit_files *files)
{
	files->file.parser = (struct jit_parser){ .handle = handle_event, .context = files };
	files->file.offset = files->file.end = 0;
	files->file.tail_size = 0;
}

/* The target's user controls the directory, and must not have us read what only we may. */
static bool is_plain_file(int fd, const char *path, const struct stat *status)
{
	g_autofree char *link = descriptor_path(fd);
	g_autofree char *real = g_file_read_link(link, NULL);

	return status->st_nlink == 1 && real && g_str_has_suffix(real, strrchr(path, '/'));
}

static bool open_file(struct jit_files *files)
{
	struct jit_file *file = &files->file;
	AUTO(fd) int fd = open_regular_file(files->root, file->path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		if (errno != ENOENT)
			refuse(file, errno == EACCES ? "is not readable" : "is not a plain file");
	} else if (!is_plain_file(fd, file->path, &status)) {
		refuse(file, "is a link");
	} else if (status.st_uid != files->owner && status.st_uid != 0) {
		refuse(file, "belongs to another user");
	} else if (status.st_mtime + AGE_SLACK_SECONDS >= files->started) {
		/* A file older than the process was left by another process that had its pid. */
		file->fd = take_fd(&fd);
	}
	return file->fd >= 0;
}

static bool was_rewritten(const struct jit_file *file)
{
	uint8_t tail[sizeof(file->tail)];

	return pread(file->fd, tail, file->tail_size, file->offset - file->tail_size) !=
		       (ssize_t)file->tail_size ||
	       memcmp(tail, file->tail, file->tail_size) != 0;
}

static void find_end(struct jit_files *files)
{
	struct jit_file *file = &files->file;
	uint64_t before = now_ns();
	struct stat status;

	file->earliest = file->looked;
	file->looked = before;
	if ((file->fd < 0 && !open_file(files)) || fstat(file->fd, &status))
		return;
	file->latest = now_ns();
	if (status.st_size > MAX_FILE_SIZE) {
		refuse(file, "is larger than 4 GiB");
		return;
	}
	if (status.st_nlink == 0 && status.st_size == file->end) {
		/* The file was deleted, and a new one may get its name. */
		close(take_fd(&file->fd));
		rewind_file(files);
		return;
	}
	if (status.st_size != file->end && was_rewritten(file))
		rewind_file(files);
	file->is_behind = status.st_size != file->end;
	file->end = status.st_size;
}

static void read_block(struct jit_file *file)
{
	size_t wanted = MIN(file->end - file->offset, BLOCK_SIZE);
	g_autofree uint8_t *block = g_malloc(wanted);
	ssize_t size = pread(file->fd, block, wanted, file->offset);
	size_t used = size > 0 ? file->parse(&file->parser, block, size) : 0;

	file->is_behind = size == BLOCK_SIZE;
	if (used) {
		file->offset += used;
		file->tail_size = MIN(used, sizeof(file->tail));
		memcpy(file->tail, block + used - file->tail_size, file->tail_size);
	}
	if (file->parser.is_malformed)
		refuse(file, "is malformed");
}

void jit_files_poll(struct jit_files *files)
{
	struct jit_file *file = &files->file;

	if (files->root < 0 || file->is_refused)
		return;
	if (!file->is_behind)
		find_end(files);
	if (file->is_behind)
		read_block(file);
}

static void close_file(struct jit_file *file)
{
	fd_cleanup(&file->fd);
	g_free(file->path);
}

static void follow(struct jit_files *files, char *path, typeof(jitdump_parse) *parse)
{
	files->file = (struct jit_file){ .path = path, .parse = parse, .fd = -1 };
	rewind_file(files);
	if (files->root >= 0)
		find_end(files);
}

struct jit_files *jit_files_new(int pid, struct code_map *map)
{
	struct jit_files *files = g_new0(struct jit_files, 1);
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	g_autofree char *status = read_proc(pid, "status");

	files->map = map;
	files->root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	files->owner = last_number(status, "\nUid:");
	files->started = start_time(pid);
	files->clock_offset = monotonic_offset_ns(pid);
	follow(files, g_strdup_printf("/tmp/perf-%lu.map", last_number(status, "\nNStgid:")),
	       perf_map_parse);
	files->file.latest = 0;
	return files;
}

void jit_files_finish(struct jit_files *files)
{
	/* The first pass may have begun before the last lines were written. */
	for (int pass = 0; pass < 2; pass++) {
		do
			jit_files_poll(files);
		while (files->file.is_behind && !files->file.is_refused);
	}
	close_file(&files->file);
	fd_cleanup(&files->root);
	g_free(files);
}

/* A jitdump has all that a perf map has, with times, so it takes the map's place. */
void jit_files_note_mapping(struct jit_files *files, const char *path)
{
	if (files->file.parse == jitdump_parse ||
	    !g_regex_match_simple("^/(.*/)?jit-\\d+[^/]*\\.dump$", path, G_REGEX_RAW, 0))
		return;
	close_file(&files->file);
	follow(files, g_strdup(path), jitdump_parse);
}
