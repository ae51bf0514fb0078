#include "user/view/text/replay_estimates.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/view/estimates/estimate_tree.h"
#include "user/view/output/format.h"
#include "user/view/text/replay_sleeps.h"

#define BRANCH_PERCENT_MIN 5
/* Outside calls, a thread is shown if it has this share of the busiest thread's samples. */
#define THREAD_PERCENT_MIN 10
/* A frame only passes the time on if one callee has this share of it. */
#define PASSING_PERCENT 90
/* Of a chain of such frames, these many are shown at each end. */
#define CHAIN_ENDS 2
/* With fewer samples than this, their time is too rough to print. */
#define SAMPLES_FOR_TIME 10

/* In a live replay, a call that goes on shows its samples after a period that doubles. */
#define FIRST_PERIOD_NS NS_PER_SEC
#define LAST_PERIOD_NS (8 * NS_PER_SEC)
/* With -F, what runs outside the calls is not what the user watches. */
#define OUTSIDE_ROOTS_PERIOD_NS (600 * NS_PER_SEC)

/* The samples of one call, or of one thread outside its calls, that are not yet printed. */
struct block {
	struct estimate_tree tree;
	const struct trace_task *task;
	struct hanging_call call; /* as it was last seen; without a function outside calls */
	uint64_t first_time;
	uint64_t last_time;
	bool has_found_callees;
	GList link;
};

struct replay_estimates {
	struct sample_hanger *hanger;
	struct comment_printer printer;
	struct replay_sleeps *sleeps; /* NULL if every sleep is wanted */
	uint64_t min_ns;
	GQueue open;	     /* the blocks of open calls */
	GQueue outside;	     /* the other blocks */
	GHashTable *by_task; /* those too */
	struct block *ended;
	GArray *samples_of_tasks;
	uint64_t most_samples;
	uint64_t lost_shown;

	bool has_roots;
	uint64_t complete_until;
	uint64_t period_ns;
	uint64_t printed_at;
	uint64_t outside_printed_at;
};

struct error *replay_estimates_new(const struct reader *reader, const struct trace_source *source,
				   const struct view_options *options,
				   struct comment_printer printer, struct replay_estimates **out)
{
	struct replay_estimates estimates = { .printer = printer,
					      .min_ns = source->filter.min_time_ns,
					      .has_roots = options->recording_has_roots,
					      .period_ns = FIRST_PERIOD_NS };

	TRY(sample_hanger_new(reader, source, &estimates.hanger));
	if (!estimates.hanger)
		return NULL;
	if (!options->wakeups && !estimates.min_ns)
		estimates.sleeps = replay_sleeps_new(printer);
	estimates.by_task = table_new(NULL);
	estimates.samples_of_tasks = ARRAY_NEW(uint64_t);
	*out = g_memdup2(&estimates, sizeof(estimates));
	return NULL;
}

static void block_free(struct block *block)
{
	estimate_tree_clear(&block->tree);
	g_free(block);
}

static void free_blocks(GQueue *blocks)
{
	while (blocks->length)
		block_free(g_queue_pop_head_link(blocks)->data);
}

void replay_estimates_free(struct replay_estimates *estimates)
{
	if (!estimates)
		return;
	free_blocks(&estimates->open);
	free_blocks(&estimates->outside);
	g_clear_pointer(&estimates->ended, block_free);
	g_hash_table_unref(estimates->by_task);
	g_array_unref(estimates->samples_of_tasks);
	replay_sleeps_free(estimates->sleeps);
	sample_hanger_free(estimates->hanger);
	g_free(estimates);
}

static struct block *block_of(struct replay_estimates *estimates, const struct hung_sample *sample)
{
	struct block *block = sample->call ? sample->call->data
					   : g_hash_table_lookup(estimates->by_task, sample->task);

