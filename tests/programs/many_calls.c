/* Makes as many calls as its argument says, in an irregular tree, on two threads. */
#include <pthread.h>
#include <stdlib.h>

struct walk {
	long calls_left;
	unsigned random;
};

static void read_token(struct walk *walk)
{
	walk->calls_left--;
}

static void look_up_identifier(struct walk *walk)
{
	walk->calls_left--;
}

static void parse_expression(struct walk *walk, int depth)
{
	walk->calls_left--;
	for (int i = 0; i < 3 && walk->calls_left > 0; i++) {
		walk->random = walk->random * 1103515245 + 12345;
		unsigned choice = walk->random >> 16 & 7;

		if (choice < 3 && depth < 10)
			parse_expression(walk, depth + 1);
		else if (choice < 6)
			read_token(walk);
		else
			look_up_identifier(walk);
	}
}

static void *parse_file(void *pointer)
{
	struct walk *walk = pointer;

	while (walk->calls_left > 0)
		parse_expression(walk, 0);
	return NULL;
}

int main(int argc, char **argv)
{
	long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	struct walk first = { calls / 2, 1 }, second = { calls / 2, 2 };
	pthread_t thread;

	if (pthread_create(&thread, NULL, parse_file, &second))
		return 1;
	parse_file(&first);
	return pthread_join(thread, NULL);
}
