#include "user/view/text/replay_sleeps.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/view/output/format.h"

#define SLEEPS_SHOWN 4

struct sleep_sum {
	const char *name;
	uint64_t count;
	uint64_t total_ns;
	uint64_t longest_ns;
};

struct sleep_run {
	uint64_t length;
	bool is_in_summed_sleep;
	struct replay_comment place;
	struct sleep_sum sums[2]; /* blocked, then pre-empted */
};

struct replay_sleeps {
	struct comment_printer printer;
	GArray *runs; /* by task */
};

struct replay_sleeps *replay_sleeps_new(struct comment_printer printer)
{
	struct replay_sleeps *sleeps = g_new(struct replay_sleeps, 1);

	*sleeps = (struct replay_sleeps){ printer, ARRAY_NEW(struct sleep_run) };
	return sleeps;
}

void replay_sleeps_free(struct replay_sleeps *sleeps)
{
	if (!sleeps)
		return;
	g_array_unref(sleeps->runs);
	g_free(sleeps);
}

static void print_sums(const struct replay_sleeps *sleeps, struct sleep_run *run)
{
	for (struct sleep_sum *sum = run->sums; sum < run->sums + G_N_ELEMENTS(run->sums); sum++) {
		if (!sum->count)
			continue;
		struct replay_comment comment = run->place;
		g_autofree char *longest = duration_text(sum->longest_ns);
		g_autofree char *text = g_strdup_printf("%s: %" PRIu64 " more, the longest %s",
							sum->name, sum->count, longest);

		comment.duration_ns = sum->total_ns;
		comment.text = text;
		sleeps->printer.print(sleeps->printer.context, &comment);
		*sum = (struct sleep_sum){ 0 };
	}
}

static void add_to_sum(struct sleep_run *run, const struct event *exit)
{
	struct sleep_sum *sum = &run->sums[exit->function->kind == FUNCTION_PREEMPTED];

	run->place = (struct replay_comment){ exit->task, exit->indent, .time = exit->time };
	sum->name = exit->function->name;
	sum->count++;
	sum->total_ns += exit->total_ns;
	sum->longest_ns = MAX(sum->longest_ns, exit->total_ns);
}

bool replay_sleeps_add(struct replay_sleeps *sleeps, const struct event *event, bool may_sum)
{
	struct sleep_run *run = ARRAY_SLOT(struct sleep_run, sleeps->runs, event->task->index);

	/* A wait for the tracer has no line, so it ends no run. */
	if (event->kind == EVENT_WAIT)
		return false;
	if (!event->function || !function_is_off_cpu(event->function)) {
		print_sums(sleeps, run);
		run->length = 0;
		return false;
	}
	if (event->kind == EVENT_ENTRY)
		return run->is_in_summed_sleep = ++run->length > SLEEPS_SHOWN && may_sum;
	/* A sleep whose end is not known has no length to add. */
	if (run->is_in_summed_sleep && !event->made_up && !event->switched_off && !event->marks) {
		add_to_sum(run, event);
		return true;
	}
	return false;
}

void replay_sleeps_flush(struct replay_sleeps *sleeps)
{
	ARRAY_FOREACH (struct sleep_run, run, sleeps->runs)
		print_sums(sleeps, run);
}
