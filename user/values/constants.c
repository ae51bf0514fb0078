#include "user/values/constants.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/futex.h>
#include <locale.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "schema/trace_format.h"

struct constant {
	const char *name; /* NULL ends a list */
	int value;
};

enum set_kind {
	FLAGS,	/* a value is a sum of them */
	CHOICE, /* a value is one of them */
};

/* clang-format off */
#define C(name) { #name, name }
#define LIST(...) ((const struct constant[]){ __VA_ARGS__, { NULL } })

/* A number is spelt out if Debian 12's headers lack it, or change it with the size of off_t. */
static const struct constant_set {
	char letter;
	enum set_kind kind;
	const char *name;
	const struct constant *constants;
} sets[] = {
	{ 'O', FLAGS, "open_flags",
	  LIST(C(O_RDONLY), C(O_WRONLY), C(O_RDWR), C(O_CREAT), C(O_EXCL), C(O_NOCTTY),
	       C(O_TRUNC), C(O_APPEND), C(O_NONBLOCK), C(O_DSYNC), C(O_SYNC), C(O_DIRECT),
	       C(O_DIRECTORY), C(O_NOFOLLOW), C(O_NOATIME), C(O_CLOEXEC), C(O_PATH),
	       C(O_TMPFILE), C(O_ASYNC)) },
	{ 'P', FLAGS, "protection",
	  LIST(C(PROT_NONE), C(PROT_READ), C(PROT_WRITE), C(PROT_EXEC)) },
	{ 'M', FLAGS, "map_flags",
	  LIST(C(MAP_SHARED), C(MAP_PRIVATE), C(MAP_SHARED_VALIDATE), C(MAP_FIXED),
	       C(MAP_ANONYMOUS), C(MAP_GROWSDOWN), C(MAP_DENYWRITE), C(MAP_LOCKED),
	       C(MAP_NORESERVE), C(MAP_POPULATE), C(MAP_STACK), C(MAP_HUGETLB),
	       C(MAP_FIXED_NOREPLACE), C(MAP_EXECUTABLE), C(MAP_NONBLOCK), C(MAP_SYNC)) },
	{ 'R', FLAGS, "access_mode",
	  LIST(C(F_OK), C(X_OK), C(W_OK), C(R_OK)) },
	{ 'B', FLAGS, "fallocate_mode",
	  LIST(C(FALLOC_FL_KEEP_SIZE), C(FALLOC_FL_PUNCH_HOLE), C(FALLOC_FL_COLLAPSE_RANGE),
	       C(FALLOC_FL_ZERO_RANGE), C(FALLOC_FL_INSERT_RANGE), C(FALLOC_FL_UNSHARE_RANGE)) },
	{ 'D', FLAGS, "dlopen_flags",
	  LIST(C(RTLD_LAZY), C(RTLD_NOW), C(RTLD_NOLOAD), C(RTLD_DEEPBIND), C(RTLD_GLOBAL),
	       C(RTLD_NODELETE)) },
	{ 'T', FLAGS, "socket_type",
	  LIST(C(SOCK_STREAM), C(SOCK_DGRAM), C(SOCK_RAW), C(SOCK_RDM), C(SOCK_SEQPACKET),
	       C(SOCK_PACKET), C(SOCK_NONBLOCK), C(SOCK_CLOEXEC), C(SOCK_DCCP)) },
	{ 'K', FLAGS, "socket_flags",
	  LIST(C(SOCK_NONBLOCK), C(SOCK_CLOEXEC)) },
	{ 'U', FLAGS, "futex_operation",
	  LIST(C(FUTEX_WAIT), C(FUTEX_WAKE), C(FUTEX_REQUEUE), C(FUTEX_CMP_REQUEUE),
	       C(FUTEX_WAKE_OP), C(FUTEX_LOCK_PI), C(FUTEX_UNLOCK_PI), C(FUTEX_TRYLOCK_PI),
	       C(FUTEX_WAIT_BITSET), C(FUTEX_WAKE_BITSET), C(FUTEX_WAIT_REQUEUE_PI),
	       C(FUTEX_CMP_REQUEUE_PI), C(FUTEX_LOCK_PI2), C(FUTEX_WAIT_PRIVATE),
	       C(FUTEX_WAKE_PRIVATE), C(FUTEX_REQUEUE_PRIVATE), C(FUTEX_CMP_REQUEUE_PRIVATE),
	       C(FUTEX_WAKE_OP_PRIVATE), C(FUTEX_LOCK_PI_PRIVATE), C(FUTEX_UNLOCK_PI_PRIVATE),
	       C(FUTEX_TRYLOCK_PI_PRIVATE), C(FUTEX_WAIT_BITSET_PRIVATE),
	       C(FUTEX_WAKE_BITSET_PRIVATE), C(FUTEX_WAIT_REQUEUE_PI_PRIVATE),
	       C(FUTEX_CMP_REQUEUE_PI_PRIVATE), C(FUTEX_LOCK_PI2_PRIVATE),
	       C(FUTEX_CLOCK_REALTIME)) },
	{ 'A', CHOICE, "advice",
	  LIST(C(MADV_NORMAL), C(MADV_RANDOM), C(MADV_SEQUENTIAL), C(MADV_WILLNEED),
	       C(MADV_DONTNEED), C(MADV_FREE), C(MADV_REMOVE), C(MADV_DONTFORK), C(MADV_DOFORK),
	       C(MADV_MERGEABLE), C(MADV_UNMERGEABLE), C(MADV_HUGEPAGE), C(MADV_NOHUGEPAGE),
	       C(MADV_DONTDUMP), C(MADV_DODUMP), C(MADV_WIPEONFORK), C(MADV_KEEPONFORK),
	       C(MADV_COLD), C(MADV_PAGEOUT), C(MADV_POPULATE_READ), C(MADV_POPULATE_WRITE),
	       { "MADV_DONTNEED_LOCKED", 24 }, { "MADV_COLLAPSE", 25 },
	       { "MADV_GUARD_INSTALL", 102 }, { "MADV_GUARD_REMOVE", 103 }, C(MADV_HWPOISON)) },
	{ 'V', CHOICE, "memory_advice",
	  LIST(C(POSIX_MADV_NORMAL), C(POSIX_MADV_RANDOM), C(POSIX_MADV_SEQUENTIAL),
	       C(POSIX_MADV_WILLNEED), C(POSIX_MADV_DONTNEED)) },
	{ 'I', CHOICE, "file_advice",
	  LIST(C(POSIX_FADV_NORMAL), C(POSIX_FADV_RANDOM), C(POSIX_FADV_SEQUENTIAL),
	       C(POSIX_FADV_WILLNEED), C(POSIX_FADV_DONTNEED), C(POSIX_FADV_NOREUSE)) },
	{ 'W', CHOICE, "whence",
	  LIST(C(SEEK_SET), C(SEEK_CUR), C(SEEK_END), C(SEEK_DATA), C(SEEK_HOLE)) },
	{ 'N', CHOICE, "fcntl_command",
	  LIST(C(F_DUPFD), C(F_GETFD), C(F_SETFD), C(F_GETFL), C(F_SETFL), { "F_GETLK", 5 },
	       { "F_SETLK", 6 }, { "F_SETLKW", 7 }, C(F_SETOWN), C(F_GETOWN), C(F_SETSIG),
	       C(F_GETSIG), { "F_GETLK64", 12 }, { "F_SETLK64", 13 }, { "F_SETLKW64", 14 },
	       C(F_SETOWN_EX), C(F_GETOWN_EX), C(F_OFD_GETLK), C(F_OFD_SETLK), C(F_OFD_SETLKW),
	       C(F_SETLEASE), C(F_GETLEASE), C(F_NOTIFY), C(F_DUPFD_CLOEXEC), C(F_SETPIPE_SZ),
	       C(F_GETPIPE_SZ), C(F_ADD_SEALS), C(F_GET_SEALS), C(F_GET_RW_HINT),
	       C(F_SET_RW_HINT), C(F_GET_FILE_RW_HINT), C(F_SET_FILE_RW_HINT)) },
	{ 'F', CHOICE, "address_family",
	  LIST(C(AF_UNSPEC), C(AF_UNIX), C(AF_INET), C(AF_INET6), C(AF_NETLINK), C(AF_PACKET),
	       C(AF_AX25), C(AF_IPX), C(AF_APPLETALK), C(AF_NETROM), C(AF_BRIDGE), C(AF_ATMPVC),
	       C(AF_X25), C(AF_ROSE), C(AF_DECnet), C(AF_NETBEUI), C(AF_SECURITY), C(AF_KEY),
	       C(AF_ASH), C(AF_ECONET), C(AF_ATMSVC), C(AF_RDS), C(AF_SNA), C(AF_IRDA),
	       C(AF_PPPOX), C(AF_WANPIPE), C(AF_LLC), C(AF_IB), C(AF_MPLS), C(AF_CAN),
	       C(AF_TIPC), C(AF_BLUETOOTH), C(AF_IUCV), C(AF_RXRPC), C(AF_ISDN), C(AF_PHONET),
	       C(AF_IEEE802154), C(AF_CAIF), C(AF_ALG), C(AF_NFC), C(AF_VSOCK), C(AF_KCM),
	       C(AF_QIPCRTR), C(AF_SMC), C(AF_XDP), C(AF_MCTP)) },
	{ 'E', CHOICE, "epoll_operation",
	  LIST(C(EPOLL_CTL_ADD), C(EPOLL_CTL_DEL), C(EPOLL_CTL_MOD)) },
	{ 'S', CHOICE, "signal",
	  LIST(C(SIGHUP), C(SIGINT), C(SIGQUIT), C(SIGILL), C(SIGTRAP), C(SIGABRT), C(SIGBUS),
	       C(SIGFPE), C(SIGKILL), C(SIGUSR1), C(SIGSEGV), C(SIGUSR2), C(SIGPIPE), C(SIGALRM),
	       C(SIGTERM), C(SIGSTKFLT), C(SIGCHLD), C(SIGCONT), C(SIGSTOP), C(SIGTSTP),
	       C(SIGTTIN), C(SIGTTOU), C(SIGURG), C(SIGXCPU), C(SIGXFSZ), C(SIGVTALRM),
	       C(SIGPROF), C(SIGWINCH), C(SIGIO), C(SIGPWR), C(SIGSYS)) },
	{ 'H', CHOICE, "mask_operation",
	  LIST(C(SIG_BLOCK), C(SIG_UNBLOCK), C(SIG_SETMASK)) },
	{ 'C', CHOICE, "clock",
	  LIST(C(CLOCK_REALTIME), C(CLOCK_MONOTONIC), C(CLOCK_PROCESS_CPUTIME_ID),
	       C(CLOCK_THREAD_CPUTIME_ID), C(CLOCK_MONOTONIC_RAW), C(CLOCK_REALTIME_COARSE),
	       C(CLOCK_MONOTONIC_COARSE), C(CLOCK_BOOTTIME), C(CLOCK_REALTIME_ALARM),
	       C(CLOCK_BOOTTIME_ALARM), C(CLOCK_TAI)) },
	{ 'G', CHOICE, "locale_category",
	  LIST(C(LC_CTYPE), C(LC_NUMERIC), C(LC_TIME), C(LC_COLLATE), C(LC_MONETARY),
	       C(LC_MESSAGES), C(LC_ALL), C(LC_PAPER), C(LC_NAME), C(LC_ADDRESS),
	       C(LC_TELEPHONE), C(LC_MEASUREMENT), C(LC_IDENTIFICATION)) },
	{ 'Q', CHOICE, "prctl_operation",
	  LIST(C(PR_SET_PDEATHSIG), C(PR_GET_PDEATHSIG), C(PR_SET_DUMPABLE), C(PR_GET_DUMPABLE),
	       C(PR_SET_UNALIGN), C(PR_GET_UNALIGN), C(PR_SET_KEEPCAPS), C(PR_GET_KEEPCAPS),
	       C(PR_SET_FPEMU), C(PR_GET_FPEMU), C(PR_SET_FPEXC), C(PR_GET_FPEXC),
	       C(PR_SET_TIMING), C(PR_GET_TIMING), C(PR_SET_NAME), C(PR_GET_NAME),
	       C(PR_SET_ENDIAN), C(PR_GET_ENDIAN), C(PR_SET_SECCOMP), C(PR_GET_SECCOMP),
	       C(PR_SET_TSC), C(PR_GET_TSC), C(PR_SET_SECUREBITS), C(PR_GET_SECUREBITS),
	       C(PR_SET_TIMERSLACK), C(PR_GET_TIMERSLACK), C(PR_SET_CHILD_SUBREAPER),
	       C(PR_GET_CHILD_SUBREAPER), C(PR_SET_NO_NEW_PRIVS), C(PR_GET_NO_NEW_PRIVS),
	       C(PR_SET_THP_DISABLE), C(PR_GET_THP_DISABLE), C(PR_SET_FP_MODE),
	       C(PR_GET_FP_MODE), C(PR_SET_SPECULATION_CTRL), C(PR_GET_SPECULATION_CTRL),
	       C(PR_SET_TAGGED_ADDR_CTRL), C(PR_GET_TAGGED_ADDR_CTRL), C(PR_SET_IO_FLUSHER),
	       C(PR_GET_IO_FLUSHER), C(PR_CAPBSET_READ), C(PR_CAPBSET_DROP),
	       C(PR_TASK_PERF_EVENTS_DISABLE), C(PR_TASK_PERF_EVENTS_ENABLE), C(PR_MCE_KILL),
	       C(PR_MCE_KILL_GET), C(PR_SET_MM), C(PR_GET_TID_ADDRESS), C(PR_CAP_AMBIENT),
	       C(PR_SVE_SET_VL), C(PR_SVE_GET_VL), C(PR_PAC_RESET_KEYS),
	       C(PR_SET_SYSCALL_USER_DISPATCH), C(PR_PAC_SET_ENABLED_KEYS),
	       C(PR_PAC_GET_ENABLED_KEYS), C(PR_SCHED_CORE), C(PR_SME_SET_VL), C(PR_SME_GET_VL),
	       C(PR_SET_PTRACER), C(PR_SET_VMA), { "PR_SET_MDWE", 65 }, { "PR_GET_MDWE", 66 },
	       { "PR_SET_MEMORY_MERGE", 67 }, { "PR_GET_MEMORY_MERGE", 68 },
	       { "PR_GET_SHADOW_STACK_STATUS", 74 }, { "PR_SET_SHADOW_STACK_STATUS", 75 },
	       { "PR_LOCK_SHADOW_STACK_STATUS", 76 }, { "PR_GET_AUXV", 0x41555856 }) },
};
/* clang-format on */

