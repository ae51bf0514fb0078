/* Writes the traces that the tests of dump export: sample_trace KIND DIRECTORY [COUNT]. */
#include <stdio.h>
#include <stdlib.h>

#include "user/base/units.h"
#include "user/trace/write/writer.h"

#define PID 100
#define BASE 0x400000
#define SYMBOL_SIZE 16
#define START NS_PER_SEC
#define AT(us) (START + (us)*NS_PER_US)

static struct writer *writer;
static struct writer_session *session;
static struct writer_module *module;

static void check(struct error *err)
{
	if (err) {
		fprintf(stderr, "sample_trace: %s\n", error_text(err));
		exit(EXIT_FAILURE);
	}
}

static uint64_t function(const char *name)
{
	static unsigned count;
	struct writer_symbol symbol = { .name = name,
					.offset = ++count * SYMBOL_SIZE,
					.size = SYMBOL_SIZE,
					.type = 'T',
					.source_file = "app.c",
					.source_line = count };

	return writer_add_symbol(session, module, BASE, &symbol);
}

static struct writer_thread *thread(int tid, const char *name)
{
	struct writer_thread *added = writer_add_thread(writer, START, PID, tid);

	writer_thread_name(added, 0, START, name);
	return added;
}

static void call(struct writer_thread *on, uint64_t address, uint64_t from, uint64_t to)
{
	writer_entry(on, from, address, 0);
	writer_exit(on, to, 0);
}

/* Two threads, a wait and a pre-emption, in 1000 us. */
static void write_small(G_GNUC_UNUSED unsigned count)
{
	struct writer_thread *first = thread(PID, "app"), *second = thread(PID + 1, "worker");
	uint64_t main = function("main"), parse = function("parse"), work = function("work");
	uint64_t step = function("step");

	writer_entry(first, AT(0), main, 0);
	call(first, parse, AT(100), AT(200));
	writer_entry(first, AT(300), work, 0);
	call(first, step, AT(310), AT(330));
	writer_switch_out(first, 0, AT(400), true);
	writer_switch_in(first, 0, AT(450));
	call(first, step, AT(500), AT(560));
	writer_exit(first, AT(900), 0);
	writer_exit(first, AT(1000), 0);

	writer_entry(second, AT(600), work, 0);
	writer_switch_out(second, 1, AT(650), false);
	writer_switch_in(second, 1, AT(750));
	writer_exit(second, AT(800), 0);
}

/* Of main's 1000 us, 600 are waits for the tracer, and the thread gives up its CPU in one. */
static void write_waiting(G_GNUC_UNUSED unsigned count)
{
	struct writer_thread *only = thread(PID, "app");
	uint64_t main = function("main"), quick = function("quick"), slow = function("slow");

	writer_entry(only, AT(0), main, 0);
	writer_wait(only, AT(50), AT(150));
	writer_entry(only, AT(150), quick, 0);
	writer_switch_out(only, 0, AT(200), false);
	writer_switch_in(only, 0, AT(600));
	writer_wait(only, AT(160), AT(660));
	writer_exit(only, AT(670), 0);
	call(only, slow, AT(700), AT(900));
	writer_exit(only, AT(1000), 0);
}

/* A marked call, a loss, and a call that never returns. */
static void write_incomplete(G_GNUC_UNUSED unsigned count)
{
	struct writer_thread *only = thread(PID, "app");
	uint64_t main = function("main"), hot = function("hot"), step = function("step");

	writer_entry(only, AT(0), main, 0);
	writer_entry(only, AT(100), hot, MARK_CHILDREN_UNSEEN);
	writer_exit(only, AT(400), 0);
	writer_lost(only, AT(500), 7);
	call(only, step, AT(600), AT(1000));
}

