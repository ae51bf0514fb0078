#include "user/view/text/report_histogram.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/view/model/gaps.h"
#include "user/view/model/overhead.h"
#include "user/view/output/format.h"

#define BAR_WIDTH 40

static unsigned octave_of(uint64_t ns)
{
	return 63 - __builtin_clzll(ns | 1);
}

GArray *report_histogram_bins(const struct function_row *row)
{
	GArray *bins = ARRAY_NEW(struct latency_bin);

	for (unsigned power = octave_of(row->total.min_ns);
	     power < 64 && power <= octave_of(row->total.max_ns); power++) {
		struct latency_bin bin = { power ? UINT64_C(1) << power : 0,
					   power < 63 ? UINT64_C(2) << power : UINT64_MAX,
					   histogram_count_octave(&row->histogram, power) };

		g_array_append_val(bins, bin);
	}
	return bins;
}

/* Other views leave 0 blank, which here would read as a missing figure. */
static void print_time(struct output *output, const char *label, uint64_t ns)
{
	output_text(output, label);
	if (ns)
		output_duration(output, ns);
	else
		output_text(output, "  0.000 us");
}

void report_histogram_print(struct output *output, const struct function_row *row,
			    unsigned trace_gaps)
{
	g_autoptr(GArray) bins = report_histogram_bins(row);
	g_autofree char *gaps = gaps_describe(row->gaps | trace_gaps);
	uint64_t tallest = 1;

	output_printf(output, "# Latency of '%s' (%" PRIu64 " %s%s%s)\n",
		      function_label(row->function), row->calls, row->calls == 1 ? "call" : "calls",
		      gaps ? "; incomplete: " : "", gaps ?: "");
	print_time(output, "#  min ", row->total.min_ns);
	print_time(output, "   avg ", row->all_calls_ns / row->calls);
	print_time(output, "   max ", row->total.max_ns);
	print_time(output, "\n#  p50 ", function_row_percentile(row, 50));
	print_time(output, "   p90 ", function_row_percentile(row, 90));
	print_time(output, "   p99 ", function_row_percentile(row, 99));
	output_text(output, "\n        From       Below       Calls  Distribution\n"
			    "  ==========  ==========  ==========  ");
	output_repeat(output, '=', BAR_WIDTH);
	output_char(output, '\n');
	ARRAY_FOREACH (struct latency_bin, bin, bins)
		tallest = MAX(tallest, bin->calls);
	ARRAY_FOREACH (struct latency_bin, bin, bins) {
		print_time(output, "  ", bin->from_ns);
		print_time(output, "  ", bin->below_ns);
		output_printf(output, "  %10" PRIu64 "%s", bin->calls, bin->calls ? "  " : "");
		/* Rounded up, so that a lone outlier has a bar. */
		output_repeat(output, '#', (bin->calls * BAR_WIDTH + tallest - 1) / tallest);
		output_char(output, '\n');
	}
	if (is_mostly_overhead(row->total_ns, row->overhead_ns))
		output_text(output, "# these times are " OVERHEAD_WORDS "\n");
}
