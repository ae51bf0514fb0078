/* Folded stacks, the input of flamegraph.pl and speedscope: "main;work 12". */
#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/export/formats/formats.h"
#include "user/export/stacks.h"
#include "user/trace/parse/files.h"
#include "user/view/output/format.h"

#define SAMPLES_WANTED 1e6

static uint64_t sample_period(const struct export_job *job)
{
	if (job->profile)
		return job->profile->kind == SAMPLE_ON_CPU ? 0 : NS_PER_US;
	const char *elapsed = reader_info(job->reader, "elapsed_time");
	double length_ns = elapsed ? g_ascii_strtod(elapsed, NULL) * NS_PER_SEC
				   : (double)(job->last_time - job->first_time);
	uint64_t period = NS_PER_US;

	while (period < NS_PER_SEC && period * SAMPLES_WANTED < length_ns)
		period *= 10;
	return period;
}

/* The format has no quoting, so a ; in a name is escaped like an unprintable byte. */
static void write_frame(struct output *output, const char *name)
{
	for (const char *stop; (stop = strchr(name, ';')); name = stop + 1) {
		output_bytes(output, name, stop - name);
		output_text(output, "\\x3b");
	}
	output_text(output, name);
}

static void write_frames(struct output *output, const struct stack *stack, bool is_damaged)
{
	/* The warning is a frame, because tools that read this format show nothing else. */
	if (is_damaged)
		output_text(output, "[incomplete trace];");
	for (unsigned i = 0; i < stack->depth; i++) {
		write_frame(output, function_label(stack->frames[i]));
		output_char(output, i + 1 < stack->depth ? ';' : ' ');
	}
}

static void write_stack(const struct stack *stack, void *context)
{
	const struct export_job *job = context;

	if (!stack->samples)
		return;
	write_frames(job->output, stack, reader_damage(job->reader, 0));
	output_decimal(job->output, stack->samples);
	output_char(job->output, '\n');
}

void export_folded(struct export_job *job)
{
	AUTO(call_graph) struct call_graph *graph = export_call_graph(job, FORKS_APART);
	g_auto(GStrv) caveats = export_caveats(job);

	stacks_walk(graph, job->options->sample_ns ?: sample_period(job), write_stack, job);
	/* The format has no comments, so these go to stderr, unless the reader printed them. */
	for (char **caveat = caveats; *caveat; caveat++)
		trace_warn("%s", *caveat);
}

/* The two graphs of a diff have one shape, so their walks visit the same stacks in one order. */
struct diff_walk {
	struct output *output;
	bool is_damaged;
	GArray *base_samples; /* uint64_t, by stack */
	unsigned written;
};

static void keep_samples(const struct stack *stack, void *context)
{
	g_array_append_vals(((struct diff_walk *)context)->base_samples, &stack->samples, 1);
}

static void write_both(const struct stack *stack, void *context)
{
	struct diff_walk *walk = context;
	uint64_t base = g_array_index(walk->base_samples, uint64_t, walk->written++);

	if (!base && !stack->samples)
		return;
	write_frames(walk->output, stack, walk->is_damaged);
	output_decimal(walk->output, base);
	output_char(walk->output, ' ');
	output_decimal(walk->output, stack->samples);
	output_char(walk->output, '\n');
}

/* "main;work 12 30", as flamegraph.pl takes it. The counts are of time, as frequencies may differ.
 */
void export_folded_diff(const struct export_diff *diff, const struct export_options *options,
			struct output *output)
{
	g_autoptr(GArray) base_samples = ARRAY_NEW(uint64_t);
	g_auto(GStrv) caveats = export_diff_caveats(diff);
	struct diff_walk walk = { output, export_diff_gaps(diff) & GAP_DAMAGE, base_samples, 0 };
	uint64_t sample_ns = options->sample_ns ?: NS_PER_US;

	stacks_walk(diff->merged->graphs[DIFF_COLUMN_BASE], sample_ns, keep_samples, &walk);
	stacks_walk(diff->merged->graphs[DIFF_COLUMN_OTHER], sample_ns, write_both, &walk);
	if (diff->scale_text)
		notice("%s", diff->scale_text);
	for (char **caveat = caveats; *caveat; caveat++)
		trace_warn("%s", *caveat);
}
