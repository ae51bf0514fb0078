#include "user/values/syscalls/table.h"

#include <asm/unistd.h>
#include <glib.h>
#include <string.h>

static const struct {
	unsigned number;
	const char *name;
} names[] = {
#define SYSCALL(name) { __NR_##name, #name },
#include <syscall_names.h>
#undef SYSCALL
	/* These are newer than Debian 12's headers, and have one number on every CPU. */
	{ 451, "cachestat" },  { 452, "fchmodat2" },  { 453, "map_shadow_stack" },
	{ 454, "futex_wake" }, { 455, "futex_wait" }, { 456, "futex_requeue" },
	{ 457, "statmount" },  { 458, "listmount" },  { 462, "mseal" },
};

/* Each list of names has a space at both ends. */
static const struct {
	const char *signature;
	const char *names;
} signatures[] = {
	{ "f-n", " read write getdents getdents64 " },
	{ "f-no", " pread64 pwrite64 " },
	{ "f-i", " readv writev preadv pwritev preadv2 pwritev2 sendmmsg recvmmsg " },
	{ "f-nx", " recv recvfrom send " },
	{ "f-nxa", " sendto " },
	{ "f-x", " sendmsg recvmsg " },
	{ "f", " close fstat fstat64 fstatfs fsync fdatasync syncfs fchdir fchmod fchown dup accept"
	       " accept4 getsockname getpeername fadvise64 _llseek sync_file_range " },
	{ "fi", " dup2 dup3 flock listen shutdown " },
	{ "fix", " fcntl fcntl64 " },
	{ "fii", " getsockopt setsockopt " },
	{ "fx", " ioctl " },
	{ "fn", " ftruncate " },
	{ "fnW", " lseek " },
	{ "fxoo", " fallocate " },
	{ "fi-n", " sendfile sendfile64 " },
	{ "f-i-n", " splice copy_file_range " },
	{ "fa", " connect bind " },
	{ "FTi", " socket socketpair " },
	{ "s",
	  " stat lstat stat64 lstat64 statfs creat unlink mkdir rmdir chdir chroot chmod chown"
	  " lchown readlink mknod utime utimes execve umount2 memfd_create listxattr llistxattr " },
	{ "sO", " open " },
	{ "si", " access " },
	{ "sn", " truncate " },
	{ "ss", " rename link symlink mount pivot_root getxattr lgetxattr setxattr lsetxattr " },
	{ "is", " newfstatat fstatat64 statx unlinkat mkdirat mknodat readlinkat fchmodat fchmodat2"
		" fchownat utimensat execveat openat2 inotify_add_watch " },
	{ "isO", " openat " },
	{ "isi", " faccessat faccessat2 " },
	{ "isis", " renameat renameat2 linkat " },
	{ "sis", " symlinkat " },
	{ "xnPMi", " mmap mmap2 " },
	{ "xnP", " mprotect " },
	{ "xnA", " madvise " },
	{ "xnn", " mremap " },
	{ "xn", " munmap msync mlock munlock " },
	{ "x", " brk clone unshare " },
	{ "xUi", " futex futex_time64 " },
	{ "i-ii", " epoll_wait epoll_pwait " },
	{ "i-i", " epoll_pwait2 " },
	{ "iEf", " epoll_ctl " },
	{ "-ii", " poll " },
	{ "-i", " ppoll ppoll_time64 " },
	{ "iii", " io_uring_enter " },
	{ "-n", " getrandom " },
	{ "S", " rt_sigaction " },
	{ "iS", " kill tkill pidfd_send_signal " },
	{ "iiS", " tgkill " },
	{ "ii", " waitid close_range " },
	{ "i", " exit exit_group wait4 select _newselect pselect6 pselect6_time64 prctl bpf setuid"
	       " setgid pidfd_open " },
};

static const char *signature_of(const char *name)
{
	g_autofree char *word = g_strconcat(" ", name, " ", NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
		if (strstr(signatures[i].names, word))
			return signatures[i].signature;
	}
	return "";
}

struct syscall syscall_by_number(unsigned number)
{
	static const char *const mappers[] = { "brk", "mmap", "mmap2", "mremap", "shmat", NULL };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (names[i].number == number)
			return (struct syscall){ names[i].name, signature_of(names[i].name),
						 g_strv_contains(mappers, names[i].name) };
	}
	return (struct syscall){ 0 };
}

/* On x86-64, the trampolines of uprobes have these two numbers. Headers may not name them yet. */
bool syscall_serves_probes(unsigned number)
{
	const char *name = number == 335 || number == 336 ? syscall_by_number(number).name : "";

	return !name || g_str_equal(name, "uretprobe") || g_str_equal(name, "uprobe");
}
