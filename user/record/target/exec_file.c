#include "user/record/target/exec_file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "user/base/files.h"
#include "user/proc/proc.h"
#include "user/record/kernel/privileges.h"

/* As much of a #! line as the kernel reads. */
#define MAX_SCRIPT_LINE 256

char *script_first_line(const char *path)
{
	AUTO(fd) int fd = open_regular_file(AT_FDCWD, path);
	char line[MAX_SCRIPT_LINE] = { 0 };

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 0 || !g_str_has_prefix(line, "#!"))
		return NULL;
	return g_strndup(line, strcspn(line, "\n"));
}

char *script_interpreter(const char *path)
{
	g_autofree char *line = script_first_line(path);

	if (!line)
		return NULL;
	const char *start = line + 2 + strspn(line + 2, " \t");

	return g_strndup(start, strcspn(start, " \t"));
}

static char *path_as_seen_by(int tid, int directory_fd, const char *path)
{
	if (*path == '/')
		return g_strdup_printf("/proc/%d/root%s", tid, path);
	if (directory_fd == AT_FDCWD)
		return g_strdup_printf("/proc/%d/cwd/%s", tid, path);
	return g_strdup_printf("/proc/%d/fd/%d%s%s", tid, directory_fd, *path ? "/" : "", path);
}

static bool is_privileged(int tid, int directory_fd, const char *name, unsigned depth)
{
	g_autofree char *path = path_as_seen_by(tid, directory_fd, name);
	g_autofree char *interpreter = script_interpreter(path);
	struct stat status;

	/* A script gets the privileges of its interpreter. */
	if (interpreter)
		return depth < MAX_INTERPRETERS &&
		       is_privileged(tid, AT_FDCWD, interpreter, depth + 1);
	return stat(path, &status) == 0 && ((status.st_mode & (S_ISUID | S_ISGID)) ||
					    getxattr(path, "security.capability", NULL, 0) > 0);
}

bool exec_would_lose_privileges(int tid, int directory_fd, uint64_t path_address)
{
	if (has_capability(CAP_SYS_PTRACE))
		return false;
	AUTO(fd) int memory = proc_open(tid, "mem", O_RDONLY);
	char path[PATH_MAX + 1] = { 0 };

	return pread(memory, path, PATH_MAX, path_address) <= 0 ||
	       is_privileged(tid, directory_fd, path, 0);
}
