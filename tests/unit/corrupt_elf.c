/* A target's files are untrusted: a damaged one is refused or planned, and never a crash. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "tests/support/scripted_trace.h"
#include "user/plan/planner.h"
#include "user/runtime/runtimes.h"

#define SAMPLE "/bin/true"
#define DAMAGED_COPIES 600
#define HEADER_BYTES 2048

/* Returns whether it got any probes. */
static bool plan_bytes(const char *bytes, size_t size)
{
	int fd = memfd_create("program", 0);
	struct filter_options filter = { 0 };
	struct module_options options = { .runtimes = runtimes, .names_stdlib = true };
	AUTO(module) struct module *module = NULL;
	AUTO(plan) struct plan *plan = NULL;
	struct binary *binary;

	assert_int_equal(write(fd, bytes, size), size);
	must_succeed(plan_new(&(struct plan_options){ .filter = &filter }, &plan));
	AUTO(error) struct error *err = binary_new(fd, "/program", &binary);

	if (!err)
		err = plan_add_module(plan, module = module_new(&options, binary, -1, true));
	return !err && plan->probes->len;
}

static void test_truncated(G_GNUC_UNUSED void **state)
{
	g_autofree char *bytes = NULL;
	size_t size;

	assert_true(g_file_get_contents(SAMPLE, &bytes, &size, NULL));
	assert_true(plan_bytes(bytes, size));
	for (size_t kept = 0; kept < size / 2; kept += 61)
		assert_false(plan_bytes(bytes, kept));
}

static void test_damaged(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree char *bytes = NULL;
	unsigned planned = 0;
	size_t size;

	assert_true(g_file_get_contents(SAMPLE, &bytes, &size, NULL));
	for (unsigned round = 0; round < DAMAGED_COPIES; round++) {
		g_autofree char *copy = g_memdup2(bytes, size);
		/* The program headers are at the start, and the section headers at the end. */
		size_t from = round % 3 == 1 ? size - HEADER_BYTES : 0;
		size_t to = round % 3 == 0 ? HEADER_BYTES : size;

		for (size_t i = 0; i < (to - from) / 200; i++)
			copy[g_rand_int_range(random, from, to)] = g_rand_int(random);
		planned += plan_bytes(copy, size);
	}
	assert_in_range(planned, DAMAGED_COPIES / 10, DAMAGED_COPIES - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_truncated),
		cmocka_unit_test(test_damaged),
	};

	g_unsetenv("DEBUGINFOD_URLS");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
