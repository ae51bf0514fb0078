#include "user/record/target/descriptors.h"

#include <fcntl.h>

#include "user/base/auto.h"

void descriptors_reserve_standard(void)
{
	/* Each is opened in the wrong direction, so that using it still fails with EBADF. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
	}
}

void descriptors_release(unsigned kept)
{
	AUTO(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	g_autoptr(GDir) open_files = g_dir_open("/proc/self/fd", 0, NULL);

	for (const char *name; open_files && (name = g_dir_read_name(open_files));) {
		int fd = g_ascii_strtoll(name, NULL, 10);

		/* Our own descriptors are all close-on-exec, so the others were inherited. */
		if (fcntl(fd, F_GETFD) != 0)
			continue;
		if (fd > STDERR_FILENO)
			close(fd);
		else if (!(kept & DESCRIPTOR_BIT(fd)))
			dup3(nothing, fd, O_CLOEXEC);
	}
}
