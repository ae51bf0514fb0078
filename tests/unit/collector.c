/* The shadow stack and the call filter, fed with made-up hits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <inttypes.h>

#include "user/calls/shadow_stack.h"
#include "user/plan/model/muting.h"

#define STACK 0x7f0000000000
#define FIBER_STACK 0x500000
/* The frame address of a call at this depth. */
#define AT(depth) (STACK - 0x100 * (depth))

/* Functions are named by a letter. A call is written "a(10 ... )20", with its times and marks. */
static struct world {
	struct runtime_ops runtime;
	struct module module;
	struct function functions[128];
	struct function_plan plans[128];
	struct selection selections[128];
	struct mute_state mutings[128];
	char names[128][2];
	GPtrArray *probes;
	struct filter_options options;
	struct selector *selector;
	struct filter_state state;
	struct call_filter *filter;
	struct suspended *suspended;
	struct shadow_stack *stack;
	GString *text;
	unsigned results; /* exits that would take one from their hit */
} world;

static void write_marks(unsigned marks)
{
	static const char *const names[] = { "earlier", "partial",   "guessed",
					     "muted",	"suspended", "resumed" };

	for (size_t bit = 0; bit < G_N_ELEMENTS(names); bit++) {
		if (marks & (1 << bit))
			g_string_append_printf(world.text, ":%s", names[bit]);
	}
}

static void write_entry(G_GNUC_UNUSED void *thread, uint64_t time, struct function *function,
			unsigned marks, G_GNUC_UNUSED uint64_t cost_ns,
			G_GNUC_UNUSED const struct entry_details *details)
{
	g_string_append_printf(world.text, " %s(%" PRIu64, function->name, time);
	write_marks(marks);
}

static void write_exit(G_GNUC_UNUSED void *thread, uint64_t time,
		       G_GNUC_UNUSED struct function *function, unsigned marks,
		       G_GNUC_UNUSED uint64_t cost_ns, bool seen_returning)
{
	world.results += seen_returning;
	g_string_append_printf(world.text, " )%" PRIu64, time);
	write_marks(marks);
}

static void write_loss(G_GNUC_UNUSED void *thread, G_GNUC_UNUSED uint64_t time, uint64_t calls)
{
	g_string_append_printf(world.text, " lost=%" PRIu64, calls);
}

static int set_up(G_GNUC_UNUSED void **state)
{
	static const struct call_sink sink = { .entry = write_entry,
					       .exit = write_exit,
					       .lost = write_loss };

	world = (struct world){ .module.runtime = &world.runtime,
				.probes = g_ptr_array_new_with_free_func(probe_free),
				.suspended = suspended_new(),
				.text = g_string_new(NULL) };
	for (int letter = 'a'; letter <= 'z'; letter++) {
		world.names[letter][0] = letter;
		world.functions[letter] = (struct function){ .module = &world.module,
							     .name = world.names[letter],
							     .plan = &world.plans[letter],
							     .selection = &world.selections[letter],
							     .muting = &world.mutings[letter] };
		world.plans[letter].exits_watched = true;
	}
	assert_null(selector_new(&world.options, &world.selector));
	world.state = filter_state_initial(&world.options, world.selector, &sink);
	world.filter = call_filter_new(&world.state, NULL);
	world.stack = shadow_stack_new(world.filter, world.suspended);
	return 0;
}

static int tear_down(G_GNUC_UNUSED void **state)
{
	shadow_stack_free(world.stack);
	call_filter_free(world.filter);
	suspended_free(world.suspended);
	selector_free(world.selector);
	g_ptr_array_unref(world.probes);
	for (size_t i = 0; i < G_N_ELEMENTS(world.mutings); i++)
		mute_state_clear(&world.mutings[i]);
	g_string_free(world.text, TRUE);
	return 0;
}

static struct probe *probe_in(int owner, enum probe_role role)
{
	struct probe *probe = g_new(struct probe, 1);

	*probe = (struct probe){ .owner = &world.functions[owner], .roles = role };
	g_ptr_array_add(world.probes, probe);
	return probe;
}

