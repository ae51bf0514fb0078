#include "user/values/syscalls/constants.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_CONSTANTS 32
/* clang-format off */
#define C(name) { #name, name }

/* The values are those of the CPU that bputrace runs on, and the trace keeps them. */
static const struct constant_set {
	char letter;
	const char *name;
	struct constant {
		const char *name;
		int value;
	} constants[MAX_CONSTANTS];
} sets[] = {
	{ 'O', "sys_open_flags",
	  { C(O_RDONLY), C(O_WRONLY), C(O_RDWR), C(O_CREAT), C(O_EXCL), C(O_NOCTTY), C(O_TRUNC),
	    C(O_APPEND), C(O_NONBLOCK), C(O_DSYNC), C(O_SYNC), C(O_DIRECT), C(O_DIRECTORY),
	    C(O_NOFOLLOW), C(O_NOATIME), C(O_CLOEXEC), C(O_PATH), C(O_TMPFILE) } },
	{ 'P', "sys_protection", { C(PROT_NONE), C(PROT_READ), C(PROT_WRITE), C(PROT_EXEC) } },
	{ 'M', "sys_map_flags",
	  { C(MAP_SHARED), C(MAP_PRIVATE), C(MAP_SHARED_VALIDATE), C(MAP_FIXED), C(MAP_ANONYMOUS),
	    C(MAP_GROWSDOWN), C(MAP_DENYWRITE), C(MAP_LOCKED), C(MAP_NORESERVE), C(MAP_POPULATE),
	    C(MAP_STACK), C(MAP_HUGETLB), C(MAP_FIXED_NOREPLACE) } },
	{ 'A', "sys_advice",
	  { C(MADV_NORMAL), C(MADV_RANDOM), C(MADV_SEQUENTIAL), C(MADV_WILLNEED), C(MADV_DONTNEED),
	    C(MADV_FREE), C(MADV_REMOVE), C(MADV_DONTFORK), C(MADV_DOFORK), C(MADV_MERGEABLE),
	    C(MADV_UNMERGEABLE), C(MADV_HUGEPAGE), C(MADV_NOHUGEPAGE), C(MADV_DONTDUMP),
	    C(MADV_DODUMP), C(MADV_WIPEONFORK), C(MADV_KEEPONFORK), C(MADV_COLD), C(MADV_PAGEOUT),
	    C(MADV_POPULATE_READ), C(MADV_POPULATE_WRITE), { "MADV_DONTNEED_LOCKED", 24 },
	    { "MADV_COLLAPSE", 25 }, { "MADV_GUARD_INSTALL", 102 }, { "MADV_GUARD_REMOVE", 103 } } },
	{ 'W', "sys_whence", { C(SEEK_SET), C(SEEK_CUR), C(SEEK_END), C(SEEK_DATA), C(SEEK_HOLE) } },
	{ 'F', "sys_family",
	  { C(AF_UNSPEC), C(AF_UNIX), C(AF_INET), C(AF_INET6), C(AF_NETLINK), C(AF_PACKET) } },
	{ 'T', "sys_socket_type",
	  { C(SOCK_STREAM), C(SOCK_DGRAM), C(SOCK_RAW), C(SOCK_RDM), C(SOCK_SEQPACKET),
	    C(SOCK_PACKET), C(SOCK_NONBLOCK), C(SOCK_CLOEXEC) } },
	{ 'U', "sys_futex_operation",
	  { C(FUTEX_WAIT), C(FUTEX_WAKE), C(FUTEX_REQUEUE), C(FUTEX_CMP_REQUEUE), C(FUTEX_WAKE_OP),
	    C(FUTEX_LOCK_PI), C(FUTEX_UNLOCK_PI), C(FUTEX_TRYLOCK_PI), C(FUTEX_WAIT_BITSET),
	    C(FUTEX_WAKE_BITSET), C(FUTEX_WAIT_REQUEUE_PI), C(FUTEX_CMP_REQUEUE_PI),
	    C(FUTEX_LOCK_PI2), C(FUTEX_WAIT_PRIVATE), C(FUTEX_WAKE_PRIVATE),
	    C(FUTEX_REQUEUE_PRIVATE), C(FUTEX_CMP_REQUEUE_PRIVATE), C(FUTEX_WAKE_OP_PRIVATE),
	    C(FUTEX_LOCK_PI_PRIVATE), C(FUTEX_UNLOCK_PI_PRIVATE), C(FUTEX_TRYLOCK_PI_PRIVATE),
	    C(FUTEX_WAIT_BITSET_PRIVATE), C(FUTEX_WAKE_BITSET_PRIVATE),
	    C(FUTEX_WAIT_REQUEUE_PI_PRIVATE), C(FUTEX_CMP_REQUEUE_PI_PRIVATE),
	    C(FUTEX_LOCK_PI2_PRIVATE), C(FUTEX_CLOCK_REALTIME) } },
	{ 'E', "sys_epoll_operation", { C(EPOLL_CTL_ADD), C(EPOLL_CTL_DEL), C(EPOLL_CTL_MOD) } },
	{ 'S', "sys_signal",
	  { C(SIGHUP), C(SIGINT), C(SIGQUIT), C(SIGILL), C(SIGTRAP), C(SIGABRT), C(SIGBUS),
	    C(SIGFPE), C(SIGKILL), C(SIGUSR1), C(SIGSEGV), C(SIGUSR2), C(SIGPIPE), C(SIGALRM),
	    C(SIGTERM), C(SIGSTKFLT), C(SIGCHLD), C(SIGCONT), C(SIGSTOP), C(SIGTSTP), C(SIGTTIN),
	    C(SIGTTOU), C(SIGURG), C(SIGXCPU), C(SIGXFSZ), C(SIGVTALRM), C(SIGPROF), C(SIGWINCH),
	    C(SIGIO), C(SIGPWR), C(SIGSYS) } },
};
/* clang-format on */

/* Readers take a value without a name for a sum of flags, so each number in range gets one. */
static void add_numbered(GString *enums, const struct constant_set *set)
{
	const char *stem = set->letter == 'S' ? "SIG" : "AF_";

	for (int value = 1; value <= MAX(NSIG - 1, AF_MAX); value++) {
		const struct constant *constant = set->constants;

		while (constant->name && constant->value != value)
			constant++;
		if (!constant->name)
			g_string_append_printf(enums, ",%s%d=%d", stem, value, value);
	}
}

const char *syscall_constants_describe(char letter, GString *enums)
{
	const struct constant_set *set = sets;

	while (set->letter != letter)
		set++;
	g_string_append_printf(enums, "enum %s {", set->name);
	for (const struct constant *constant = set->constants; constant->name; constant++)
		g_string_append_printf(enums, "%s%s=%d", constant == set->constants ? "" : ",",
				       constant->name, constant->value);
	if (letter == 'S' || letter == 'F')
		add_numbered(enums, set);
	g_string_append(enums, "}\n");
	return set->name;
}
