/* Passes a value of each kind, in two threads, and exits from within a call. Build it with -O0. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum colour {
	RED,
	GREEN = -2
};

struct point {
	int x, y;
};

static int integers(int8_t tiny, short small, unsigned large, int64_t lowest, uint64_t highest)
{
	return tiny + small + (large && lowest && highest);
}

static uint64_t edges(int64_t safe, int64_t unsafe)
{
	return safe + unsafe;
}

static void reals(float single, double whole, double endless)
{
	(void)single, (void)whole, (void)endless;
}

static const char *texts(const char *awkward, const char *none, const char *binary, char letter)
{
	return none || !binary || !letter ? NULL : awkward;
}

static void others(enum colour colour, struct point point, void *pointer)
{
	(void)colour, (void)point, (void)pointer;
}

static void *work(void *unused)
{
	others(GREEN, (struct point){ 1, 2 }, unused);
	return NULL;
}

static void finish(void)
{
	exit(0);
}

int main(void)
{
	pthread_t thread;

	integers(-1, -2, 4000000000U, INT64_MIN, UINT64_MAX);
	edges((INT64_C(1) << 53) - 1, (INT64_C(1) << 53) + 2);
	reals(1.5F, 2, -__builtin_inf());
	texts("a\"b\\\n\xc3\xa9", NULL, "\xff\xfe", 'x');
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	finish();
}
