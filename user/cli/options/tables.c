#include "user/cli/options/tables.h"

#include "user/base/containers.h"

static void add_table(GArray *list, const char *section, const struct option_spec *rows)
{
	for (; rows->name; rows++) {
		g_array_append_vals(list, rows, 1);
		ARRAY_LAST(struct option_spec, list)->section = section;
	}
}

const GArray *option_list(void)
{
	static GArray *list;

	if (list)
		return list;
	g_autofree struct option_spec *format_option_table = format_option_table_new();

	list = ARRAY_NEW(struct option_spec);
	add_table(list, "General", general_option_table);
	add_table(list, "Recording", record_option_table);
	add_table(list, "Flight recorder", flight_option_table);
	add_table(list, "Sampling", sampling_option_table);
	add_table(list, "Filters", filter_option_table);
	add_table(list, "Values and events", values_option_table);
	add_table(list, "Display", view_option_table);
	add_table(list, "Reports", report_option_table);
	add_table(list, "Exports", format_option_table);
	add_table(list, "Exports", export_option_table);
	add_table(list, "Scripts", script_option_table);
	return list;
}
