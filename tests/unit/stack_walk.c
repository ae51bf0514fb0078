/* Unwinds a child at every instruction that it runs, and checks the map of its code. */
#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <cmocka.h>

#include "user/base/containers.h"
#include "user/code/module_cache.h"
#include "user/runtime/runtimes.h"
#include "user/sampling/sampled_thread.h"

#define PLAIN __attribute__((noinline, no_sanitize("address", "undefined")))
#define COPIED_BYTES (256 << 10)

PLAIN static void on_signal(int number)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	/* NOLINTNEXTLINE(bugprone-signal-handler): it only moves the stack pointer. */
	volatile char *varying = alloca(number);

	aligned[0] = varying[0] = 0;
	(void)aligned;
}

/* The first call of each library function goes through its PLT stub and the loader. */
PLAIN static void stepped(void)
{
	kill(getpid(), SIGUSR1);
	(void)getpgrp();
}

PLAIN static _Noreturn void run_child(void)
{
	ptrace(PTRACE_TRACEME, 0, 0, 0);
	signal(SIGUSR1, on_signal);
	kill(getpid(), SIGSTOP);
	stepped();
	kill(getpid(), SIGKILL);
	abort();
}

struct fixture {
	char *directory;
	struct writer *writer;
	struct sample_writer *samples;
	struct module_cache *cache;
	GArray *mappings;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);
	g_autoptr(GArray) mappings = NULL;

	fixture->directory = g_dir_make_tmp(NULL, NULL);
	assert_null(writer_new(fixture->directory,
			       &(struct writer_options){ .exe_name = "test", .command_line = "" },
			       &fixture->writer));
	fixture->samples = sample_writer_new(fixture->writer);
	fixture->cache = module_cache_new(
		&(struct module_options){ .runtimes = runtimes, .names_stdlib = true });
	fixture->mappings = ARRAY_NEW(struct mapping);
	assert_null(proc_code_mappings(getpid(), &mappings));
	ARRAY_FOREACH (const struct proc_mapping, listed, mappings) {
		struct mapping_source source = { getpid(), .root_fd = -1 };
		struct mapping mapping;

		assert_null(module_cache_map(fixture->cache, &source, listed, &mapping));
		assert_true(mapping.module || !listed->inode);
		mappings_add(fixture->mappings, &mapping);
	}
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	g_array_unref(fixture->mappings);
	module_cache_free(fixture->cache);
	sample_writer_free(fixture->samples);
	writer_free(fixture->writer);
	assert_null(trace_directory_remove(fixture->directory));
	g_free(fixture->directory);
	g_free(fixture);
	return 0;
}

/* The names from run_child() inwards, each followed by a semicolon. */
static char *walk_child(struct fixture *fixture, struct stack_namer *namer, int pid)
{
	g_autofree struct ring_sample *sample = g_new0(struct ring_sample, 1);
	g_autoptr(GByteArray) bytes = g_byte_array_set_size(g_byte_array_new(), COPIED_BYTES);
	g_autoptr(GString) path = g_string_new(NULL);

	ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS,
	       &(struct iovec){ sample->registers, sizeof(sample->registers) });
	uint64_t address =
		sample->registers[arch_of_this_program()->stack_register] - RED_ZONE_BYTES;
	AUTO(fd) int memory = proc_open(pid, "mem", O_RDONLY);

	g_byte_array_set_size(bytes, pread(memory, bytes->data, bytes->len, address));
	struct named_stack walked =
		stack_name(namer, &(struct captured_stack){ pid, fixture->mappings, sample, address,
							    bytes, .still_sleeps = false });

	for (size_t i = walked.count; i-- > 0;)
		g_string_append_printf(
			path, "%s;",
			sample_writer_describe(fixture->samples, walked.frames[i], pid, 0).name);
	if (!walked.is_whole || !strstr(path->str, ";run_child;"))
		fail_msg("broken: %s", path->str);
	return g_strdup(strstr(path->str, "run_child;"));
}

static void stack_is_whole_at_every_instruction(void **state)
{
	struct fixture *fixture = *state;
	struct stack_namer *namer = stack_namer_new(fixture->samples, NULL);
	g_autoptr(GString) paths = g_string_new("\n");
	int status, pid = fork();

	if (pid == 0)
		run_child();
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
		g_autofree char *path = walk_child(fixture, namer, pid);

		if (strstr(path, "on_signal;") || strstr(path, "getpgrp"))
			assert_true(g_str_has_prefix(path, "run_child;stepped;"));
		g_string_append_printf(paths, "%s\n", path);
		ptrace(PTRACE_SINGLESTEP, pid, 0, WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0);
	}
	assert_non_null(strstr(paths->str, "\nrun_child;stepped;getpgrp@plt;\n"));
	assert_non_null(strstr(paths->str, "\nrun_child;stepped;getpgrp;\n"));
	assert_non_null(strstr(paths->str, "\nrun_child;stepped;kill;[signal];on_signal;\n"));
	assert_non_null(strstr(paths->str, "\nrun_child;stepped;kill;[signal];\n"));
	stack_namer_free(namer);
}

/* As with a coroutine's stack in the heap, and then the thread's own. */
static void drop_sample(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct new_sample *sample,
			G_GNUC_UNUSED uint64_t turn_start)
{
}

static void stack_dumps_of_distant_stacks_make_one_sample(void **state)
{
	struct fixture *fixture = *state;
	struct sample_collector collector = { .samples = fixture->samples,
					      .namer = stack_namer_new(fixture->samples, NULL),
					      .blocking_since = 1,
					      .takes_all_sleeps = true,
					      .take = drop_sample };
	struct sampled_thread *thread =
		sampled_thread_new(&collector, &(struct ring_task){ .head.kind = RING_ADOPT });
	struct ring_stack_page page = { .head.kind = RING_STACK_PAGE };
	struct ring_stack_dump stack_dump = { .head = { .kind = RING_STACK_DUMP,
							.flags = RING_OFF_CPU } };

	page.address = UINT64_C(0x550000000000);
	sampled_thread_handle(thread, fixture->mappings, &page.head);
	page.address = UINT64_C(0x7f0000000000);
	sampled_thread_handle(thread, fixture->mappings, &page.head);
	sampled_thread_handle(thread, fixture->mappings, &stack_dump.head);
	sampled_thread_pause(thread, 2);
	assert_int_equal(collector.counts.samples, 1);
	sampled_thread_free(thread);
	stack_namer_free(collector.namer);
}

static void later_mapping_replaces_what_it_overlaps(G_GNUC_UNUSED void **state)
{
	enum {
		ADDRESSES = 64,
		ROUNDS = 2000
	};
	g_autoptr(GArray) mappings = ARRAY_NEW(struct mapping);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t expected[ADDRESSES] = { 0 };

	for (uint64_t round = 1; round <= ROUNDS; round++) {
		uint64_t start = g_rand_int_range(random, 0, ADDRESSES);
		uint64_t size = g_rand_int_range(random, 0, 9);
		uint64_t end = MIN(start + size, ADDRESSES);

		mappings_add(mappings, &(struct mapping){ start, end, .bias = round });
		for (uint64_t address = 0; address < ADDRESSES; address++) {
			const struct mapping *found = mappings_find(mappings, address);

			if (address >= start && address < end)
				expected[address] = round;
			assert_int_equal(found ? found->bias : 0, expected[address]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(stack_is_whole_at_every_instruction, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(stack_dumps_of_distant_stacks_make_one_sample,
						set_up, tear_down),
		cmocka_unit_test(later_mapping_replaces_what_it_overlaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
