/* The page's samples of every kind, with their times and stacks. */
#pragma once

#include "user/export/page/page.h"

void page_write_samples(struct page_writer *page);
