#include "user/view/output/html_page.h"

#define SPAN(color) "<span style='color:" color "'>"

static const struct replacement {
	const char *text;
	const char *html;
} replacements[] = {
	{ "&", "&amp;" },
	{ "<", "&lt;" },
	{ ">", "&gt;" },
	{ ANSI_RESET, "</span>" },
	{ ANSI_RED, SPAN("red") },
	{ ANSI_GREEN, SPAN("green") },
	{ ANSI_YELLOW, SPAN("yellow") },
	{ ANSI_BLUE, SPAN("blue") },
	{ ANSI_MAGENTA, SPAN("magenta") },
	{ ANSI_CYAN, SPAN("cyan") },
	{ ANSI_GRAY, SPAN("gray") },
	{ ANSI_BOLD, "<span style='font-weight:bold'>" },
};

/* Translates the character or escape sequence at the start of `text`, and returns the rest. */
static const char *print_special(struct output *output, const char *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++) {
		size_t length = strlen(replacements[i].text);

		if (strncmp(text, replacements[i].text, length) == 0) {
			output_text(output, replacements[i].html);
			return text + length;
		}
	}
	return text + 1;
}

static void print_text(struct output *output, const char *text)
{
	while (*text) {
		size_t plain = strcspn(text, "&<>\033");

		output_bytes(output, text, plain);
		text = text[plain] ? print_special(output, text + plain) : text + plain;
	}
}

struct html_page {
	struct output *output;
	struct output *draft;
	GString *line; /* not yet whole, so it may end within an escape sequence */
};

static bool take_draft(void *context, const char *bytes, size_t size)
{
	struct html_page *page = context;
	const char *newline = memrchr(bytes, '\n', size);
	size_t whole = newline ? (size_t)(newline + 1 - bytes) : 0;

	if (whole) {
		print_text(page->output, g_string_append_len(page->line, bytes, whole)->str);
		g_string_truncate(page->line, 0);
		output_flush(page->output);
	}
	g_string_append_len(page->line, bytes + whole, size - whole);
	return !page->output->stopped;
}

struct html_page *html_page_new(struct output *output, enum color_mode color)
{
	struct html_page *page = g_new(struct html_page, 1);

	*page = (struct html_page){ output, output_new_relay(take_draft, page),
				    g_string_new(NULL) };
	page->draft->color = color != COLOR_MODE_NEVER;
	output_text(output, "<html>\n<head></head>\n"
			    "<body style='background-color:black;color:white;'>\n<pre>\n");
	return page;
}

struct output *html_page_draft(const struct html_page *page)
{
	return page->draft;
}

void html_page_free(struct html_page *page)
{
	if (!page)
		return;
	output_free(page->draft);
	print_text(page->output, page->line->str);
	output_text(page->output, "</pre>\n</body>\n</html>\n");
	g_string_free(page->line, TRUE);
	g_free(page);
}
