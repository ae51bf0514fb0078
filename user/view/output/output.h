/*
 * Where a view's text goes. Writes are buffered and never fail: after a closed pipe or a write
 * error `stopped` is set, the rest is dropped, and output_finish() tells which it was.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "user/base/color.h"
#include "user/base/error.h"
#include "user/view/options/view_options.h"

/* The most that output_reserve() can promise. */
#define OUTPUT_RESERVE_MAX 4096

struct output {
	char *next;
	char *end;
	bool color;
	bool stopped; /* nothing more will be written, so a view can stop early */
	struct output_sink *sink;
};

/* Standard output. On a terminal it has colour and a pager, unless the options say otherwise. */
struct output *output_new(const struct view_options *options);
/* Creates or empties `path`. No colour. */
MUST_CHECK struct error *output_new_file(const char *path, struct output **out);
/* Hands its bytes on at each flush. `take` returns false once it wants no more. No colour. */
typedef bool output_taker(void *context, const char *bytes, size_t size);
struct output *output_new_relay(output_taker *take, void *context);
/* Appends to `text` at each flush. No colour. */
struct output *output_new_string(GString *text);
/* Flushes, closes a file and waits for the pager. A closed pipe is no error. */
MUST_CHECK struct error *output_finish(struct output *output);
/* Finishes first, if that was not done, and ignores its error. */
void output_free(struct output *output);
DEFINE_AUTO(output)

void output_flush(struct output *output);
void output_printf(struct output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);
void output_repeat(struct output *output, char character, size_t count);
void output_bytes_slowly(struct output *output, const void *bytes, size_t size);

/* Room for `size` bytes. Write there and pass the end of what was written to output_commit(). */
static inline char *output_reserve(struct output *output, size_t size)
{
	if (G_UNLIKELY((size_t)(output->end - output->next) < size))
		output_flush(output);
	return output->next;
}

static inline void output_commit(struct output *output, char *end)
{
	output->next = end;
}

static inline void output_bytes(struct output *output, const void *bytes, size_t size)
{
	if (G_UNLIKELY((size_t)(output->end - output->next) < size))
		output_bytes_slowly(output, bytes, size);
	else
		output->next = mempcpy(output->next, bytes, size);
}

static inline void output_text(struct output *output, const char *text)
{
	output_bytes(output, text, strlen(text));
}

static inline void output_char(struct output *output, char character)
{
	output_bytes(output, &character, 1);
}

/* Writes an ANSI_ sequence if colour is on. */
static inline void output_color(struct output *output, const char *sequence)
{
	if (G_UNLIKELY(output->color))
		output_text(output, sequence);
}
