#include "user/filter/js_call_name.h"

#include <string.h>

static size_t unresumed_length(const char *whole)
{
	return strlen(whole) - (g_str_has_suffix(whole, JS_RESUMED) ? strlen(JS_RESUMED) : 0);
}

char *js_call_name_plain(const struct js_call_name *name)
{
	g_autofree char *place = name->script ? g_strconcat(" ", name->script, NULL) : NULL;
	const char *end = place ? g_strrstr(name->whole, place) : NULL;

	return g_strndup(name->whole,
			 end ? (size_t)(end - name->whole) : unresumed_length(name->whole));
}

static struct candidate candidate_of(const char *own_name)
{
	return (struct candidate){ .symbol = own_name, .module = JS_MODULE, .is_js = true };
}

void js_call_name_learn(const struct js_call_name *name, struct selector *selector)
{
	g_autofree char *own = js_call_name_plain(name);
	struct candidate candidate = candidate_of(own);

	selector_learn(selector, &candidate);
}

void js_call_name_match(const struct js_call_name *name, struct selector *selector,
			struct rule *rule)
{
	g_autofree char *own = js_call_name_plain(name);
	g_autofree char *unresumed = g_strndup(name->whole, unresumed_length(name->whole));
	struct candidate candidate = candidate_of(own);
	struct place place = { JS_MODULE + 1, 0, name->script, name->line };

	selector_match_at(selector, &candidate, unresumed, &place, rule);
	if (!g_str_equal(unresumed, name->whole))
		selector_match_at(selector, &candidate, name->whole, &place, rule);
	selector_match_location(selector, name->script, rule);
}
