/* When each thread was in a call, blocked or pre-empted. It counts the calls that are folded too.
 */
#pragma once

#include "user/export/page/page.h"
#include "user/export/page/stretches.h"

/* Takes every event of the stream. */
void page_activity_add(struct stretches *activity, const struct event *event);
void page_write_activity(struct page_writer *page, struct stretches *activity);
