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

void html_page_print(struct output *output, const char *text)
{
	output_text(output, "<html>\n<head></head>\n"
			    "<body style='background-color:black;color:white;'>\n<pre>\n");
	while (*text) {
		size_t plain = strcspn(text, "&<>\033");

		output_bytes(output, text, plain);
		text = text[plain] ? print_special(output, text + plain) : text + plain;
	}
	output_text(output, "</pre>\n</body>\n</html>\n");
}
