#include "user/proc/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/containers.h"
#include "user/base/files.h"

#define DELETED " (deleted)"

/* Fields of /proc/PID/stat, counted from the one after the name. */
#define STAT_FLAGS 6
#define STAT_MINOR_FAULTS 7
#define STAT_SYSTEM_TIME 12
#define STAT_PENDING_SIGNALS 28

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_SIGNALED 0x400

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

static char *proc_path(int pid, const char *name)
{
	return g_strdup_printf("/proc/%d/%s", pid, name);
}

int proc_open(int pid, const char *name, int flags)
{
	g_autofree char *path = proc_path(pid, name);

	return open(path, flags | O_CLOEXEC);
}

static char *read_text(int pid, const char *name, size_t *size)
{
	g_autofree char *path = proc_path(pid, name);
	char *text;

	*size = 0;
	return g_file_get_contents(path, &text, size, NULL) ? text : g_strdup("");
}

char *proc_read_list(int pid, const char *name)
{
	size_t size;
	char *text = read_text(pid, name, &size);

	for (size_t i = 0; i < size; i++) {
		if (!text[i])
			text[i] = ' ';
	}
	return g_strchomp(text);
}

char *proc_environment_value(int pid, const char *name)
{
	size_t size, length = strlen(name);
	g_autofree char *text = read_text(pid, "environ", &size);

	for (const char *entry = text; entry < text + size; entry += strlen(entry) + 1) {
		if (g_str_has_prefix(entry, name) && entry[length] == '=')
			return g_strdup(entry + length + 1);
	}
	return NULL;
}

bool proc_strip_deleted(char *path)
{
	bool deleted = g_str_has_suffix(path, DELETED);

	if (deleted)
		path[strlen(path) - strlen(DELETED)] = '\0';
	return deleted;
}

static char *read_link(int pid, const char *name)
{
	g_autofree char *link = proc_path(pid, name);

	return g_file_read_link(link, NULL);
}

char *proc_exe_path(int pid)
{
	char *path = read_link(pid, "exe");

	if (path)
		proc_strip_deleted(path);
	return path;
}

char *proc_status_field(int pid, const char *field)
{
	size_t size;
	g_autofree char *status = read_text(pid, "status", &size);
	g_autofree char *label = g_strdup_printf("\n%s:\t", field);
	const char *line = strstr(status, label);

	return line ? g_strndup(line + strlen(label), strcspn(line + strlen(label), "\n"))
		    : g_strdup("");
}

int proc_status_number(int pid, const char *field)
{
	g_autofree char *value = proc_status_field(pid, field);

	return g_ascii_strtoll(value, NULL, 10);
}

GArray *proc_epoll_descriptors(int pid)
{
	g_autofree char *path = proc_path(pid, "fd");
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	GArray *descriptors = ARRAY_NEW(int);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *link = g_strconcat("fd/", name, NULL);
		g_autofree char *file = read_link(pid, link);

		if (!g_strcmp0(file, "anon_inode:[eventpoll]"))
			g_array_append_vals(descriptors, &(int){ g_ascii_strtoll(name, NULL, 10) },
					    1);
	}
	return descriptors;
}

/* Not every kernel has /proc/PID/task/TID/children, so every process is asked for its parent. */
GArray *proc_descendants(int pid)
{
	g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
	g_autoptr(GHashTable) children = table_new((GDestroyNotify)g_array_unref);
	GArray *found = g_array_append_val(ARRAY_NEW(int), pid);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		int child = g_ascii_strtoll(name, NULL, 10);

		if (!child || child == getpid())
			continue;
		int parent = proc_status_number(child, "PPid");

		if (!g_hash_table_contains(children, KEY(parent)))
			g_hash_table_insert(children, KEY(parent), ARRAY_NEW(int));
		g_array_append_val(g_hash_table_lookup(children, KEY(parent)), child);
	}
	for (unsigned i = 0; i < found->len; i++) {
		void *key = KEY(g_array_index(found, int, i));
		const GArray *own = g_hash_table_lookup(children, key);

		if (own)
			g_array_append_vals(found, own->data, own->len);
		g_hash_table_remove(children, key);
	}
	return g_array_remove_index(found, 0);
}

static struct error *denied(int code, int pid)
{
	return error_hint(error_errno(code, "cannot inspect process %d", pid),
			  "run it with sudo, or grant CAP_SYS_PTRACE");
}

