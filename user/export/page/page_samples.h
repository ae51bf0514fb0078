/* The page's samples of every kind, with their times and stacks. */
#pragma once

#include "user/export/page/page.h"

/* For a page of calls: the samples that were taken beside them, or NULL. */
struct sample_profile *page_samples_beside_calls(struct page *page);
/* Accepts NULL. The profile must live until the page's functions and threads are written. */
void page_write_samples(struct page *page, const struct sample_profile *profile);
