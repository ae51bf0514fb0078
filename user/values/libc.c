#include "user/values/libc.h"

#include <glib.h>

#include "user/values/constants.h"

/*
 * A signature is a letter for the result and one for each fixed parameter:
 *   v void      i int       u unsigned    x flags     l long      z size_t    L long long
 *   Z its unsigned kin      p pointer     s string    c character f float     d double
 *   o a file's mode
 * and the letters of constants.c. A buffer that the call fills is a pointer, not a string.
 */
static const struct {
	const char *signature;
	const char *names;
} functions[] = {
	/* Memory */
	{ "pz", "malloc valloc pvalloc" },
	{ "pzz", "calloc aligned_alloc memalign" },
	{ "ppz", "realloc" },
	{ "ppzz", "reallocarray" },
	{ "ipzz", "posix_memalign" },
	{ "vp", "free freeaddrinfo rewind clearerr pthread_exit __cxa_guard_release" },
	{ "zp", "malloc_usable_size" },
	{ "pppz", "memcpy memmove mempcpy" },
	{ "ppiz", "memset memchr memrchr" },
	{ "ppi", "rawmemchr" },
	{ "ippz", "memcmp bcmp" },
	{ "ppzPMil", "mmap" },
	{ "ppzPMiL", "mmap64" },
	{ "ppzzx", "mremap" },
	{ "ipz", "munmap mlock munlock gethostname" },
	{ "ipzp", "mincore" },
	{ "ipzP", "mprotect" },
	{ "ipzA", "madvise" },
	{ "ipzV", "posix_madvise" },
	{ "ipzi", "msync" },
	{ "pl", "sbrk" },
	/* Strings */
	{ "zs", "strlen" },
	{ "zsz", "strnlen" },
	{ "zss", "strspn strcspn" },
	{ "iss",
	  "strcmp strcasecmp strcoll rename link symlink sscanf __isoc99_sscanf execl execlp execle" },
	{ "issz", "strncmp strncasecmp" },
	{ "sps", "strcpy strsep" },
	{ "sss", "strcat strstr strcasestr strpbrk strtok dgettext bindtextdomain" },
	{ "ppsz", "strncpy" },
	{ "sssz", "strncat" },
	{ "sssp", "strtok_r" },
	{ "ssc", "strchr strrchr strchrnul" },
	{ "ss", "strdup getenv secure_getenv basename dirname gettext textdomain" },
	{ "sssG", "dcgettext" },
	{ "ssz", "strndup" },
	{ "si", "strerror strsignal gai_strerror" },
	{ "ls", "atol" },
	{ "Ls", "atoll" },
	{ "ds", "atof" },
	{ "lspi", "strtol __isoc23_strtol" },
	{ "zspi", "strtoul __isoc23_strtoul" },
	{ "Lspi", "strtoll __isoc23_strtoll" },
	{ "Zspi", "strtoull __isoc23_strtoull" },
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
	{ "pssp", "freopen freopen64" },
	{ "zpzzp", "fread fwrite" },
	{ "spip", "fgets" },
	{ "isp", "fputs stat stat64 lstat lstat64 statfs statfs64 execv execvp inet_aton" },
	{ "icp", "fputc putc ungetc" },
	{ "ic", "putchar" },
	{ "lppp", "getline" },
	{ "iplW", "fseek" },
	{ "lp", "ftell time" },
	{ "ip",
	  "fclose pclose fflush fileno feof ferror fgetc getc closedir dlclose pipe uname wait brk "
	  "sigemptyset sigfillset atexit sem_wait sem_trywait sem_post sem_destroy "
	  "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock "
	  "pthread_mutex_destroy pthread_cond_signal pthread_cond_broadcast "
	  "pthread_cond_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock "
	  "pthread_rwlock_unlock pthread_rwlock_destroy pthread_attr_init "
	  "pthread_attr_destroy pthread_detach pthread_cancel __cxa_guard_acquire" },
	/* Files */
	{ "isO", "open open64 __open_2 __open64_2" },
	{ "iso", "creat creat64 mkdir chmod mkfifo" },
	{ "isR", "access" },
	{ "iisRx", "faccessat" },
	{ "oo", "umask" },
	{ "iisO", "openat openat64 __openat_2 __openat64_2" },
	{ "iisx", "unlinkat" },
	{ "iiso", "mkdirat" },
	{ "iisox", "fchmodat" },
	{ "iio", "fchmod" },
	{ "isii", "chown lchown" },
	{ "iiii", "fchown setresuid setresgid" },
	{ "ii", "close dup fsync fdatasync isatty abs toupper tolower epoll_create epoll_create1" },
	{ "iii", "dup2 listen shutdown flock setreuid setregid" },
	{ "iiN", "fcntl fcntl64" },
	{ "iix", "ioctl" },
	{ "lipz", "read write" },
	{ "lipzl", "pread pwrite" },
	{ "lipzL", "pread64 pwrite64" },
	{ "lipi", "readv writev" },
	{ "lilW", "lseek" },
	{ "LiLW", "lseek64" },
	{ "iiBll", "fallocate" },
	{ "iiBLL", "fallocate64" },
	{ "iillI", "posix_fadvise" },
	{ "iiLLI", "posix_fadvise64" },
	{ "iil", "ftruncate" },
	{ "iiL", "ftruncate64" },
	{ "iip", "fstat fstat64 getrlimit getrlimit64 setrlimit setrlimit64 getrusage tcgetattr" },
	{ "iisp", "__xstat __xstat64 __lxstat __lxstat64" },
	{ "iiip", "__fxstat __fxstat64" },
	{ "lspz", "readlink" },
	{ "ssp", "realpath" },
	{ "spz", "getcwd" },
	{ "ps", "opendir gethostbyname" },
	{ "pp", "readdir readdir64 localtime gmtime __cxa_begin_catch" },
	{ "ipx", "pipe2" },
	{ "iux", "eventfd" },
	/* Sockets and waiting */
	{ "iFTi", "socket" },
	{ "iFTip", "socketpair" },
	{ "iipu", "bind connect" },
	{ "iipp", "accept getsockname getpeername" },
	{ "iippK", "accept4" },
	{ "lipzx", "send recv" },
	{ "lipzxpu", "sendto" },
	{ "lipzxpp", "recvfrom" },
	{ "lipx", "sendmsg recvmsg" },
	{ "iiiipu", "setsockopt" },
	{ "iiiipp", "getsockopt" },
	{ "isspp", "getaddrinfo" },
	{ "ppuF", "gethostbyaddr" },
	{ "iFsp", "inet_pton" },
	{ "sFppu", "inet_ntop" },
	{ "sx", "inet_ntoa" },
	{ "xs", "inet_addr inet_network" },
	{ "ipzpp", "ppoll" },
	{ "iippppp", "pselect" },
	{ "ipzi", "poll" },
	{ "iipppp", "select" },
	{ "iiEip", "epoll_ctl" },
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
	{ "iu", "usleep setuid setgid seteuid setegid" },
	{ "iQ", "prctl" },
	{ "li", "sysconf" },
	{ "ll", "labs syscall" },
	{ "zz", "getauxval" },
	{ "iiS", "kill" },
	{ "iS", "raise" },
	{ "ipS", "pthread_kill sigaddset sigdelset sigismember" },
	{ "iHpp", "sigprocmask pthread_sigmask" },
	{ "pSp", "signal" },
	{ "iSpp", "sigaction" },
	{ "iipx", "waitpid" },
	{ "ispp", "execve execvpe" },
	{ "issi", "setenv" },
	{ "sGs", "setlocale" },
	{ "iips", "getopt" },
	{ "iipspp", "getopt_long getopt_long_only" },
	{ "psD", "dlopen" },
	{ "plsD", "dlmopen" },
	{ "ppss", "dlvsym" },
	{ "pps", "dlsym" },
	{ "iCp", "clock_gettime clock_getres clock_settime" },
	{ "iCxpp", "clock_nanosleep" },
	{ "ipp", "nanosleep gettimeofday pthread_join pthread_once pthread_mutex_init "
		 "pthread_cond_init pthread_cond_wait pthread_rwlock_init pthread_key_create" },
	{ "ippp", "pthread_cond_timedwait __cxa_atexit" },
	{ "ipppp", "pthread_create" },
	{ "pu", "pthread_getspecific" },
	{ "iup", "pthread_setspecific" },
	{ "ipiu", "sem_init" },
	{ "vpzzp", "qsort" },
	{ "vpzzpp", "qsort_r" },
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

static struct value_type type_of(char letter, const struct abi *abi)
{
	const struct named_constants *constants = constants_by_letter(letter);

	if (constants)
		return (struct value_type){ abi_scalar(ABI_INTEGER, 4), 'e', true, constants->name,
					    constants->definition };
	switch (letter) {
	case 'v':
		return (struct value_type){ .format = FORMAT_VOID };
	case 'l':
	case 'L':
		return scalar_type('i', letter == 'l' ? abi->word_size : 8);
	case 'z':
	case 'Z':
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
