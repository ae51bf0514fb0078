/* Writes a trace with values, events, a stack and wake-ups: detailed_trace DIRECTORY [BASE]. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/scripted_trace.h"
#include "user/base/units.h"

#define PID 100
#define SYMBOL_SIZE 16
#define AT(us) (NS_PER_SEC + (us)*NS_PER_US)
#define PAYLOAD(literal, mask) \
	(&(struct call_details){ .values = { literal, sizeof(literal) - 1, mask } })
#define EVENT(thread, us, ...) writer_event(thread, AT(us), &(struct named_event){ __VA_ARGS__ })

static struct writer_session *session;
static struct writer_module *module;
static uint64_t base = 0x400000;

static uint64_t function(struct writer_symbol symbol)
{
	static unsigned count;

	symbol.offset = symbol.offset ?: ++count * SYMBOL_SIZE;
	symbol.size = SYMBOL_SIZE;
	symbol.type = symbol.type ?: 'T';
	return writer_add_symbol(session, module, base, &symbol);
}

static void call(struct writer_thread *thread, unsigned us, uint64_t address,
		 const struct call_details *arguments, const struct call_details *result)
{
	writer_entry_with(thread, AT(us), address, 0, arguments);
	writer_exit_with(thread, AT(us + 5), 0, result);
}

static void write_values(struct writer_thread *thread)
{
	struct writer_symbol import = { .name = "open",
					.offset = 0x1000,
					.type = 'P',
					.argument_spec = "arg1/s,arg2/i32,fparg1/32",
					.return_spec = "retval/i64" };
	uint64_t open = function(import);

	call(thread, 10, open, PAYLOAD("\3\0a.c\0\0\0\xfe\xff\xff\xff\0\0\xc0\x3f", 0),
	     PAYLOAD("\3\0\0\0\0\0\0\0", 0));
	call(thread, 20, open, PAYLOAD("\5\0\"\\\n\033\xff\0\7\0\0\0\0\0\0\0", 4),
	     PAYLOAD("\0\0\0\0\0\0\0\0", 1));
	call(thread, 30, open, PAYLOAD("\x08\0\x34\x12\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0", 1), NULL);
	/* The same address with other specs, and two functions whose names and enums clash. */
	import.argument_spec = "arg1/x16";
	call(thread, 40, function(import), PAYLOAD("\xef\xbe\0\0", 0), NULL);
	call(thread, 50,
	     function((struct writer_symbol){ .name = "set",
					      .argument_spec = "arg1/e:mode",
					      .enums = "enum mode {OFF=0,ON=1}" }),
	     PAYLOAD("\1\0\0\0\0\0\0\0", 0), NULL);
	call(thread, 60,
	     function((struct writer_symbol){ .name = "set",
					      .argument_spec = "arg1/c,arg2/e:mode",
					      .enums = "enum mode {READ=1,WRITE=2}" }),
	     PAYLOAD("x\0\0\0\1\0\0\0\0\0\0\0", 0), NULL);
}

static void write_spans(struct writer_thread *thread)
{
	uint64_t work = function((struct writer_symbol){ .name = "work" });

	EVENT(thread, 100, .phase = EVENT_PHASE_BEGIN, .name = "v8:gc", .arguments = "scavenge");
	EVENT(thread, 110, .phase = EVENT_PHASE_END, .name = "v8:gc");
	EVENT(thread, 120, .phase = EVENT_PHASE_BEGIN, .name = "v8:compile");
	call(thread, 125, work, NULL, NULL);
	EVENT(thread, 140, .phase = EVENT_PHASE_END, .name = "v8:compile");
	writer_entry(thread, AT(150), work, 0);
	EVENT(thread, 155, .phase = EVENT_PHASE_BEGIN, .name = "v8:trace", .title = "Straddle",
	      .category = "v8");
	writer_exit(thread, AT(160), 0);
	EVENT(thread, 170, .phase = EVENT_PHASE_END, .name = "v8:trace", .title = "Straddle",
	      .category = "v8");
	EVENT(thread, 180, .phase = EVENT_PHASE_ASYNC_BEGIN, .name = "v8:trace", .title = "Read",
	      .category = "node.fs", .id = 7);
}

static void sleep_until(struct writer_thread *thread, unsigned us, struct wakeup wakeup)
{
	writer_switch_out(thread, 0, AT(us - 20), false);
	wakeup.time = AT(us - 3);
	writer_wakeup(thread, AT(us), &wakeup);
	writer_switch_in(thread, 0, AT(us));
}

static void write_sleeps(struct writer_thread *thread)
{
	static const struct stack_frame frames[] = { { "_ZN4node2fs4ReadEv", "node", .line = 0 },
						     { "handler", "/srv/\033app.js", .line = 42 },
						     { "[js]", NULL, .line = 0 } };

	writer_entry_with(
		thread, AT(200), function((struct writer_symbol){ .name = "read" }), 0,
		&(struct call_details){ .frames = frames, .frame_count = G_N_ELEMENTS(frames) });
	sleep_until(thread, 230, (struct wakeup){ .tid = PID + 1, .pid = PID, .name = "worker" });
	sleep_until(thread, 260, (struct wakeup){ .tid = 900, .pid = 900, .name = "other\n" });
	sleep_until(thread, 290, (struct wakeup){ .waker = WAKER_TIMER });
	writer_exit(thread, AT(300), 0);
}

int main(int argc, char **argv)
{
	struct writer_options options = { .exe_name = "/bin/app", .command_line = "app" };
	AUTO(writer) struct writer *writer = NULL;

	g_assert(argc > 1);
	if (argc > 2)
		base = strtoull(argv[2], NULL, 0);
	must_succeed(writer_new(argv[1], &options, &writer));
	session = writer_add_session(writer, AT(0), PID, 0, options.exe_name);
	module = writer_add_module(writer, options.exe_name, NULL, 1 << 20);
	struct writer_thread *first = writer_add_thread(writer, AT(0), PID, PID);
	struct writer_thread *second = writer_add_thread(writer, AT(0), PID, PID + 1);

	EVENT(second, 1, .phase = EVENT_PHASE_END, .name = "v8:gc");
	writer_entry(first, AT(2), function((struct writer_symbol){ .name = "main" }), 0);
	EVENT(first, 3, .name = "app:start", .arguments = "1, \"</b>\033\"");
	write_values(first);
	write_spans(first);
	write_sleeps(first);
	writer_exit(first, AT(400), 0);
	EVENT(second, 500, .phase = EVENT_PHASE_ASYNC_END, .name = "v8:trace", .title = "Read",
	      .category = "node.fs", .id = 7);
	EVENT(second, 510, .phase = EVENT_PHASE_BEGIN, .name = "v8:gc");
	writer_set_cost(writer, (struct tracing_cost){ 25000, 2500 });
	must_succeed(writer_close(writer));
	return EXIT_SUCCESS;
}
