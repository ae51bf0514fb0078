/* Functions that take the addresses of their own labels. */
#include <stdio.h>

#include "effects.h"

#define HERE                    \
	({                      \
		__label__ here; \
	here:                   \
		(void *)&&here; \
	})

LEAF(work)
LEAF(add)
LEAF(drop)

static void *volatile noted;

static KEEP void note(void *place)
{
	noted = place;
}

static KEEP void logs_its_place(void)
{
	work();
	note(HERE);
	work();
	note(HERE);
	EFFECT();
}

#define INTERPRET(next) \
	goto *(next);   \
	adding:         \
	add();          \
	goto *(next);   \
	dropping:       \
	drop();         \
	goto *(next);   \
	skipping:       \
	goto *(next);   \
	ending:         \
	return 1

static KEEP int by_table(const volatile int *code)
{
	static void *const labels[] = { &&adding, &&dropping, &&skipping, &&ending };

	INTERPRET(labels[*code++]);
}

static KEEP int by_stack(const volatile int *code)
{
	void *volatile labels[4];

	labels[0] = &&adding;
	labels[1] = &&dropping;
	labels[2] = &&skipping;
	labels[3] = &&ending;
	INTERPRET(labels[*code++]);
}

static KEEP int by_offsets(const volatile int *code)
{
	static const int offsets[] = { 0, &&dropping - &&adding, &&skipping - &&adding,
				       &&ending - &&adding };

	/* NOLINTNEXTLINE(clang-analyzer-core.*): it follows every label from every jump. */
	INTERPRET(&&adding + offsets[*code++]);
}

static KEEP int without_calls(const volatile int *code)
{
	void *volatile labels[2];

	labels[0] = &&again;
	labels[1] = &&ending;
again:
	goto *labels[*code++ == 3];
ending:
	return 1;
}

static KEEP void in_a_switch(int kind)
{
	switch (kind) {
	case 0:
		add();
		break;
	case 1:
		drop();
		note(HERE);
		break;
	case 2:
		note(HERE);
		add();
		break;
	case 3:
		work();
		break;
	case 4:
		puts("four");
		break;
	default:
		break;
	}
	EFFECT();
}

static void *landing[5];

static KEEP void leap(void)
{
	__builtin_longjmp(landing, 1);
}

static KEEP void by_builtin_setjmp(void)
{
	if (__builtin_setjmp(landing))
		drop();
	else
		leap();
	EFFECT();
}

int main(void)
{
	static volatile int code[] = { 0, 2, 1, 0, 3 };

	logs_its_place();
	effects = by_table(code);
	effects = by_stack(code);
	effects = by_offsets(code);
	effects = without_calls(code);
	in_a_switch((int)effects);
	by_builtin_setjmp();
	return 0;
}
