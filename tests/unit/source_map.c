/* Parses source maps, and finds the names and places of a script's functions. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "user/runtime/js/js_script.h"

/* Line 0 maps columns 0 and 9 to a.ts, and nothing from 20 on. Line 2 maps column 4 to b.ts. */
#define MAP                                                                             \
	"{\"version\":3,\"sourceRoot\":\"src\",\"sources\":[\"a.ts\",\"../b%20c.ts\"]," \
	"\"names\":[\"total\"],\"mappings\":\"AAIA,SAAgBA,W;;ICDd\"}"

static struct source_map *parse(const char *json)
{
	struct source_map *map = NULL;

	assert_null(source_map_parse(json, strlen(json), "/srv/dist", &map));
	return map;
}

static void assert_origin(const struct source_map *map, unsigned line, unsigned column,
			  const char *expected)
{
	struct source_mapping found;

	assert_true(source_map_find(map, line, column, &found));
	g_autofree char *text = g_strdup_printf("%s:%u:%u %s", found.file ?: "-", found.line,
						found.column, found.name ?: "-");

	assert_string_equal(text, expected);
}

static void mappings_are_found(void **state G_GNUC_UNUSED)
{
	AUTO(source_map) struct source_map *map = parse(")]}'\n" MAP);

	assert_origin(map, 0, 8, "/srv/dist/src/a.ts:4:0 -");
	assert_origin(map, 0, 9, "/srv/dist/src/a.ts:4:16 total");
	assert_origin(map, 0, 20, "-:0:0 -");
	assert_origin(map, 2, 4, "/srv/dist/b c.ts:3:2 -");
}

static void sections_are_shifted(void **state G_GNUC_UNUSED)
{
	AUTO(source_map)
	struct source_map *map = parse(
		"{\"version\":3,\"sections\":["
		"{\"offset\":{\"line\":0,\"column\":5},\"map\":{\"sources\":[\"webpack://app/x.ts\"],"
		"\"mappings\":\"AAAA\"}},"
		"{\"offset\":{\"line\":1,\"column\":100},\"map\":" MAP "}]}");

	assert_false(source_map_find(map, 0, 4, &(struct source_mapping){ 0 }));
	assert_origin(map, 0, 5, "webpack://app/x.ts:0:0 -");
	assert_origin(map, 1, 109, "/srv/dist/src/a.ts:4:16 total");
	assert_origin(map, 3, 4, "/srv/dist/b c.ts:3:2 -");
}

static void assert_refused(const char *json, const char *reason)
{
	struct source_map *map = NULL;
	AUTO(error) struct error *err = source_map_parse(json, strlen(json), NULL, &map);

	assert_non_null(err);
	assert_non_null(strstr(error_text(err), reason));
}

static void damage_is_named(void **state G_GNUC_UNUSED)
{
	static const char *const mappings[] = { "AA",	"ACAA", "AAAAA", "AAAAAA",
						"AADA", "AAAg", "AA!A",	 "gggggggggggggggB" };
	g_autoptr(GString) crowded = g_string_new("[");

	assert_refused("", "empty");
	assert_refused("<html>", "not JSON");
	assert_refused("{\"version\":3", "cut short");
	assert_refused("[3]", "version 3");
	assert_refused("{\"version\":3,\"mappings\":\"\"}", "sources");
	assert_refused("{\"version\":3,\"sections\":[null]}", "offset");
	for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++) {
		g_autofree char *json = g_strdup_printf(
			"{\"version\":3,\"sources\":[\"a\"],\"mappings\":\";%s\"}", mappings[i]);

		assert_refused(json, "damaged at line 2");
	}
	while (crowded->len < 1 << 20)
		g_string_append(crowded, "{},");
	assert_refused(crowded->str, "too large");
}

static void append_number(GString *mappings, int number)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned bits = number << 1;

	for (; bits > 31; bits >>= 5)
		g_string_append_c(mappings, digits[32 | (bits & 31)]);
	g_string_append_c(mappings, digits[bits]);
}

