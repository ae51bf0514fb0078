/* Folded stacks, the input of flamegraph.pl and speedscope: "main;work 12". */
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

static void write_stack(const struct stack *stack, void *context)
{
	const struct export_job *job = context;
	struct output *output = job->output;

	if (!stack->samples)
		return;
	/* The warning is a frame, because tools that read this format show nothing else. */
	if (reader_damage(job->reader, 0))
		output_text(output, "[incomplete trace];");
	for (unsigned i = 0; i < stack->depth; i++) {
		write_frame(output, function_label(stack->frames[i]));
		output_char(output, i + 1 < stack->depth ? ';' : ' ');
	}
	output_decimal(output, stack->samples);
	output_char(output, '\n');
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
