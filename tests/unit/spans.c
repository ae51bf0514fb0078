/* The times of spans, how users name them, and the titles of the pool's requests. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "user/base/containers.h"
#include "user/events/js_titles.h"
#include "user/filter/span_name.h"
#include "user/trace/common/span_table.h"

#define AT(tid, time, waited_ns) ((struct span_edge){ 1, tid, time, waited_ns })
#define EVENT(kind, text, ...) \
	((struct named_event){ \
		.phase = EVENT_PHASE_##kind, .name = "a:b", .title = text, __VA_ARGS__ })

static void check_end(struct span_table *table, struct span_edge edge, struct named_event end,
		      struct span_times expected)
{
	span_table_end(table, edge, &end);
	assert_int_equal(end.times.begin_time, expected.begin_time);
	assert_int_equal(end.times.total_ns, expected.total_ns);
	assert_int_equal(end.times.self_ns, expected.self_ns);
	assert_int_equal(end.times.fresh_ns, expected.fresh_ns);
}

static void test_nesting_and_recursion(G_GNUC_UNUSED void **state)
{
	AUTO(span_table) struct span_table *table = span_table_new(NULL);
	struct span_times whole = { 170, 10, 10, 10 };

	span_table_begin(table, AT(1, 100, 0), &EVENT(BEGIN, "x"), NULL);
	span_table_begin(table, AT(1, 110, 0), &EVENT(BEGIN, "y"), NULL);
	span_table_begin(table, AT(1, 120, 0), &EVENT(BEGIN, "x"), NULL);
	span_table_begin(table, AT(2, 125, 0), &EVENT(BEGIN, "x"), NULL);
	check_end(table, AT(1, 150, 5), EVENT(END, "x"), (struct span_times){ 120, 25, 25, 25 });
	check_end(table, AT(1, 160, 5), EVENT(END, "y"), (struct span_times){ 110, 45, 20, 45 });
	check_end(table, AT(1, 180, 5), EVENT(END, "z", .times = whole), whole);
	check_end(table, AT(1, 200, 5), EVENT(END, "x"), (struct span_times){ 100, 95, 40, 70 });
	check_end(table, AT(2, 225, 0), EVENT(END, "x"), (struct span_times){ 125, 100, 100, 100 });
	assert_int_equal(span_table_size(table), 0);
}

static void test_an_unseen_end_has_no_length(G_GNUC_UNUSED void **state)
{
	AUTO(span_table) struct span_table *table = span_table_new(NULL);

	span_table_begin(table, AT(1, 100, 0), &EVENT(BEGIN, "x"), NULL);
	check_end(table, AT(1, 900, 0), EVENT(END, "x", .ending = SPAN_END_UNSEEN),
		  (struct span_times){ 0 });
	check_end(table, AT(1, 950, 0), EVENT(END, "x"), (struct span_times){ 0 });
}

static void test_asynchronous_spans_cross_threads(G_GNUC_UNUSED void **state)
{
	AUTO(span_table) struct span_table *table = span_table_new(NULL);

	span_table_begin(table, AT(1, 100, 0), &EVENT(ASYNC_BEGIN, "x", .id = 7), NULL);
	span_table_begin(table, AT(1, 110, 0), &EVENT(ASYNC_BEGIN, "x", .id = 8), NULL);
	check_end(table, AT(2, 150, 30), EVENT(ASYNC_END, "x", .id = 7),
		  (struct span_times){ 100, 50, 50, 50 });
}

static void test_names(G_GNUC_UNUSED void **state)
{
	const char *title = "wait fs.open";

	assert_true(span_answers_to("node:pool", title, "node:pool"));
	assert_true(span_answers_to("node:pool", title, "node:pool wait"));
	assert_true(span_answers_to("node:pool", title, "node:pool wait fs.open"));
	assert_true(span_answers_to("node:pool", title, "node:pool [wait fs.open]"));
	assert_false(span_answers_to("node:pool", title, "node:pool wai"));
	assert_false(span_answers_to("node:pool", title, "node:pools"));
	assert_false(span_answers_to("node:pool", NULL, "node:pool wait"));
	assert_true(looks_like_span("v8:gc scavenge"));
	assert_false(looks_like_span("v8::Function"));
}

static void check_kind(const char *symbol, const char *expected)
{
	const struct stack_frame frames[] = { { "uv__work_submit", "/bin/node", .line = 0 },
					      { symbol, "/bin/node", .line = 0 },
					      { "inner", "node:internal/crypto/scrypt", .line = 3 },
					      { "wrap", "/srv/node_modules/hash/index.js",
						.line = 5 },
					      { "login", "/srv/app.js", .line = 9 } };
	g_autoptr(GArray) stack =
		g_array_append_vals(ARRAY_NEW(struct stack_frame), frames, G_N_ELEMENTS(frames));
	enum code_origin origin;
	g_autofree char *kind = js_request_kind(stack);
	g_autoptr(GArray) own = js_own_frames(stack, &origin);
	g_autofree char *submitter = js_title_of_function((const void *)own->data);

	assert_string_equal(kind, expected);
	assert_string_equal(submitter, "login app.js:9");
}

static void test_requests(G_GNUC_UNUSED void **state)
{
	check_kind("uv_fs_stat", "fs.stat");
	check_kind("uv_getaddrinfo", "dns.lookup");
	check_kind("_ZN4node6crypto9CryptoJobINS0_12PBKDF2TraitsEE3RunEv", "crypto.pbkdf2");
	check_kind("libnode.so.108+0x1234", "crypto.scrypt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_nesting_and_recursion),
		cmocka_unit_test(test_an_unseen_end_has_no_length),
		cmocka_unit_test(test_asynchronous_spans_cross_threads),
		cmocka_unit_test(test_names),
		cmocka_unit_test(test_requests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