	if (block)
		return block;
	block = g_new0(struct block, 1);
	block->task = sample->task;
	block->link.data = block;
	g_queue_push_tail_link(sample->call ? &estimates->open : &estimates->outside, &block->link);
	if (sample->call)
		sample->call->data = block;
	else
		g_hash_table_insert(estimates->by_task, (void *)sample->task, block);
	return block;
}

static void add_samples(struct replay_estimates *estimates, uint64_t until)
{
	struct hung_sample sample;

	while (sample_hanger_next(estimates->hanger, until, &sample)) {
		struct block *block = block_of(estimates, &sample);
		uint64_t *count =
			ARRAY_SLOT(uint64_t, estimates->samples_of_tasks, sample.task->index);

		if (sample.call)
			block->call = *sample.call;
		if (!block->tree.samples)
			block->first_time = sample.time;
		block->last_time = sample.time;
		block->has_found_callees |= sample.finding > FOUND_KERNEL;
		estimate_tree_add(&block->tree, &sample);
		++*count;
		estimates->most_samples = MAX(estimates->most_samples, *count);
	}
}

G_GNUC_PRINTF(4, 5)
static void print_line(const struct replay_estimates *estimates, const struct block *block,
		       unsigned level, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);
	struct replay_comment comment = {
		.task = block->task,
		.indent = level + (block->call.function ? block->call.indent + 1 : 0),
		.time = block->last_time,
		.text = text,
	};

	estimates->printer.print(estimates->printer.context, &comment);
}

static unsigned percent_in(const struct block *block, const struct estimate_node *node)
{
	return MAX(100.0 * node->total_ns / MAX(block->tree.root.total_ns, 1) + 0.5, 1);
}

static bool passes_on(const struct estimate_node *node)
{
	const struct estimate_node *callee = node->first_child;

	return callee && !callee->next_sibling && node->function->origin != ORIGIN_SCRIPT &&
	       callee->total_ns >= node->total_ns / 100 * PASSING_PERCENT;
}

/* `chain` counts the frames just above `node` that pass their time on. */
static void print_branches(const struct replay_estimates *estimates, const struct block *block,
			   const struct estimate_node *node, unsigned level, unsigned chain)
{
	for (; node; node = node->next_sibling) {
		unsigned length = 0;

		for (const struct estimate_node *link = node;
		     chain == CHAIN_ENDS && passes_on(link); link = link->first_child)
			length++;
		if (length > CHAIN_ENDS) {
			print_line(estimates, block, level++, "~ %u more frames",
				   length - CHAIN_ENDS + 1);
			for (; length >= CHAIN_ENDS; length--)
				node = node->first_child;
		}
		print_line(estimates, block, level, "~%u%% %s", percent_in(block, node),
			   function_label(&node->function->function));
		print_branches(estimates, block, node->first_child, level + 1,
			       passes_on(node) ? chain + 1 : 0);
	}
}

/* Empties the block. */
static void print_block(struct replay_estimates *estimates, struct block *block)
{
	struct estimate_tree *tree = &block->tree;
	uint64_t lost = sample_hanger_lost(estimates->hanger) - estimates->lost_shown;
	g_autofree char *time = estimate_text(tree->root.total_ns);
	g_autoptr(GString) title = g_string_new(NULL);

	g_string_printf(title, "~ %" PRIu64 " sample%s ", tree->samples,
			tree->samples == 1 ? "" : "s");
	if (block->call.function)
		g_string_append_printf(title, "in %s", block->call.function->name);
	else
		g_string_append_printf(title, "of %s " OUTSIDE_CALLS, block->task->name);
	if (tree->samples >= SAMPLES_FOR_TIME)
		g_string_append_printf(title, ", %s on the CPU", time);
	estimate_tree_prune(tree, BRANCH_PERCENT_MIN, tree->root.total_ns, estimates->min_ns);
	if (tree->root.first_child) {
		print_line(estimates, block, 0, "%s", title->str);
		print_branches(estimates, block, tree->root.first_child, 0, 0);
	}
	if (tree->root.first_child && lost) {
		print_line(estimates, block, 0, "~ the recording lost %" PRIu64 " sample%s", lost,
			   lost == 1 ? "" : "s");
		estimates->lost_shown += lost;
	}
	estimate_tree_clear(tree);
}

