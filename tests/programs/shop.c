/* Handles one request, or with an argument says that it is ready and handles them for ever. */
#include <stdio.h>
#include <unistd.h>

int store(int value);

static int scale_plain(int value)
{
	return 3 * value;
}

__attribute__((used)) static int (*pick_scale(void))(int)
{
	return scale_plain;
}

int scale(int value) __attribute__((ifunc("pick_scale")));

static int parse(int request)
{
	return store(request) + 1;
}

static int handle(int request)
{
	return scale(parse(request)) + 1;
}

int main(int argc, char **argv)
{
	(void)argv;
	printf("ready %d\n", handle(argc));
	fflush(stdout);
	while (argc > 1 && handle(argc))
		usleep(5000);
	return 0;
}
