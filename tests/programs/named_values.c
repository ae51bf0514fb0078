/* Passes flags, modes and pointers to globals. "plugins" loads two libraries in turn. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noipa))
#define NO_SUCH_COMMAND 1027

#ifdef PLUGIN
int PLUGIN;

void *plugin_variable(void)
{
	return &PLUGIN;
}
#else
int counter;
static const int limits[] = { 1, 2, 3 };
static struct {
	int width;
	int height;
} window = { 80, 24 };

TRACED const void *point(const void *pointer)
{
	return pointer;
}

TRACED int called_later(int number)
{
	return number + 1;
}

TRACED int never_called(void)
{
	return 0;
}

TRACED void pointers(void)
{
	int local = 0;

	point(&counter);
	point(limits);
	point(&window.height);
	point(stdout);
	point(never_called);
	point(called_later);
	point(&local);
}

TRACED void flags(void)
{
	struct timespec now;

	umask(022);
	mkdir("made", 0755);
	open("made", O_RDONLY);
	open("made", O_DIRECTORY | O_NOFOLLOW);
	open("made/file", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	chmod("made/file", 0640);
	(void)access("made/file", R_OK | W_OK);
	madvise(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096,
		MADV_DONTNEED);
	socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	fcntl(-1, F_GETFL);
	fcntl(-1, NO_SUCH_COMMAND);
	sigprocmask(SIG_UNBLOCK, NULL, NULL);
	signal(SIGUSR1, SIG_DFL);
	clock_gettime(-2, &now);
	prctl(PR_GET_DUMPABLE);
}

static void use_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void *(*variable)(void) = dlsym(plugin, "plugin_variable");

	point(variable());
	dlclose(plugin);
}

/* With "steps", each line of input lets it take one step. */
int main(int argc, char **argv)
{
	char line[8];

	if (argc == 1) {
		flags();
		pointers();
		called_later(1);
	} else if (strcmp(argv[1], "plugins") == 0) {
		use_plugin("./first.so");
		use_plugin("./second.so");
	} else if (fgets(line, sizeof(line), stdin)) {
		point(called_later);
		point(&counter);
		called_later(fgets(line, sizeof(line), stdin) != NULL);
	}
	return 0;
}
#endif
