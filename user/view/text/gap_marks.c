#include "user/view/text/gap_marks.h"

#include "user/base/text.h"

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
