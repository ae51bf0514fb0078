/* The C library calls functions here that stand in for its own. No root names them. */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>

#include "effects.h"

LEAF(deeper)

#ifdef INTERPOSES
void *library_malloc(size_t size) __asm__("__libc_malloc");
void *malloc(size_t size);

KEEP void *malloc(size_t size)
{
	void *memory = library_malloc(size);

	deeper();
	return memory;
}
#endif

static KEEP ssize_t write_cookie(void *cookie, const char *bytes, size_t size)
{
	(void)cookie;
	(void)bytes;
	deeper();
	return (ssize_t)size;
}

static FILE *stream;
static const char *volatile text = "text";
static char *volatile copy;

static KEEP void opens(void)
{
	stream = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_cookie });
	fputs(text, stream);
	EFFECT();
}

static KEEP void flushes(void)
{
	fflush(stream);
	EFFECT();
}

static KEEP void copies(void)
{
	effects = (long)strlen(text);
	copy = strdup(text);
}

int main(void)
{
	opens();
	flushes();
	copies();
	return 0;
}
