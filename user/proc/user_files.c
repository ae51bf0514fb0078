#include "user/proc/user_files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/proc/proc.h"

#define NOBODY 65534
#define READING_CAPABILITIES (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH)

/* The C library's setgroups() would change every thread. */
#ifdef SYS_setgroups32
#define SET_THREAD_GROUPS SYS_setgroups32
#else
#define SET_THREAD_GROUPS SYS_setgroups
#endif

struct user_files {
	int pid;
	int root;
	uid_t uid;
	gid_t gid;
	char *groups; /* as /proc lists them */
	uint32_t capabilities;
};

struct attempt {
	const struct user_files *files;
	const char *path;
	bool has_rights;
	int fd;
	int code;
};

/* The last of the four ids is the one for files. */
static bool read_file_id(int pid, const char *field, unsigned *id)
{
	g_autofree char *ids = proc_status_field(pid, field);
	const char *last = strrchr(ids, '\t');

	if (last)
		*id = g_ascii_strtoull(last, NULL, 10);
	return last;
}

static bool shares_user_namespace(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/user", pid);
	struct stat ours, theirs;

	if (stat("/proc/self/ns/user", &ours))
		return errno == ENOENT;
	return !stat(path, &theirs) && ours.st_ino == theirs.st_ino;
}

static void become_nobody(struct user_files *files)
{
	files->uid = files->gid = NOBODY;
	files->capabilities = 0;
	*files->groups = '\0';
}

/* A server may give up root, or change its root directory, at any time. */
static void refresh(struct user_files *files)
{
	g_autofree char *groups = proc_status_field(files->pid, "Groups");
	g_autofree char *effective = proc_status_field(files->pid, "CapEff");
	uint32_t capabilities = g_ascii_strtoull(effective, NULL, 16);
	int root = proc_open(files->pid, "root", O_PATH | O_DIRECTORY);
	unsigned uid = NOBODY, gid = NOBODY;

	if (root >= 0) {
		fd_cleanup(&files->root);
		files->root = root;
	}
	if (!read_file_id(files->pid, "Gid", &gid) || !read_file_id(files->pid, "Uid", &uid)) {
		/* It has ended, and may have become anyone before that. */
		if (files->capabilities & 1U << CAP_SETUID)
			become_nobody(files);
		return;
	}
	files->uid = uid;
	files->gid = gid;
	files->capabilities = shares_user_namespace(files->pid)
				      ? capabilities
				      : capabilities & ~READING_CAPABILITIES;
	g_free(files->groups);
	files->groups = TAKE(groups);
}

struct user_files *user_files_new(int pid)
{
	struct user_files *files = g_new(struct user_files, 1);

	*files = (struct user_files){ pid, -1, NOBODY, NOBODY, g_strdup(""), 0 };
	refresh(files);
	return files;
}

void user_files_free(struct user_files *files)
{
	if (!files)
		return;
	fd_cleanup(&files->root);
	g_free(files->groups);
	g_free(files);
}

/* Without CAP_SETGID even the groups that we have cannot be set. */
static bool take_groups(const char *listed)
{
	g_autofree char *ours = proc_status_field(getpid(), "Groups");
	g_auto(GStrv) words = g_strsplit(listed, " ", 0);
	g_autoptr(GArray) groups = ARRAY_NEW(gid_t);

	for (char **word = words; *word; word++) {
		if (**word)
			g_array_append_vals(groups, &(gid_t){ g_ascii_strtoull(*word, NULL, 10) },
					    1);
	}
	return !strcmp(ours, listed) || !syscall(SET_THREAD_GROUPS, groups->len, groups->data);
}

static bool take_capabilities(uint32_t wanted)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, sets))
		return false;
	sets[0].effective = wanted & sets[0].permitted & READING_CAPABILITIES;
	sets[1].effective = 0;
	return !syscall(SYS_capset, &header, sets);
}

/* Credentials belong to a thread, so these end with it, and the kernel itself applies every rule.
 */
static void *open_as_user(void *pointer)
{
	struct attempt *attempt = pointer;
	const struct user_files *files = attempt->files;

	setfsgid(files->gid);
	setfsuid(files->uid);
	/* These two report no failure, but an invalid id makes them return the one in force. */
	attempt->has_rights = (gid_t)setfsgid(-1) == files->gid &&
			      (uid_t)setfsuid(-1) == files->uid && take_groups(files->groups) &&
			      take_capabilities(files->capabilities);
	if (attempt->has_rights) {
		attempt->fd = open_regular_file(files->root, attempt->path);
		attempt->code = errno;
	}
	return NULL;
}

struct error *user_files_open(struct user_files *files, const char *path, int *fd)
{
	struct attempt attempt = { files, path, .fd = -1 };
	int dumpable = prctl(PR_GET_DUMPABLE);

	refresh(files);
	if (files->root < 0)
		return error_new("the root directory of process %d is out of reach", files->pid);
	GThread *thread = g_thread_try_new("open-as-user", open_as_user, &attempt, NULL);

	if (!thread)
		return error_errno(EAGAIN, "cannot start a thread");
	g_thread_join(thread);
	/* A thread that changes its ids makes the whole process undumpable. */
	prctl(PR_SET_DUMPABLE, dumpable);
	if (!attempt.has_rights)
		return error_hint(error_new("cannot open it as user %u", files->uid),
				  "run it with sudo, or grant CAP_SETUID and CAP_SETGID");
	if (attempt.fd < 0 && attempt.code == ENOEXEC)
		return error_new("it is not a regular file");
	if (attempt.fd < 0)
		return error_errno(attempt.code, "user %u cannot open it", files->uid);
	*fd = attempt.fd;
	return NULL;
}