static void print_call(struct replay_estimates *estimates, struct block *block)
{
	if (estimate_tree_adds_to(&block->tree, &block->call,
				  sample_hanger_is_default(estimates->hanger)))
		print_block(estimates, block);
}

static void print_outside(struct replay_estimates *estimates)
{
	for (const GList *item = estimates->outside.head; item; item = item->next) {
		struct block *block = item->data;

		if (block->tree.samples >= SUBSTANTIAL_SAMPLES &&
		    block->tree.samples * 100 >= estimates->most_samples * THREAD_PERCENT_MIN)
			print_block(estimates, block);
	}
	free_blocks(&estimates->outside);
	g_hash_table_remove_all(estimates->by_task);
	g_array_set_size(estimates->samples_of_tasks, 0);
	estimates->most_samples = 0;
}

/* Traces without default samples keep a line for each sleep. */
static bool may_sum_sleep(struct replay_estimates *estimates, const struct event *event)
{
	if (event->kind != EVENT_ENTRY || !function_is_off_cpu(event->function) ||
	    !sample_hanger_is_default(estimates->hanger))
		return false;
	const struct hanging_call *call = sample_hanger_innermost(estimates->hanger, event->task);

	return call && call->data && ((const struct block *)call->data)->has_found_callees;
}

bool replay_estimates_add(struct replay_estimates *estimates, const struct event *event)
{
	add_samples(estimates, sample_hanger_due(estimates->hanger, event));
	if (estimates->sleeps &&
	    replay_sleeps_add(estimates->sleeps, event, may_sum_sleep(estimates, event)))
		return false;
	const struct hanging_call *call = sample_hanger_add(estimates->hanger, event);

	if (call && call->data) {
		estimates->ended = call->data;
		estimates->ended->call = *call;
		g_queue_unlink(&estimates->open, &estimates->ended->link);
	}
	return true;
}

void replay_estimates_print_ended(struct replay_estimates *estimates)
{
	if (!estimates->ended)
		return;
	print_call(estimates, estimates->ended);
	block_free(TAKE(estimates->ended));
}

void replay_estimates_finish(struct replay_estimates *estimates)
{
	add_samples(estimates, UINT64_MAX);
	if (estimates->sleeps)
		replay_sleeps_flush(estimates->sleeps);
	print_outside(estimates);
}

void replay_estimates_update(struct replay_estimates *estimates, uint64_t time)
{
	sample_hanger_update(estimates->hanger);
	estimates->complete_until = time;
}

void replay_estimates_idle(struct replay_estimates *estimates)
{
	/* The reader cannot yet tell whether a call that began less than -t ago is shown. */
	uint64_t now =
		estimates->complete_until - MIN(estimates->complete_until, estimates->min_ns);

	add_samples(estimates, now);
	if (!estimates->printed_at)
		estimates->printed_at = estimates->outside_printed_at = now;
	if (now - estimates->printed_at < estimates->period_ns)
		return;
	if (estimates->sleeps)
		replay_sleeps_flush(estimates->sleeps);
	for (const GList *item = estimates->open.head; item; item = item->next) {
		struct block *block = item->data;

		/* A call that has just begun may well end soon, and then shows them all at once. */
		if (block->first_time + FIRST_PERIOD_NS / 2 <= now)
			print_call(estimates, block);
	}
	if (!estimates->has_roots ||
	    now - estimates->outside_printed_at >= OUTSIDE_ROOTS_PERIOD_NS) {
		print_outside(estimates);
		estimates->outside_printed_at = now;
	}
	estimates->printed_at = now;
	estimates->period_ns = MIN(estimates->period_ns * 2, LAST_PERIOD_NS);
}
