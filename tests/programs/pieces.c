/* Functions that gcc splits, copies or names twice. Built twice, the second time with -DOTHER. */
#include "effects.h"

void other_file(int trouble);

static KEEP __attribute__((cold)) void complain(void)
{
	EFFECT();
}

#ifdef OTHER
LEAF(theirs)
#define OWN theirs
#else
LEAF(ours)
#define OWN ours
#endif

static KEEP void same_name(int trouble)
{
	if (trouble) {
		complain();
		OWN();
	}
	EFFECT();
}

#ifdef OTHER
void other_file(int trouble)
{
	same_name(trouble);
	EFFECT();
}
#else
struct pair {
	long used, unused;
};

static __attribute__((noinline)) void copied(const struct pair *pair)
{
	effects = pair->used;
	ours();
	EFFECT();
}

#define FOUR_TIMES(statement) statement, statement, statement, statement

static void split(int wanted)
{
	if (__builtin_expect(!wanted, 1))
		return;
	ours();
	FOUR_TIMES(FOUR_TIMES(EFFECT()));
}

static void (*volatile whole)(int) = split;

KEEP void original(void)
{
	ours();
	EFFECT();
}

void nickname(void) __attribute__((weak, alias("original")));

int main(int argc, __attribute__((unused)) char **argv)
{
	struct pair pair = { argc, argc };

	same_name(argc);
	other_file(argc);
	copied(&pair);
	split(argc);
	split(argc - 1);
	whole(argc);
	original();
	nickname();
	return 0;
}
#endif
