#include "user/view/text/gap_marks.h"

#include <math.h>

#include "user/base/text.h"
#include "user/view/output/format.h"

char gaps_sign(unsigned gaps)
{
	if (gaps & GAPS_OF_CALLS)
		return '!';
	return gaps & ~GAP_NAMES ? '?' : ' ';
}

void gaps_explain_signs(unsigned gaps)
{
	g_autofree char *own = gaps_describe(gaps & GAPS_OF_CALLS);
	g_autofree char *shared = gaps_describe(gaps & ~(GAPS_OF_CALLS | GAP_NAMES));

	if (own)
		notice("figures with ! include incomplete calls (%s)", own);
	if (shared)
		notice("figures with ? may lack calls (%s)", shared);
}

/* It is rounded down, so that only the whole is 100%. */
void output_watched_share(struct output *output, uint64_t unwatched_ns, uint64_t recorded_ns)
{
	double share = unwatched_ns ? 1 - MIN((double)unwatched_ns / recorded_ns, 1) : 1;

	output_printf(output, "%g%%", floor(1000 * share) / 10);
}

void gaps_put(struct record_writer *writer, unsigned gaps)
{
	g_autofree char *words = gaps_describe(gaps);

	record_put_flag(writer, "complete", !gaps);
	record_put_text(writer, "caveats", words);
}

unsigned damage_print(struct output *output, const struct reader *reader, unsigned first)
{
	for (const char *damage; (damage = reader_damage(reader, first)); first++)
		output_printf(output, "# INCOMPLETE: %s\n", damage);
	return first;
}

void overhead_explain_sign(struct output *output)
{
	output_text(output, "# " OVERHEAD_LEGEND "\n");
}

void output_self_time(struct output *output, uint64_t self_ns, uint64_t overhead_ns)
{
	if (self_ns || !overhead_ns)
		output_duration(output, self_ns);
	else
		output_printf(output, "%*s", DURATION_WIDTH, "0.000 us");
}