/*
 * In `marked`, ^ is where the function starts. Each @ is a mapping to line 8 of a.ts, at the same
 * column, and has the name "original". Without any, the script has no map.
 */
static void assert_function(const char *marked, const char *name, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) mappings = g_string_new(NULL);
	size_t position = 0, column = 0;

	for (const char *at = marked; *at; at++) {
		if (*at == '^') {
			position = text->len;
		} else if (*at == '@') {
			bool is_first = !mappings->len;

			g_string_append_c(mappings, ',');
			append_number(mappings, (int)(text->len - column));
			g_string_append(mappings, is_first ? "AO" : "AA");
			append_number(mappings, (int)(text->len - column));
			g_string_append_c(mappings, 'A');
			column = text->len;
		} else {
			g_string_append_c(text, *at);
		}
	}
	if (mappings->len)
		g_string_append_printf(
			text,
			"\n//# sourceMappingURL=data:application/json,{\"version\":3,"
			"\"sources\":[\"a.ts\"],\"names\":[\"original\"],"
			"\"mappings\":\"%s\"}\n",
			mappings->str + 1);
	g_autofree gunichar2 *units = g_utf8_to_utf16(text->str, -1, NULL, NULL, NULL);
	struct map_loader *loader = map_loader_new();
	struct user_files *files = user_files_new(getpid());
	struct js_script *script =
		js_script_new(&(struct js_source){ "b.js", units, text->len, 0 }, loader, files);
	struct js_function found = js_script_function(script, name, position);
	g_autofree char *place =
		g_strdup_printf("%s %s:%u:%u", found.name, found.file, found.line, found.column);

	g_free(found.name);
	js_script_free(script);
	user_files_free(files);
	map_loader_free(loader);
	assert_string_equal(place, expected);
}

static void a_column_parts_the_functions_of_a_line(void **state G_GNUC_UNUSED)
{
	assert_function("function t^(){}function t(){}", "t", "t b.js:1:0");
	assert_function("function t(){}function t^(){}", "t", "t b.js:1:25");
	assert_function("a=>1\nf(^b=>2,c=>3)", "", " b.js:2:0");
	assert_function("a=>1\nf(b=>2,^c=>3)", "", " b.js:2:8");
	assert_function("^[()=>1]", "", " b.js:1:0");
	assert_function("[^()=>1]", "", " b.js:1:2");
}

static void names_are_restored(void **state G_GNUC_UNUSED)
{
	assert_function("async function*@t^(){}", "t", "original a.ts:8:0");
	assert_function("var @t=@async^(a)=>1", "t", "original a.ts:8:0");
	assert_function("var @t = @^a => 1", "t", "original a.ts:8:0");
	assert_function("@t.prototype.go=@function^(){}", "t.go", "original.go a.ts:8:0");
	assert_function("class @t{go(t){}@constructor^(){}}", "t", "original a.ts:8:16");
	assert_function("var @t=@^class{}", "t", "original a.ts:8:0");
	/* The name of a parameter, or of what is called, is not the function's. */
	assert_function("@t(@^e=>1)", "", " a.ts:8:0");
}

static void unmapped_code_keeps_its_place(void **state G_GNUC_UNUSED)
{
	assert_function("@f(@1);var h=^(a)=>a", "h", "h b.js:1:0");
	assert_function("var h=^(a)=>a;@f()", "h", "h b.js:1:0");
	assert_function("@var h=^(a)=>a", "h", "h a.ts:8:0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mappings_are_found),
		cmocka_unit_test(sections_are_shifted),
		cmocka_unit_test(damage_is_named),
		cmocka_unit_test(a_column_parts_the_functions_of_a_line),
		cmocka_unit_test(names_are_restored),
		cmocka_unit_test(unmapped_code_keeps_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
