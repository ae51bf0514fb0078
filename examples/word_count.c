/* What scripts/demo traces where there is no node: it sorts some words and counts them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_WORDS 16

static size_t split(char *text, char **words)
{
	size_t count = 0;

	for (char *word; count < MAX_WORDS && (word = strsep(&text, " "));)
		words[count++] = word;
	return count;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static size_t count_different(char **words, size_t count)
{
	size_t different = count > 0;

	qsort(words, count, sizeof(*words), compare);
	for (size_t i = 1; i < count; i++)
		different += compare(&words[i - 1], &words[i]) != 0;
	return different;
}

/* Leaves the CPU, which the trace shows as linux:schedule. */
static void rest(void)
{
	usleep(1000);
}

int main(void)
{
	char text[] = "one fish two fish";
	char *words[MAX_WORDS];
	size_t count = split(text, words);

	rest();
	printf("%zu words, %zu different\n", count, count_different(words, count));
	return 0;
}
