#include "user/trace/decode/value_specs.h"

#include <stdlib.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/filter/name_pattern.h"

#define MAX_STRUCT_BYTES 65535
#define EXTENDED_FLOAT_BITS 80

/* One "NAME@SPEC,SPEC" of an -A or -R option. */
struct spec_pattern {
	struct name_pattern *name;
	char *text; /* the name, demangled */
	char *specs;
};

struct value_specs {
	const struct trace_header *header;
	GPtrArray *given[2];	  /* for entries, for exits */
	GPtrArray *well_known[2]; /* uftrace's table of library functions */
	GPtrArray *enums;
	GStringChunk *strings;
};

static void spec_pattern_free(void *pointer)
{
	struct spec_pattern *pattern = pointer;

	name_pattern_free(pattern->name);
	g_free(pattern->text);
	g_free(pattern->specs);
	g_free(pattern);
}

static GPtrArray *parse_patterns(const struct trace_header *header, const char *key)
{
	const char *line = trace_header_value(header, key);
	bool globs = g_strcmp0(trace_header_value(header, "pattern_type"), "glob") == 0;
	g_auto(GStrv) items = g_strsplit(line ? line : "", ";", -1);
	GPtrArray *patterns = g_ptr_array_new_with_free_func(spec_pattern_free);

	for (char **item = items; *item; item++) {
		struct spec_pattern *pattern = g_new0(struct spec_pattern, 1);
		char *specs = *item;

		pattern->text = demangle(strsep(&specs, "@"), DEMANGLE_UFTRACE);
		pattern->specs = g_strdup(specs ? specs : "");
		/* uftrace takes a pattern that does not compile for a plain name. */
		error_free(name_pattern_new(pattern->text, globs ? MATCH_GLOB : MATCH_REGEX,
					    &pattern->name));
		g_ptr_array_add(patterns, pattern);
	}
	return patterns;
}

struct value_specs *value_specs_new(const struct trace_header *header)
{
	struct value_specs *specs = g_new0(struct value_specs, 1);

	specs->header = header;
	specs->given[0] = parse_patterns(header, "argspec");
	specs->given[1] = parse_patterns(header, "retspec");
	specs->well_known[0] = parse_patterns(header, "argauto");
	specs->well_known[1] = parse_patterns(header, "retauto");
	specs->enums = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	specs->strings = g_string_chunk_new(1024);
	return specs;
}

void value_specs_free(struct value_specs *specs)
{
	if (!specs)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(specs->given); i++) {
		g_ptr_array_unref(specs->given[i]);
		g_ptr_array_unref(specs->well_known[i]);
	}
	g_ptr_array_unref(specs->enums);
	g_string_chunk_free(specs->strings);
	g_free(specs);
}

static bool is_spec(const char *word)
{
	return (g_str_has_prefix(word, "arg") && g_ascii_isdigit(word[strlen("arg")])) ||
	       g_str_has_prefix(word, "fparg") || g_str_has_prefix(word, "retval");
}

static bool has_valid_size(const struct value_spec *spec)
{
	if (spec->format == 't')
		return spec->size <= MAX_STRUCT_BYTES;
	if (spec->format == 'f')
		return spec->size == 4 || spec->size == 8 || spec->size == EXTENDED_FLOAT_BITS / 8;
	return spec->size == 1 || spec->size == 2 || spec->size == 4 || spec->size == 8;
}

/* "arg1", "arg2/x32", "fparg1/32%xmm0", "retval/e:name", "arg1/t16:name%RDI+RSI" */
static bool parse_spec(struct value_specs *specs, char *word, struct value_spec *spec)
{
	char *location = word;
	char *format = strsep(&location, "%");
	const char *slot = strsep(&format, "/");

	spec->format = *slot == 'f' ? 'f' : 'd';
	spec->argument = *slot == 'a' ? strtoul(slot + strlen("arg"), NULL, 10) : 0;
	spec->type = "";
	if (format && g_ascii_isalpha(*format))
		spec->format = *format++;
	spec->size = spec->format == 'f' ? 8 : spec->format == 'c' ? 1 : specs->header->word_size;
	if (format && g_ascii_isdigit(*format))
		spec->size = strtoul(format, &format, 10) / (spec->format == 't' ? 1 : 8);
	if (format && *format == ':')
		spec->type = g_string_chunk_insert_const(specs->strings, format + 1);
	if (spec->format == 'e' && g_str_equal(spec->type, OCTAL_ENUM))
		spec->format = 'o';
	/* A struct in several registers is identified by its argument number. */
	bool by_location = location && *slot != 'r' &&
			   (spec->format != 't' || g_str_has_prefix(location, "stack"));

	spec->place = g_string_chunk_insert_const(specs->strings, by_location ? location : slot);
	return strchr("diuoxpcsSfet", spec->format) && has_valid_size(spec);
}

static void add_spec(GArray *layout, const struct value_spec *spec)
{
	ARRAY_FOREACH (struct value_spec, earlier, layout) {
		if (earlier->place != spec->place)
			continue;
		if (spec->from_plain_name || !earlier->from_plain_name)
			*earlier = *spec;
		return;
	}
	g_array_append_vals(layout, spec, 1);
}

