#include "user/values/libc.h"

#include <glib.h>

/*
 * A signature is a letter for the result and one for each fixed parameter:
 *   v void      i int       u unsigned    x flags     l long      z size_t    L long long
 *   U its unsigned kin      p pointer     s string    c character f float     d double
 * and the letters of `enums`. A buffer that the call fills is a pointer, not a string.
 */
static const struct {
	const char *signature;
	const char *names;
} functions[] = {
	/* Memory */
	{ "pz", "malloc valloc" },
	{ "pzz", "calloc aligned_alloc memalign" },
	{ "ppz", "realloc" },
	{ "ppzz", "reallocarray" },
	{ "ipzz", "posix_memalign" },
	{ "vp", "free freeaddrinfo rewind clearerr pthread_exit __cxa_guard_release" },
	{ "zp", "malloc_usable_size" },
	{ "pppz", "memcpy memmove mempcpy" },
	{ "ppiz", "memset memchr memrchr" },
	{ "ippz", "memcmp bcmp" },
	{ "ppzPxil", "mmap" },
	{ "ppzPxiL", "mmap64" },
	{ "ppzzx", "mremap" },
	{ "ipz", "munmap mlock munlock gethostname" },
	{ "ipzp", "mincore" },
	{ "ipzP", "mprotect" },
	{ "ipzi", "madvise msync" },
	/* Strings */
	{ "zs", "strlen" },
	{ "zsz", "strnlen" },
	{ "zss", "strspn strcspn" },
	{ "iss", "strcmp strcasecmp strcoll rename link symlink sscanf __isoc99_sscanf" },
	{ "issz", "strncmp strncasecmp" },
	{ "sps", "strcpy" },
	{ "sss", "strcat strstr strcasestr strpbrk strtok" },
	{ "ppsz", "strncpy" },
	{ "sssz", "strncat" },
	{ "sssp", "strtok_r" },
	{ "ssc", "strchr strrchr strchrnul" },
	{ "ss", "strdup getenv secure_getenv basename dirname" },
	{ "ssz", "strndup" },
	{ "si", "strerror strsignal gai_strerror" },
	{ "ls", "atol" },
	{ "Ls", "atoll" },
	{ "ds", "atof" },
	{ "lspi", "strtol __isoc23_strtol" },
	{ "zspi", "strtoul __isoc23_strtoul" },
	{ "Lspi", "strtoll __isoc23_strtoll" },
	{ "Uspi", "strtoull __isoc23_strtoull" },
	{ "dsp", "strtod" },
	{ "fsp", "strtof" },
	/* Streams */
	{ "is", "atoi puts printf scanf __isoc99_scanf unlink rmdir chdir remove system unsetenv "
		"putenv mkstemp" },
	{ "iis", "dprintf __printf_chk" },
	{ "ips", "fprintf sprintf asprintf fscanf __isoc99_fscanf" },
	{ "ipis", "__fprintf_chk" },
	{ "ipzs", "snprintf" },
	{ "ipzizs", "__snprintf_chk __vsnprintf_chk" },
	{ "ipsp", "vfprintf" },
	{ "ipzsp", "vsnprintf" },
	{ "ippiz", "setvbuf" },
	{ "vs", "perror" },
	{ "pss", "fopen fopen64 popen" },
	{ "pis", "fdopen" },
	{ "zpzzp", "fread fwrite" },
	{ "spip", "fgets" },
	{ "isp", "fputs stat stat64 lstat lstat64 statfs statfs64 execv execvp" },
	{ "icp", "fputc putc ungetc" },
	{ "ic", "putchar" },
	{ "lppp", "getline" },
	{ "iplW", "fseek" },
	{ "lp", "ftell time" },
	{ "ip",
	  "fclose pclose fflush fileno feof ferror fgetc getc closedir dlclose pipe uname wait "
	  "sigemptyset sigfillset atexit sem_wait sem_trywait sem_post sem_destroy "
	  "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock "
	  "pthread_mutex_destroy pthread_cond_signal pthread_cond_broadcast "
	  "pthread_cond_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock "
	  "pthread_rwlock_unlock pthread_rwlock_destroy pthread_attr_init "
	  "pthread_attr_destroy pthread_detach pthread_cancel __cxa_guard_acquire" },
	/* Files */
	{ "isx", "open open64 creat access mkdir chmod" },
	{ "iisx", "openat openat64 unlinkat mkdirat" },
	{ "ii", "close dup fsync fdatasync isatty abs toupper tolower epoll_create epoll_create1" },
	{ "iii", "dup2 listen shutdown fcntl fcntl64 flock" },
	{ "iix", "ioctl fchmod" },
	{ "lipz", "read write" },
	{ "lipzl", "pread pwrite" },
	{ "lipzL", "pread64 pwrite64" },
	{ "lipi", "readv writev" },
	{ "lilW", "lseek" },
	{ "LiLW", "lseek64" },
	{ "iil", "ftruncate" },
	{ "iiL", "ftruncate64" },
	{ "iip", "fstat fstat64 getrlimit getrlimit64 setrlimit setrlimit64 getrusage tcgetattr" },
	{ "iisp", "__xstat __xstat64 __lxstat __lxstat64" },
	{ "iiip", "__fxstat __fxstat64" },
	{ "lspz", "readlink" },
	{ "ssp", "realpath" },
	{ "spz", "getcwd" },
	{ "ps", "opendir" },
	{ "pp", "readdir readdir64 localtime gmtime __cxa_begin_catch" },
	{ "ipx", "pipe2" },
	{ "iux", "eventfd" },
	/* Sockets and waiting */
	{ "iFxi", "socket" },
	{ "iFxip", "socketpair" },
	{ "iipu", "bind connect" },
	{ "iipp", "accept getsockname getpeername sigprocmask pthread_sigmask" },
	{ "iippx", "accept4" },
	{ "lipzx", "send recv" },
	{ "lipzxpu", "sendto" },
	{ "lipzxpp", "recvfrom" },
	{ "lipx", "sendmsg recvmsg" },
	{ "iiiipu", "setsockopt" },
	{ "iiiipp", "getsockopt" },
	{ "isspp", "getaddrinfo" },
	{ "ipzi", "poll" },
	{ "iipppp", "select" },
	{ "iiiip", "epoll_ctl" },
	{ "iipii", "epoll_wait" },
	{ "iipiip", "epoll_pwait" },
	/* Processes, threads and time */
	{ "i", "getpid getppid gettid fork vfork rand getchar sched_yield getpagesize pause" },
	{ "u", "getuid geteuid getgid getegid" },
	{ "l", "random clock" },
	{ "p", "pthread_self __errno_location" },
	{ "s", "dlerror" },
	{ "iip", "main" },
	{ "vi", "exit _exit" },
	{ "vu", "srand srandom" },
	{ "uu", "sleep alarm" },
	{ "iu", "usleep" },
	{ "li", "sysconf" },
	{ "ll", "labs syscall" },
	{ "zz", "getauxval" },
	{ "iiS", "kill" },
	{ "iS", "raise" },
	{ "ipS", "pthread_kill sigaddset" },
	{ "pSp", "signal" },
	{ "iSpp", "sigaction" },
	{ "iipx", "waitpid" },
	{ "ispp", "execve" },
	{ "issi", "setenv" },
	{ "sis", "setlocale" },
	{ "iips", "getopt" },
	{ "psx", "dlopen" },
	{ "pps", "dlsym" },
	{ "iCp", "clock_gettime clock_getres" },
	{ "iCxpp", "clock_nanosleep" },
	{ "ipp", "nanosleep gettimeofday pthread_join pthread_once pthread_mutex_init "
		 "pthread_cond_init pthread_cond_wait pthread_rwlock_init pthread_key_create" },
	{ "ippp", "pthread_cond_timedwait __cxa_atexit" },
	{ "ipppp", "pthread_create" },
	{ "pu", "pthread_getspecific" },
	{ "iup", "pthread_setspecific" },
	{ "ipiu", "sem_init" },
	{ "vpzzp", "qsort" },
	{ "pppzzp", "bsearch" },
	{ "vpi", "longjmp siglongjmp" },
	{ "vssus", "__assert_fail" },
	/* Mathematics */
	{ "dd",
	  "sqrt cbrt exp exp2 log log2 log10 sin cos tan asin acos atan tanh floor ceil round "
	  "trunc fabs" },
	{ "ddd", "pow fmod atan2 hypot fmin fmax" },
	{ "ddi", "ldexp" },
	{ "ff", "sqrtf expf logf sinf cosf tanf floorf ceilf roundf fabsf" },
	{ "fff", "powf fmodf atan2f" },
};

