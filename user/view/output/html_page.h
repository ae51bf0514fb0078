/* Turns a view's coloured text into the page of --format=html, as it is written. */
#pragma once

#include "user/view/output/output.h"

struct html_page;
/* Begins a page on `output`, which must outlive it. */
struct html_page *html_page_new(struct output *output, enum color_mode color);
/* Where the view writes its text. */
struct output *html_page_draft(const struct html_page *page);
/* Ends the page. Accepts NULL. */
void html_page_free(struct html_page *page);
DEFINE_AUTO(html_page)
