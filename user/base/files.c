#include "user/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "user/base/auto.h"

int open_regular_file(int root_fd, const char *path)
{
	/* O_PATH first, because opening a device or a FIFO has effects of its own. */
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = root_fd == AT_FDCWD ? 0 : RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	AUTO(fd) int handle = syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	struct stat status;

	if (handle < 0 || fstat(handle, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
		return -1;
	}
	g_autofree char *reopened = descriptor_path(handle);

	return open(reopened, O_RDONLY | O_CLOEXEC);
}

char *descriptor_path(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
