/* Takes its input for an option file, and each "-X VALUE" in that for what -X parses. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/units.h"
#include "user/cli/options/opt_file.h"
#include "user/events/events.h"
#include "user/filter/selector.h"
#include "user/trace/common/time_range.h"
#include "user/values/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse_numbers(const char *word)
{
	struct time_range range;
	uint64_t number;

	error_free(time_range_parse(word, &range));
	error_free(units_parse_time(word, 1, &number));
	error_free(units_parse_size(word, &number));
	error_free(units_parse_count(word, 1, INT32_MAX, &number));
}

static void parse_specs(const struct filter_options *options)
{
	static const struct candidate candidate = { .symbol = "_ZN4shop5priceEi",
						    .module = "/shop" };
	AUTO(selector) struct selector *selector = NULL;
	AUTO(values) struct values *values = NULL;
	AUTO(events) struct events *events = NULL;
	struct rule rule = { 0 };

	error_free(selector_new(options, &selector));
	error_free(values_new(options, &values));
	error_free(events_new(options, &events));
	if (!selector)
		return;
	selector_match(selector, &candidate, &rule);
	selector_match_location(selector, "/src/shop.cc", &rule);
}

static void parse_words(GPtrArray *words, enum match_type match)
{
	g_autoptr(GArray) specs = ARRAY_NEW(struct filter_spec);
	g_autoptr(GArray) value_specs = ARRAY_NEW(struct filter_spec);
	g_autoptr(GArray) event_specs = ARRAY_NEW(struct filter_spec);

	for (unsigned i = 1; i < words->len; i += 2) {
		const char *option = words->pdata[i - 1];
		struct filter_spec spec = { *option == '-' ? option[1] : 0, words->pdata[i] };

		if (spec.letter && strchr("FNCHLPUT", spec.letter))
			g_array_append_val(specs, spec);
		else if (spec.letter == 'A' || spec.letter == 'R')
			g_array_append_val(value_specs, spec);
		else if (spec.letter == 'E')
			g_array_append_val(event_specs, spec);
		else
			parse_numbers(spec.text);
	}
	parse_specs(&(struct filter_options){ .specs = specs,
					      .value_specs = value_specs,
					      .event_specs = event_specs,
					      .match = match });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(fd) int file = memfd_create("options", 0);
	g_autofree char *path = descriptor_path(file);
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

	if (write(file, data, size) != (ssize_t)size)
		return 0;
	error_free(opt_file_read(path, words));
	parse_words(words, size % 2 ? MATCH_GLOB : MATCH_REGEX);
	return 0;
}