/* These enums have the same values on every supported CPU. */
static const struct {
	char letter;
	const char *name;
	const char *definition;
} enums[] = {
	{ 'P', "protection", "enum protection {PROT_NONE=0,PROT_READ=1,PROT_WRITE=2,PROT_EXEC=4}" },
	{ 'W', "whence", "enum whence {SEEK_SET=0,SEEK_CUR=1,SEEK_END=2,SEEK_DATA=3,SEEK_HOLE=4}" },
	{ 'F', "address_family",
	  "enum address_family {AF_UNSPEC=0,AF_UNIX=1,AF_INET=2,AF_INET6=10,AF_NETLINK=16,"
	  "AF_PACKET=17}" },
	{ 'C', "clock",
	  "enum clock {CLOCK_REALTIME=0,CLOCK_MONOTONIC=1,CLOCK_PROCESS_CPUTIME_ID=2,"
	  "CLOCK_THREAD_CPUTIME_ID=3,CLOCK_MONOTONIC_RAW=4,CLOCK_REALTIME_COARSE=5,"
	  "CLOCK_MONOTONIC_COARSE=6,CLOCK_BOOTTIME=7}" },
	{ 'S', "signal",
	  "enum signal {SIGHUP=1,SIGINT=2,SIGQUIT=3,SIGILL=4,SIGTRAP=5,SIGABRT=6,SIGBUS=7,SIGFPE=8,"
	  "SIGKILL=9,SIGUSR1=10,SIGSEGV=11,SIGUSR2=12,SIGPIPE=13,SIGALRM=14,SIGTERM=15,"
	  "SIGSTKFLT=16,SIGCHLD=17,SIGCONT=18,SIGSTOP=19,SIGTSTP=20,SIGTTIN=21,SIGTTOU=22,"
	  "SIGURG=23,SIGXCPU=24,SIGXFSZ=25,SIGVTALRM=26,SIGPROF=27,SIGWINCH=28,SIGIO=29,SIGPWR=30,"
	  "SIGSYS=31}" },
};