static void add_specs(struct value_specs *specs, GArray *layout, const char *list, bool exit,
		      bool from_plain_name)
{
	g_auto(GStrv) words = g_strsplit_set(list, "@,", -1);

	for (char **word = words; *word; word++) {
		struct value_spec spec = { .from_plain_name = from_plain_name };

		if (is_spec(*word) && (**word == 'r') == exit && parse_spec(specs, *word, &spec))
			add_spec(layout, &spec);
	}
}

/* Whether the list names no module but the function's. */
static bool covers_module(const char *list, const struct resolved_function *function,
			  bool *has_specs)
{
	g_auto(GStrv) words = g_strsplit(list, ",", -1);
	bool covers = true;

	for (char **word = words; *word; word++) {
		if (is_spec(*word))
			*has_specs = true;
		else if (g_ascii_strcasecmp(*word, "plt") == 0)
			covers = function->public.kind == FUNCTION_LIBCALL;
		else if (!g_str_equal(*word, "auto-args"))
			covers = g_str_has_prefix(function->file->base_name, *word);
	}
	return covers;
}

static const char *automatic_specs(const struct value_specs *specs,
				   const struct resolved_function *function, const char *name,
				   bool exit)
{
	const struct debug_entry *debug = symbol_file_debug_entry(function->file, function->offset);
	const char *from_dwarf = !debug ? NULL : exit ? debug->return_spec : debug->argument_spec;

	if (from_dwarf)
		return from_dwarf;
	POINTERS_FOREACH (const struct spec_pattern, pattern, specs->well_known[exit]) {
		if (g_str_equal(pattern->text, name))
			return pattern->specs;
	}
	return "";
}

static int compare_largest_first(const void *a, const void *b)
{
	const struct enum_constant *first = a, *second = b;

	return COMPARE(second->value, first->value);
}

/* Returns the constants of "enum NAME {...}" in `definitions`, or NULL if it is not there. */
static GArray *parse_enum(const char *definitions, const char *name, GStringChunk *strings)
{
	g_autofree char *head = g_strdup_printf("enum %s {", name);
	const char *start = strstr(definitions, head);

	if (!start)
		return NULL;
	start += strlen(head);
	g_autofree char *body = g_strndup(start, strcspn(start, "}"));
	GArray *constants = ARRAY_NEW(struct enum_constant);
	uint64_t value = 0;

	for (char *rest = body, *number; (number = strsep(&rest, ","));) {
		const char *word = g_strstrip(strsep(&number, "="));

		if (number)
			value = strtoull(number, NULL, 0);
		if (!*word)
			continue;
		struct enum_constant constant = { g_string_chunk_insert_const(strings, word),
						  value++ };

		g_array_append_val(constants, constant);
	}
	g_array_sort(constants, compare_largest_first);
	return constants;
}

static const GArray *find_enum(struct value_specs *specs, struct symbol_file *file,
			       const char *name)
{
	const char *well_known = trace_header_value(specs->header, "enumauto");
	GArray *constants = well_known ? parse_enum(well_known, name, specs->strings) : NULL;

	POINTERS_FOREACH (const char, definition, symbol_file_enums(file)) {
		if (!constants)
			constants = parse_enum(definition, name, specs->strings);
	}
	if (constants)
		g_ptr_array_add(specs->enums, constants);
	return constants;
}

static void fill_layout(struct value_specs *specs, GArray *layout,
			const struct resolved_function *function, bool exit)
{
	g_autofree char *name = demangle(function->symbol, DEMANGLE_UFTRACE);
	/* A recording that is being followed may have had no values yet when its info was read. */
	bool automatic = specs->header->is_ours || trace_header_value(specs->header, "auto-args");

	POINTERS_FOREACH (const struct spec_pattern, pattern, specs->given[exit]) {
		bool is_plain = g_str_equal(pattern->text, name), has_specs = false;

		if (!(is_plain || (pattern->name && name_pattern_matches(pattern->name, name))) ||
		    !covers_module(pattern->specs, function, &has_specs))
			continue;
		add_specs(specs, layout,
			  has_specs ? pattern->specs : automatic_specs(specs, function, name, exit),
			  exit, is_plain);
	}
	if (automatic && !layout->len)
		add_specs(specs, layout, automatic_specs(specs, function, name, exit), exit, false);
	ARRAY_FOREACH (struct value_spec, spec, layout) {
		if (spec->format == 'e')
			spec->constants = find_enum(specs, function->file, spec->type);
	}
}

const GArray *value_specs_layout(struct value_specs *specs, struct resolved_function *function,
				 bool exit)
{
	if (!function->value_layouts[exit]) {
		function->value_layouts[exit] = ARRAY_NEW(struct value_spec);
		if (function->file)
			fill_layout(specs, function->value_layouts[exit], function, exit);
	}
	return function->value_layouts[exit];
}