struct error *proc_check_mounted(void)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);
	g_autofree char *ids = proc_status_field(getpid(), "NSpid");

	/* An outer namespace's /proc lists one id for each level down to ours. */
	if (self && g_ascii_strtoll(self, NULL, 10) == getpid() && !strchr(ids, '\t'))
		return NULL;
	return error_hint(error_new("/proc does not show the processes of this pid namespace"),
			  "mount it with mount -t proc proc /proc");
}

struct error *proc_check(int pid)
{
	int leader = proc_status_number(pid, "Tgid");

	/* /proc can be mounted to hide the processes of other users. */
	if (!leader && kill(pid, 0) && errno == EPERM)
		return denied(EPERM, pid);
	if (!leader)
		return error_hint(error_new("no process has the id %d", pid),
				  "look it up with ps or pgrep");
	if (leader != pid)
		return error_hint(error_new("%d is a thread of process %d", pid, leader),
				  "use -p %d", leader);
	if (pid == getpid())
		return error_hint(error_new("%d is bputrace itself", pid),
				  "give the id of another process");
	g_autofree char *state = proc_status_field(pid, "State");

	if (*state == 'Z' && proc_status_number(pid, "Threads") > 1)
		return error_hint(
			error_new(
				"the main thread of process %d has exited, so the kernel cannot probe it",
				pid),
			"launch it under bputrace instead");
	AUTO(fd) int exe = proc_open(pid, "exe", O_PATH);

	if (exe < 0 && errno == ENOENT)
		return error_hint(error_new("process %d has ended or is a kernel thread", pid),
				  "give the id of a running program");
	return exe < 0 ? denied(errno, pid) : NULL;
}

static void clear_mapping(void *mapping)
{
	g_free(((struct proc_mapping *)mapping)->path);
}

/* The kernel escapes newlines, and names the files of a chroot from the outside. */
static char *path_inside(const char *root, const char *listed)
{
	GString *path = g_string_new_len(listed, strcspn(listed, "\n"));

	g_string_replace(path, "\\012", "\n", 0);
	if (root && g_str_has_prefix(path->str, root) && path->str[strlen(root)] == '/')
		g_string_erase(path, 0, strlen(root));
	return g_string_free(path, FALSE);
}

struct error *proc_code_mappings(int pid, GArray **out)
{
	g_autofree char *path = proc_path(pid, "maps");
	g_autofree char *root = read_link(pid, "root");
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t capacity = 0;

	if (!file && errno != ENOENT && errno != ESRCH)
		return denied(errno, pid);
	*out = ARRAY_NEW(struct proc_mapping);
	g_array_set_clear_func(*out, clear_mapping);
	if (!file)
		return NULL;
	while (getline(&line, &capacity, file) > 0) {
		struct proc_mapping mapping = { 0 };
		char permissions[5];
		int name_at = 0;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %15s %" SCNu64 " %n",
			   &mapping.start, &mapping.end, permissions, &mapping.offset,
			   mapping.device, &mapping.inode, &name_at) < 6 ||
		    permissions[2] != 'x')
			continue;
		mapping.path = path_inside(root, line + name_at);
		mapping.deleted = proc_strip_deleted(mapping.path);
		g_array_append_val(*out, mapping);
	}
	fclose(file);
	return NULL;
}

char *proc_mapping_file_key(const struct proc_mapping *mapping)
{
	return g_strdup_printf("%s:%" PRIu64 ":%s", mapping->device, mapping->inode, mapping->path);
}

bool proc_mapping_bias(const struct proc_mapping *mapping, const struct binary *binary,
		       uint64_t *bias)
{
	/* The offset that the kernel gives for the vDSO means nothing. */
	uint64_t offset = mapping->inode ? mapping->offset : 0;
	const struct segment *segment =
		binary_code_in_file(binary, offset, mapping->end - mapping->start);

	if (segment)
		*bias = mapping->start - (segment->address - segment->offset + offset);
	return segment;
}

