#include "user/record/kernel/kernel_names.h"

#include <fcntl.h>
#include <linux/btf.h>
#include <string.h>
#include <unistd.h>

#include "user/base/error.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define CHUNK_BYTES 4096 /* sysfs gives no more in one read */

/* Only the strings are read: libbpf would take 6 to 20 ms to parse the types as well. */
bool kernel_has_name(const char *name)
{
	AUTO(fd) int file = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC);
	struct btf_header header;

	if (file < 0 || read(file, &header, sizeof(header)) != sizeof(header) ||
	    header.magic != BTF_MAGIC ||
	    lseek(file, (off_t)header.hdr_len + header.str_off, SEEK_SET) < 0)
		return false;
	/* A whole string has a zero byte on each side, and may begin in the chunk before. */
	size_t length = strlen(name) + 2;
	g_autofree char *wanted = g_malloc0(length);
	g_autofree char *window = g_malloc0(length + CHUNK_BYTES);
	ssize_t count;

	g_strlcpy(wanted + 1, name, length - 1);
	while ((count = read(file, window + length, CHUNK_BYTES)) > 0) {
		if (memmem(window, length + count, wanted, length))
			return true;
		memmove(window, window + count, length);
	}
	return false;
}
