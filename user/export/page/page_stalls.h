/* The page's stalls, each as `stalls --format=json` explains it. */
#pragma once

#include "user/export/page/page.h"

void page_write_stalls(struct page_writer *page);