static void hit(uint64_t time, const struct probe *probe, uint64_t frame, int callee)
{
	static const struct return_site return_site;
	struct function *function = callee ? &world.functions[callee] : NULL;

	shadow_stack_hit(world.stack, &(struct hit){ .probe = probe,
						     .time = time,
						     .frame = frame,
						     .stack_pointer = frame - 0x100,
						     .callee = { function, function },
						     .return_address = frame,
						     .return_site = &return_site });
}

static void enter(uint64_t time, int function, uint64_t frame)
{
	hit(time, probe_in(function, ROLE_ENTRY), frame, 0);
}

static void leave(uint64_t time, int function, uint64_t frame)
{
	hit(time, probe_in(function, ROLE_LEAVE), frame, 0);
}

/* Returns the resume site. */
static struct probe *call(uint64_t time, int caller, uint64_t frame, int callee)
{
	struct probe *site = probe_in(caller, ROLE_CALL);

	site->resume = probe_in(caller, ROLE_RESUME);
	hit(time, site, frame, callee);
	return site->resume;
}

#define assert_calls(expected) assert_string_equal(world.text->str, " " expected)

static void a_tail_callee_ends_with_its_caller(G_GNUC_UNUSED void **state)
{
	enter(1, 'm', AT(0));
	struct probe *back = call(2, 'm', AT(0), 'a');

	hit(3, probe_in('a', ROLE_TAIL), AT(1), 0); /* not taken */
	hit(4, probe_in('a', ROLE_TAIL), AT(1), 'b');
	hit(5, back, AT(0), 0);
	leave(6, 'm', AT(0));
	assert_calls("m(1 a(2 b(4 )5 )5 )6");
}

static void hits_from_outside_the_scope_are_dropped(G_GNUC_UNUSED void **state)
{
	hit(2, call(1, 'a', AT(3), 'b'), AT(3), 0);
	enter(3, 'm', AT(0));
	struct probe *back = call(4, 'm', AT(0), 'x');

	/* x is a leaf, and what it calls happens to have probes. */
	hit(6, call(5, 'a', AT(2), 'b'), AT(2), 0);
	hit(7, back, AT(0), 0);
	assert_calls("m(3 x(4 )7");
}

static void a_hit_further_out_ends_unwound_frames(G_GNUC_UNUSED void **state)
{
	enter(1, 'm', AT(0));
	call(2, 'm', AT(0), 'a');
	call(3, 'a', AT(1), 'b');
	call(4, 'm', AT(0), 'c');
	assert_calls("m(1 a(2 b(3 )4 )4 c(4");
}

static void a_missing_return_is_marked_unless_a_throw_explains_it(G_GNUC_UNUSED void **state)
{
	enter(1, 'm', AT(0));
	enter(2, 'a', AT(1));
	enter(3, 'b', AT(2));
	hit(4, probe_in('u', ROLE_THROW), AT(4), 0);
	enter(5, 'c', AT(1));
	enter(6, 'd', AT(3));
	enter(7, 'e', AT(2));
	assert_calls("m(1 a(2 b(3 )5 )5 c(5 d(6 )7:guessed e(7");
}

static void a_loss_is_counted_and_later_durations_are_right(G_GNUC_UNUSED void **state)
{
	enter(1, 'm', AT(0));
	call(2, 'm', AT(0), 'a');
	shadow_stack_lose(world.stack, 3, 5, AT(0));
	/* The call of b was among the lost, so its own call has no place. */
	hit(11, call(10, 'b', AT(1), 'c'), AT(1), 0);
	hit(25, call(20, 'm', AT(0), 'd'), AT(0), 0);
	leave(30, 'm', AT(0));
	assert_calls("m(1 a(2 )3:partial:guessed lost=5 lost=1 d(20 )25 )30:partial");
}

static void a_change_of_stack_suspends_and_resumes(G_GNUC_UNUSED void **state)
{
	world.plans['s'].switches_stacks = true;
	enter(1, 'm', AT(0));
	struct probe *to_main = call(2, 'm', AT(0), 's');

	enter(3, 'f', FIBER_STACK);
	struct probe *to_fiber = call(4, 'f', FIBER_STACK, 's');

	hit(5, to_main, AT(0), 0);
	call(6, 'm', AT(0), 's');
	hit(7, to_fiber, FIBER_STACK, 0);
	assert_calls(
		"m(1 s(2 )3:suspended )3:suspended f(3 s(4 )5:suspended )5:suspended"
		" m(5:resumed s(5:resumed )5 s(6 )7:suspended )7:suspended f(7:resumed s(7:resumed )7");
}

