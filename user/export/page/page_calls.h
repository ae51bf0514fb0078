/* The page's calls: the longest of them one by one, and all of them summed up. */
#pragma once

#include "user/export/page/page.h"

struct page_calls *page_calls_new(const struct export_job *job);
void page_calls_free(struct page_calls *calls);
DEFINE_AUTO(page_calls)

/* Takes every event of the stream, with the slices of samples. */
void page_calls_add(struct page_calls *calls, const struct event *event);
/* Leaves an error in the job. */
void page_write_calls(struct page_writer *page, struct page_calls *calls);
