#include "tests/support/filter_words.h"

#include "user/base/containers.h"

GArray *filter_specs_from(const char *words)
{
	g_auto(GStrv) list = g_strsplit(words ? words : "", " ", -1);
	GArray *specs = ARRAY_NEW(struct filter_spec);

	for (char **word = list; *word; word++) {
		if (!**word)
			continue;
		struct filter_spec spec = { **word, (char *)g_intern_string(*word + 2) };

		g_array_append_val(specs, spec);
	}
	return specs;
}
