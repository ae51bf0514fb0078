/* Passes and returns values of every kind, for -A, -R and -a. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

enum color {
	RED = 1,
	GREEN = 2,
	BLUE = 4,
	UNSET = -1
};

struct point {
	int x, y;
};

struct box {
	long sides[6];
};

/* What the compiler cannot see through */
volatile long sink;
volatile double real_sink;
volatile int one = 1;
const char *volatile text_sink;

TRACED int narrow(char letter, signed char tiny, short small, unsigned short port, bool flag)
{
	sink = letter + tiny + small + port + flag;
	return small * one;
}

TRACED int64_t wide(int first, int64_t second, int third, int64_t fourth)
{
	sink = first + third + fourth;
	return second * one;
}

TRACED long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, int j)
{
	return (a + b + c + d + e + f + g + h + i + j) * one;
}

TRACED enum color paint(enum color color, enum color mix)
{
	sink = color + mix;
	return one ? UNSET : RED;
}

TRACED int after_structs(struct point point, int between, struct box box, int last)
{
	return (point.x + point.y + between + (int)box.sides[5] + last) * one;
}

TRACED struct box make_box(int side, int count)
{
	return (struct box){ { side, count, sink } };
}

TRACED const char *echo(const char *text)
{
	text_sink = text;
	return text_sink;
}

TRACED int jumps_on(int number)
{
	return narrow('j', 0, (short)(number + one), 0, false);
}

TRACED int target(int number)
{
	return number + one;
}

int (*volatile indirect)(int) = target;

TRACED double scale(int count, double factor, float offset)
{
	real_sink = offset;
	return count * factor;
}

TRACED void integers(void)
{
	sink = narrow('a', (signed char)-one, (short)(-300 * one), 65535, true);
	sink = (long)wide(one, -5000000000 * one, 3, 6000000000);
	sink = many(one, 2, 3, 4, 5, 6, 7, 8, 9, -10);
	sink = paint(GREEN * one, RED | BLUE);
	sink = after_structs((struct point){ one, 2 }, 30, (struct box){ { 0, 0, 0, 0, 0, 4 } },
			     50);
	sink = make_box(7 * one, 8).sides[1];
	sink = indirect(41);
}

TRACED void strings(void)
{
	size_t page = (size_t)getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *last = pages + page - sizeof("edge"), long_text[200] = "";
	unsigned char resident;

	memset(long_text, 'x', sizeof(long_text) - 1);
	memcpy(last, "edge", sizeof("edge"));
	echo("plain");
	echo("");
	echo(NULL);
	echo("two\nlines \033[31m \xff caf\xc3\xa9");
	echo(long_text);
	echo(last);
	echo((const char *)16);
	echo(pages + page);
	/* Reading it must not have brought the page in. */
	if (mincore(pages + page, page, &resident) || resident & 1)
		abort();
}

/* The letters of the first argument choose what runs. */
int main(int argc, char **argv)
{
	for (const char *part = argc > 1 ? argv[1] : "i"; *part; part++) {
		if (*part == 'i')
			integers();
		else if (*part == 's')
			strings();
		else if (*part == 't')
			sink = jumps_on(4);
		else if (*part == 'f')
			real_sink = scale(3, 1.5 * one, 0.25F);
		else
			sink = strtol(part, NULL, 16 * one) + lseek(-1, 0, SEEK_END);
	}
	return 0;
}
