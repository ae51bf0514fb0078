#include "user/view/model/gaps.h"

#include "user/base/warnings.h"
#include "user/view/model/caveats.h"

static const struct {
	enum gap gap;
	const char *words;
} gap_words[] = {
	{ GAP_INLINED, "inlined copies unseen" },
	{ GAP_PART_WATCHED, "watched part of the time" },
	{ GAP_STILL_OPEN, "still open" },
	{ GAP_DAMAGE, "trace not whole" },
	{ GAP_LOSS, "data lost" },
	{ GAP_MUTING, "probes muted" },
	{ GAP_SHORTFALL, "something not traced" },
	{ GAP_BROKEN_CHAINS, "broken call chains" },
	{ GAP_NAMES, "names or values missing" },
};

unsigned gaps_of_trace(const struct reader *reader)
{
	struct stream_gaps stream = reader_gaps(reader);
	unsigned gaps = (reader_damage(reader, 0) ? GAP_DAMAGE : 0) |
			(stream.has_loss ? GAP_LOSS : 0) |
			(stream.marks & MARK_MUTED ? GAP_MUTING : 0);
	const char *note;

	for (unsigned i = 0; (note = reader_shortfall(reader, i)); i++) {
		unsigned marks = marks_counted_in(note);

		/* A muted probe also hides calls of functions whose recorded calls have no mark. */
		if (marks & MARK_MUTED)
			gaps |= GAP_MUTING;
		else if (g_str_has_prefix(note, WARNING_PREFIX))
			gaps |= GAP_NAMES;
		else if (!marks)
			gaps |= strstr(note, " were lost") ? GAP_LOSS : GAP_SHORTFALL;
	}
	return gaps;
}

unsigned gaps_of_stream(const struct reader *reader)
{
	struct stream_gaps stream = reader_gaps(reader);

	return gaps_of_trace(reader) | stream.marks | (stream.has_cut_call ? GAP_STILL_OPEN : 0);
}

char *gaps_describe(unsigned gaps)
{
	g_autofree char *marks = marks_describe(gaps);
	GString *text = g_string_new(marks);

	for (size_t i = 0; i < G_N_ELEMENTS(gap_words); i++) {
		if (gaps & gap_words[i].gap)
			g_string_append_printf(text, "%s%s", text->len ? ", " : "",
					       gap_words[i].words);
	}
	return g_string_free(text, !text->len);
}
