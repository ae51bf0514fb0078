/* What the writers of the page's data share. script/trace.js describes that data. */
#pragma once

#include "user/export/annotations.h"

/* Of calls, of call paths, of samples, of spans and of instants, each. */
#define PAGE_ITEMS_MAX 200000

struct page_thread {
	int tid;
	int pid;
	const char *name;
	uint64_t calls;
	bool is_sampled;
};

struct page_writer {
	struct export_job *job;
	struct output *output;
	uint64_t origin; /* what -r counts from, and the 0 of the page's clock */
	struct page_functions *functions;
	GArray *threads; /* struct page_thread; the reader's tasks have their own indexes */
	GHashTable *thread_by_id; /* index + 1 */
	GPtrArray *details;	  /* JSON objects, each once */
	GHashTable *detail_by_text;
	GPtrArray *notices;
	bool list_started;
};

void page_init(struct page_writer *page, struct export_job *job);
void page_clear(struct page_writer *page);

static inline int64_t page_time(const struct page_writer *page, uint64_t time)
{
	return (int64_t)(time - page->origin);
}

void page_begin_list(struct page_writer *page, const char *key);
void page_begin_item(struct page_writer *page);
void page_end_list(struct page_writer *page);
/* Writes an item that is a list of numbers, without the zeroes at its end past the first `kept`. */
void page_tuple(struct page_writer *page, size_t kept, const int64_t *numbers, size_t count);
#define PAGE_TUPLE(page, kept, ...)                        \
	page_tuple(page, kept, (int64_t[]){ __VA_ARGS__ }, \
		   G_N_ELEMENTS(((int64_t[]){ __VA_ARGS__ })))
/* Writes `,"key":"text"`. NULL is the empty text. */
void page_text(struct page_writer *page, const char *key, const char *text);

/* Call it once the calls are read, and before page_thread_index(). */
void page_add_tasks(struct page_writer *page);
/* Returns the thread's index, and adds it if it is new. `sampled_as` is a sample's name for it. */
unsigned page_thread_index(struct page_writer *page, int pid, int tid, const char *sampled_as);
/* Whether the filters have kept any of its calls or samples. */
bool page_shows_thread(const struct page_writer *page, int tid);
void page_write_threads(struct page_writer *page);

/* Returns the index of these annotations and this `name` among the details. Both may be NULL. */
unsigned page_details(struct page_writer *page, const struct annotations *annotations,
		      const char *name);
void page_write_details(struct page_writer *page);

/* These take ownership of `text`, which may be NULL. */
void page_notice(struct page_writer *page, char *text);
/* It also goes to stderr, because only whoever runs dump can narrow the export. */
void page_omission(struct page_writer *page, char *text);
