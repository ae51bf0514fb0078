/* The page's instants, losses and spans. */
#pragma once

#include "user/export/page/page.h"

struct page_events *page_events_new(void);
void page_events_free(struct page_events *events);
DEFINE_AUTO(page_events)

/* Takes every event of the stream. */
void page_events_add(struct page_events *events, const struct export_job *job,
		     const struct event *event);
void page_write_events(struct page_writer *page, struct page_events *events);
