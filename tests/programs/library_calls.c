/* Reaches libraries in every way. With -DLIBRARY it is the library, which calls libc in turn. */
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

int helper(void);

#ifdef LIBRARY
int helper(void)
{
	return getppid() > 0;
}

#ifdef INTERPOSE
pid_t getpid(void)
{
	return 1;
}
#endif
#else
int main(int argc, char **argv)
{
	uid_t (*pointer)(void) = (uid_t(*)(void))dlsym(RTLD_DEFAULT, "getuid");
	size_t (*version)(const char *) = (size_t(*)(const char *))dlsym(RTLD_DEFAULT, "strlen");
	int (*other)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "helper");
	struct timeval now;
	double sum = 0;

	for (int i = 0; i < 2; i++) {
		sum += getpid() + pointer() + helper() + other() + cos(argc);
		sum += (double)(strlen(argv[0]) + version(argv[0]));
		gettimeofday(&now, NULL);
	}
	return sum < 0;
}
#endif
