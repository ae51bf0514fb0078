#include "user/trace/common/time_range.h"

#include <string.h>

#include "user/base/units.h"

static struct error *parse_bound(char *text, struct time_bound *bound)
{
	if (!*g_strstrip(text))
		return NULL;
	bound->is_elapsed = text[strspn(text, "0123456789.")];
	return units_parse_time(text, NS_PER_SEC, &bound->ns);
}

struct error *time_range_parse(const char *text, struct time_range *out)
{
	g_auto(GStrv) bounds = g_strsplit(text ? text : "~", "~", -1);

	*out = (struct time_range){ .stop.ns = UINT64_MAX };
	if (g_strv_length(bounds) != 2)
		return error_hint(error_new("'%s' is not a time range", text),
				  "write START~STOP, such as 10ms~20ms; either may be left out");
	TRY(parse_bound(bounds[0], &out->start));
	TRY(parse_bound(bounds[1], &out->stop));
	if (out->start.is_elapsed == out->stop.is_elapsed && out->start.ns > out->stop.ns)
		return error_hint(error_new("the time range '%s' ends before it starts", text),
				  "put the earlier time first");
	return NULL;
}

uint64_t time_bound_resolve(struct time_bound bound, uint64_t first_call)
{
	return bound.is_elapsed ? first_call + bound.ns : bound.ns;
}