/* One call of 100 us for each line of stdin, which names it. */
static void write_named(G_GNUC_UNUSED unsigned count)
{
	struct writer_thread *only = thread(PID, "\"</script>\033");
	g_autofree char *line = NULL;
	size_t size = 0;

	for (unsigned i = 0; getline(&line, &size, stdin) > 0; i++)
		call(only, function(g_strchomp(line)), AT(100 * i), AT(100 * i + 100));
}

/* Each level spends 1 us on the way down and 1 us on the way up. */
static void write_deep(unsigned depth)
{
	struct writer_thread *only = thread(PID, "app");
	uint64_t recurse = function("recurse");

	for (unsigned i = 0; i < depth; i++)
		writer_entry(only, AT(i), recurse, 0);
	for (unsigned i = 0; i < depth; i++)
		writer_exit(only, AT(depth + 1 + i), 0);
}

/* A random tree up to 30 deep, of `calls` calls to 500 functions. */
static void write_busy(unsigned calls)
{
	struct writer_thread *only = thread(PID, "app");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t functions[500], time = START;

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		g_autofree char *name = g_strdup_printf("app::Service::method%zu", i);

		functions[i] = function(name);
	}
	for (unsigned depth = 0; calls || depth; time += g_rand_int_range(random, 20, 2000)) {
		if (calls && (!depth || (depth < 30 && g_rand_boolean(random)))) {
			writer_entry(only, time,
				     functions[g_rand_int(random) % G_N_ELEMENTS(functions)], 0);
			calls--;
			depth++;
		} else {
			writer_exit(only, time, 0);
			depth--;
		}
		if (writer_wants_flush(writer))
			check(writer_flush(writer));
	}
}

/* Calls of 900 ns under main, one each microsecond. */
static void write_brief(unsigned count)
{
	struct writer_thread *only = thread(PID, "app");
	uint64_t main = function("main"), step = function("step");

	writer_entry(only, START, main, 0);
	for (unsigned i = 0; i < count; i++)
		call(only, step, AT(i), AT(i) + 900);
	writer_exit(only, AT(count), 0);
}

/* Calls of 500 ns under main, where tracing took 400 ns of the time before each record. */
static void write_costly(G_GNUC_UNUSED unsigned count)
{
	struct writer_thread *only = thread(PID, "app");
	uint64_t main = function("main"), step = function("step");

	writer_entry(only, START, main, 0);
	for (unsigned i = 0; i < 100; i++) {
		writer_cost(only, AT(i) + 500, 400);
		writer_entry(only, AT(i) + 500, step, 0);
		writer_cost(only, AT(i + 1), 400);
		writer_exit(only, AT(i + 1), 0);
	}
	writer_exit(only, AT(101), 0);
	writer_set_cost(writer, (struct tracing_cost){ 80000, 800 });
}

static const struct {
	const char *name;
	void (*write)(unsigned count);
} kinds[] = {
	{ "small", write_small },     { "incomplete", write_incomplete },
	{ "named", write_named },     { "deep", write_deep },
	{ "busy", write_busy },	      { "brief", write_brief },
	{ "waiting", write_waiting }, { "costly", write_costly },
};

int main(int argc, char **argv)
{
	struct writer_options options = { .exe_name = "/bin/app",
					  .command_line = getenv("COMMAND_LINE") ?: "app --serve" };

	for (size_t i = 0; argc > 2 && i < G_N_ELEMENTS(kinds); i++) {
		if (!g_str_equal(argv[1], kinds[i].name))
			continue;
		check(writer_new(argv[2], &options, &writer));
		session = writer_add_session(writer, START, PID, 0, options.exe_name);
		writer_set_command_line(session, options.command_line);
		module = writer_add_module(writer, options.exe_name, NULL, 1 << 20);
		kinds[i].write(argc > 3 ? strtoul(argv[3], NULL, 10) : 0);
		check(writer_close(writer));
		writer_free(writer);
		return EXIT_SUCCESS;
	}
	fputs("usage: sample_trace KIND DIRECTORY [COUNT]\n", stderr);
	return EXIT_FAILURE;
}