/* Real-time signals have no names of their own, and uftrace would take them for sums of others. */
static void add_numbered_signals(GString *text)
{
	for (int value = SIGSYS + 1; value < NSIG; value++)
		g_string_append_printf(text, ",SIG%d=%d", value, value);
}

static struct named_constants *describe(const struct constant_set *set)
{
	struct named_constants *described = g_new(struct named_constants, 1);
	GString *text = g_string_new(NULL);

	described->name =
		g_strconcat(set->kind == CHOICE ? CHOICE_ENUM_PREFIX : "", set->name, NULL);
	g_string_printf(text, "enum %s {", described->name);
	for (const struct constant *constant = set->constants; constant->name; constant++)
		g_string_append_printf(text, "%s%s=%d", constant == set->constants ? "" : ",",
				       constant->name, constant->value);
	if (set->letter == 'S')
		add_numbered_signals(text);
	described->definition = g_string_free(g_string_append_c(text, '}'), FALSE);
	return described;
}

const struct named_constants *constants_by_letter(char letter)
{
	static struct named_constants *described[G_N_ELEMENTS(sets)];

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
		if (sets[i].letter != letter)
			continue;
		if (!described[i])
			described[i] = describe(&sets[i]);
		return described[i];
	}
	return NULL;
}

const struct named_constants *constants_by_name(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
		if (g_str_equal(sets[i].name, name))
			return constants_by_letter(sets[i].letter);
	}
	return NULL;
}
