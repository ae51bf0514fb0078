/* The functions that the page names, traced or sampled, each with the kind of code that it is. */
#pragma once

#include "user/export/page/page.h"

struct page_functions *page_functions_new(void);
void page_functions_free(struct page_functions *functions);
DEFINE_AUTO(page_functions)

/* These return an index in the page's list. The function must live until that is written. */
unsigned page_function_index(struct page_writer *page, const struct trace_function *function);
unsigned page_frame_index(struct page_writer *page, const struct sample_frame *frame);

void page_write_functions(struct page_writer *page);