static struct value_type type_of(char letter, const struct abi *abi)
{
	for (size_t i = 0; i < G_N_ELEMENTS(enums); i++) {
		if (enums[i].letter == letter)
			return (struct value_type){ abi_scalar(ABI_INTEGER, 4), 'e', true,
						    enums[i].name, enums[i].definition };
	}
	switch (letter) {
	case 'v':
		return (struct value_type){ .format = FORMAT_VOID };
	case 'l':
	case 'L':
		return scalar_type('i', letter == 'l' ? abi->word_size : 8);
	case 'z':
	case 'U':
		return scalar_type('u', letter == 'z' ? abi->word_size : 8);
	case 'p':
	case 's':
		return scalar_type(letter, abi->word_size);
	case 'c':
		return scalar_type(letter, 1);
	case 'd':
		return scalar_type('f', 8);
	default:
		return scalar_type(letter, 4);
	}
}

static bool has_word(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = words; length && (at = strstr(at, word)); at++) {
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	}
	return false;
}

bool libc_signature(const char *name, const struct abi *abi, struct signature *signature)
{
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		const char *letters = functions[i].signature;

		if (!has_word(functions[i].names, name))
			continue;
		signature_clear(signature);
		signature->result = type_of(*letters, abi);
		while (*++letters) {
			struct value_type type = type_of(*letters, abi);

			signature_add(signature, &type);
		}
		return true;
	}
	return false;
}

const char *libc_enum(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(enums); i++) {
		if (g_str_equal(enums[i].name, name))
			return enums[i].definition;
	}
	return NULL;
}
