#include "user/filter/span_name.h"

#include <glib.h>
#include <string.h>

bool span_may_answer_to(const char *name, const char *text)
{
	return g_str_has_prefix(text, name) && strchr(" ", text[strlen(name)]);
}

bool span_answers_to(const char *name, const char *title, const char *text)
{
	if (!span_may_answer_to(name, text))
		return false;
	const char *words = text + strlen(name);

	if (!*words++)
		return true;
	if (!title)
		return false;
	if (*words == '[' && g_str_has_prefix(words + 1, title) &&
	    g_str_equal(words + 1 + strlen(title), "]"))
		return true;
	return span_may_answer_to(words, title);
}

bool looks_like_span(const char *text)
{
	return g_regex_match_simple("^\\w+:\\w+( |$)", text, G_REGEX_RAW, 0);
}
