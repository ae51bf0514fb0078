/* Each way in which C code reaches a function. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "effects.h"

LEAF(leaf)
LEAF(first)
LEAF(second)
LEAF(third)

static void (*volatile pointer)(void) = first;
static void (*volatile table[])(void) = { second, third };
static size_t (*volatile measure)(const char *) = strlen;
static const char *volatile text = "text";
static const char *volatile program = "\2\1\1";
static volatile int zero;

static KEEP void direct(void)
{
	leaf();
	leaf();
	EFFECT();
}

static KEEP void indirect(void)
{
	pointer();
	table[zero]();
	table[zero + 1]();
	EFFECT();
}

static KEEP void library(void)
{
	effects = getppid();
	effects = getppid();
	effects = strlen(text);
	effects = measure(text);
}

static KEEP void tail_direct(void)
{
	leaf();
}

static KEEP void tail_conditional(int taken)
{
	if (taken)
		tail_direct();
}

static KEEP void tail_indirect(void)
{
	pointer();
}

static KEEP int tail_library(void)
{
	return getppid();
}

static KEEP size_t tail_indirect_library(void)
{
	return measure(text);
}

static void pong(int left);

static KEEP void ping(int left)
{
	EFFECT();
	if (left)
		pong(left - 1);
}

static KEEP void pong(int left)
{
	if (left)
		ping(left - 1);
}

static void again(int left);
static void once_more(int left);
static void (*volatile next_step[])(int) = { once_more, again };

static KEEP void again(int left)
{
	if (left)
		next_step[0](left - 1);
}

static KEEP void once_more(int left)
{
	next_step[1](left - 1);
}

static KEEP void tails(void)
{
	tail_conditional(zero);
	tail_conditional(zero + 1);
	tail_indirect();
	effects = tail_library();
	effects = tail_indirect_library();
	ping(zero + 3);
	again(zero + 2);
	EFFECT();
}

static KEEP void choose(int choice)
{
	switch (choice) {
	case 0:
		first();
		/* fall through */
	case 1:
		EFFECT();
		second();
		break;
	case 2:
		third();
		effects = 2;
		break;
	case 3:
		effects = 3;
		break;
	case 4:
		leaf();
		break;
	case 5:
		pointer();
		break;
	default:
		break;
	}
}

static KEEP void interpret(const char *code)
{
	static const void *const labels[] = { &&stop, &&one, &&two };

	goto *labels[(int)*code++];
one:
	first();
	goto *labels[(int)*code++];
two:
	second();
	goto *labels[(int)*code++];
stop:
	EFFECT();
}

static KEEP void jump_tables(void)
{
	for (int choice = zero; choice < 7; choice++)
		choose(choice);
	interpret(program);
	EFFECT();
}

static KEEP __attribute__((cold)) void complain(void)
{
	EFFECT();
}

static KEEP void mostly_fine(int trouble)
{
	if (trouble) {
		complain();
		effects = 7;
		first();
	}
	leaf();
	EFFECT();
}

static KEEP void spin(volatile int *left)
{
	while (--*left > 0)
		;
}

static KEEP void fill(volatile char *bytes)
{
	*bytes = 1;
}

/* Its frame address is neither at a fixed distance from the stack pointer nor in a register. */
static KEEP void odd_frame(int size)
{
	_Alignas(128) char aligned[128];

	fill(aligned);
	fill(alloca(size));
	EFFECT();
}

static KEEP int compare(const void *a, const void *b)
{
	leaf();
	return *(const int *)a - *(const int *)b;
}

static KEEP int compare_by_jump(const void *a, const void *b)
{
	return strcmp(a, b);
}

static KEEP void on_signal(int number)
{
	effects = number;
	tail_direct();
}

static KEEP void callbacks(void)
{
	int numbers[] = { 2, 1 };
	char words[][2] = { "b", "a" };
	static const struct sigaction action = { .sa_handler = on_signal };

	qsort(numbers, 2, sizeof(*numbers), compare);
	qsort(words, 2, sizeof(*words), compare_by_jump);
	sigaction(SIGUSR1, &action, NULL);
	effects = raise(SIGUSR1);
	effects = raise(SIGUSR1);
}

int main(void)
{
	volatile int rounds = 5;

	direct();
	indirect();
	library();
	tails();
	jump_tables();
	mostly_fine(zero);
	mostly_fine(zero + 1);
	spin(&rounds);
	odd_frame(zero + 100);
	callbacks();
	return 0;
}