static int open_if_same(int root_fd, const char *path, const struct proc_mapping *mapping)
{
	AUTO(fd) int fd = open_regular_file(root_fd, path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return -1;
	errno = ESTALE;
	/* Overlayfs and btrfs report another device here than in maps. */
	return status.st_ino == mapping->inode ? take_fd(&fd) : -1;
}

struct error *proc_open_mapped_file(int pid, const struct proc_mapping *mapping, int *fd)
{
	g_autofree char *mapped = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
						  mapping->start, mapping->end);
	g_autofree char *exe = proc_path(pid, "exe");

	*fd = open_regular_file(AT_FDCWD, mapped);
	int code = errno;
	/* With the capability that map_files needs, EACCES is about the file itself. */
	g_autofree char *capabilities =
		code == EACCES ? proc_status_field(getpid(), "CapEff") : NULL;
	bool unreadable =
		g_ascii_strtoull(capabilities ?: "", NULL, 16) >> CAP_CHECKPOINT_RESTORE & 1;

	if (*fd < 0)
		*fd = open_if_same(AT_FDCWD, exe, mapping);
	if (*fd < 0 && !mapping->deleted) {
		AUTO(fd) int root = proc_open(pid, "root", O_PATH);

		*fd = open_if_same(root, mapping->path, mapping);
		unreadable |= errno == EACCES;
	}
	if (*fd >= 0)
		return NULL;
	return error_hint(error_errno(code, "cannot open %s%s of process %d", mapping->path,
				      mapping->deleted ? DELETED : "", pid),
			  "run it with sudo, or grant %s",
			  unreadable ? "CAP_DAC_READ_SEARCH" : "CAP_CHECKPOINT_RESTORE");
}

struct thread_status thread_status(int pid, int tid)
{
	g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
	g_autofree char *text = proc_read_list(pid, name);
	const char *name_end = g_strrstr(text, ") ");
	g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", 0);

	if (g_strv_length(fields) <= STAT_PENDING_SIGNALS)
		return (struct thread_status){ 0 };
	/* A process that ends takes its other threads down by SIGKILL. */
	struct thread_status status = {
		.is_live = !(g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) &
			     (PF_EXITING | PF_IO_WORKER | PF_SIGNALED)) &&
			   !(g_ascii_strtoull(fields[STAT_PENDING_SIGNALS], NULL, 10) &
			     SIGNAL_BIT(SIGKILL)),
		.state = *fields[0],
	};

	for (int field = STAT_MINOR_FAULTS; field <= STAT_SYSTEM_TIME; field++)
		status.activity += g_ascii_strtoull(fields[field], NULL, 10);
	return status;
}

static uint64_t signal_set(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? g_ascii_strtoull(line + strlen(label), NULL, 16) : 0;
}

int thread_own_id(int tid)
{
	g_autofree char *ids = proc_status_field(tid, "NSpid");

	return g_ascii_strtoll(strrchr(ids, '\t') ?: ids, NULL, 10);
}

bool thread_has_signal(int tid)
{
	g_autofree char *status = proc_read_list(tid, "status");
	/* The kernel keeps even an ignored signal for a thread under ptrace. */
	uint64_t ignored = signal_set(status, "\nSigIgn:") |
			   (IGNORED_BY_DEFAULT & ~signal_set(status, "\nSigCgt:"));

	return (signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:")) &
	       ~(signal_set(status, "\nSigBlk:") | ignored);
}

/* Up to `most` of the live threads, other than `except`. */
static GArray *list_live_threads(int pid, int except, unsigned most)
{
	g_autofree char *path = proc_path(pid, "task");
	g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
	GArray *tids = ARRAY_NEW(int);

	for (const char *name; tasks && tids->len < most && (name = g_dir_read_name(tasks));) {
		int tid = g_ascii_strtoll(name, NULL, 10);

		if (tid != except && thread_status(pid, tid).is_live)
			g_array_append_val(tids, tid);
	}
	return tids;
}

GArray *live_threads_of(int pid)
{
	return list_live_threads(pid, 0, G_MAXUINT);
}

int live_thread_besides(int pid, int tid)
{
	g_autoptr(GArray) tids = list_live_threads(pid, tid, 1);

	return tids->len ? g_array_index(tids, int, 0) : 0;
}

uint64_t stack_gap_of(int pid)
{
	g_autofree char *maps = proc_read_list(pid, "maps");
	g_auto(GStrv) lines = g_strsplit(maps, "\n", 0);

	for (char **line = lines; *line && line[1]; line++) {
		if (g_str_has_suffix(line[1], " [stack]"))
			return g_ascii_strtoull(strchr(*line, '-') + 1, NULL, 16);
	}
	return 0;
}
