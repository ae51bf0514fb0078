/* --format=html: a view's coloured text as a web page. */
#pragma once

#include "user/view/output/output.h"

/* Escapes `text`, and turns its ANSI_ colours into spans. */
void html_page_print(struct output *output, const char *text);