static void a_tail_chain_is_capped(G_GNUC_UNUSED void **state)
{
	enter(1, 'm', AT(0));
	struct probe *back = call(1, 'm', AT(0), 'a');

	for (int i = 0; i < 1000; i++)
		hit(1, probe_in('a' + i % 2, ROLE_TAIL), AT(1), 'b' - i % 2);
	assert_int_equal(shadow_stack_frames(world.stack)->len, 2 + 256);
	g_auto(GStrv) calls = g_strsplit(world.text->str, "(", -1);
	g_auto(GStrv) guessed = g_strsplit(world.text->str, "guessed", -1);

	assert_int_equal(g_strv_length(calls) - 1, 2 + 1000);
	assert_int_equal(g_strv_length(guessed) - 1, 1000 - 256);
	hit(2, back, AT(0), 0);
	assert_int_equal(shadow_stack_frames(world.stack)->len, 1);
}

static void the_time_filter_keeps_long_calls_and_their_callers(G_GNUC_UNUSED void **state)
{
	world.state.outermost.min_time_ns = 10;
	enter(0, 'm', AT(0));
	hit(10, call(1, 'm', AT(0), 'a'), AT(0), 0);
	assert_int_equal(world.text->len, 0);
	hit(30, call(20, 'm', AT(0), 'b'), AT(0), 0);
	call(40, 'm', AT(0), 'c');
	call(55, 'c', AT(1), 'd');
	shadow_stack_finish(world.stack, 60);
	assert_calls("m(0 b(20 )30 c(40");
}

static void a_call_that_may_have_returned_is_not_left_open(G_GNUC_UNUSED void **state)
{
	enter(1, 'm', AT(0));
	call(2, 'm', AT(0), 'a')->muted = true;
	shadow_stack_finish(world.stack, 9);
	assert_calls("m(1 a(2 )9:guessed");
}

static void a_return_does_not_give_its_result_to_a_callee(G_GNUC_UNUSED void **state)
{
	enter(1, 'm', AT(0));
	struct probe *back = call(2, 'm', AT(0), 'a');

	back->roles |= ROLE_LEAVE;
	back->sees_result = RESULT_OF_OWNER;
	shadow_stack_hold(world.stack, &(struct hit){ .probe = back, .time = 3, .frame = AT(0) });
	assert_int_equal(world.results, 0);
	hit(4, back, AT(0), 0);
	assert_int_equal(world.results, 1);
	assert_calls("m(1 a(2 )3 )4");
}

static void a_call_that_ended_before_its_caller_is_not_resumed(G_GNUC_UNUSED void **state)
{
	struct probe *root = probe_in('m', ROLE_CALL), *last = probe_in('a', ROLE_CALL);

	root->standalone = last->ends_with_caller = true;
	root->resume = probe_in('m', ROLE_RESUME);
	hit(1, root, AT(0), 'a');
	hit(2, last, AT(1), 'b');
	/* The return got a probe after all. */
	hit(3, probe_in('a', ROLE_RESUME), AT(1), 0);
	hit(4, root->resume, AT(0), 0);
	/* Another path in m leads there too. */
	hit(5, root->resume, AT(0), 0);
	assert_calls("a(1 b(2 )3 )4");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_tail_callee_ends_with_its_caller),
		TEST(hits_from_outside_the_scope_are_dropped),
		TEST(a_hit_further_out_ends_unwound_frames),
		TEST(a_missing_return_is_marked_unless_a_throw_explains_it),
		TEST(a_loss_is_counted_and_later_durations_are_right),
		TEST(a_change_of_stack_suspends_and_resumes),
		TEST(a_tail_chain_is_capped),
		TEST(a_return_does_not_give_its_result_to_a_callee),
		TEST(a_call_that_ended_before_its_caller_is_not_resumed),
		TEST(the_time_filter_keeps_long_calls_and_their_callers),
		TEST(a_call_that_may_have_returned_is_not_left_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
