#include "user/view/model/caveats.h"

#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/text.h"

#define SPANS_LOSS (1U << MARK_KINDS)
#define LOSS_KIND MARK_KINDS

/*
 * In the order of enum call_mark. `noted_as` is a phrase that identifies the recorder's note about
 * that kind, so that the same thing is not said twice.
 */
static const struct {
	const char *word;
	const char *reason;
	const char *noted_as;
} kinds[MARK_KINDS + 1] = {
	{ "began earlier", "began before tracing", NULL },
	{ "children unseen", "may have unseen children", "calls beneath were not seen" },
	{ "end unseen", "had no return seen", "the return was not seen" },
	{ "muted", "had probes muted", "governor muted" },
	{ "suspended", "left for another stack", "changed stacks" },
	{ "resumed", "came back from another stack", "changed stacks" },
	[LOSS_KIND] = { NULL, "spanned a loss", "calls were lost" },
};
_Static_assert(MARK_RESUMED == 1 << (MARK_KINDS - 1), "a row for each mark");

char *marks_describe(unsigned marks)
{
	GString *text = g_string_new(NULL);

	for (unsigned kind = 0; kind < MARK_KINDS; kind++) {
		if (marks >> kind & 1)
			g_string_append_printf(text, "%s%s", text->len ? ", " : "",
					       kinds[kind].word);
	}
	return g_string_free(text, FALSE);
}

void caveats_clear(struct caveats *caveats)
{
	g_clear_pointer(&caveats->open_at_loss, g_array_unref);
}

static unsigned *open_at_loss(struct caveats *caveats, const struct trace_task *task)
{
	if (!caveats->open_at_loss)
		caveats->open_at_loss = ARRAY_NEW(unsigned);
	return ARRAY_SLOT(unsigned, caveats->open_at_loss, task->index);
}

bool caveats_spans_loss(struct caveats *caveats, const struct event *event)
{
	return caveats->open_at_loss && event->kind == EVENT_EXIT &&
	       event->depth < *open_at_loss(caveats, event->task);
}

void caveats_count(struct caveats *caveats, const struct event *event)
{
	if (event->kind == EVENT_LOST) {
		caveats->lost_records += event->lost;
		*open_at_loss(caveats, event->task) = event->depth;
	}
	if (event->kind != EVENT_EXIT)
		return;
	bool saw_loss = caveats_spans_loss(caveats, event);

	if (saw_loss)
		*open_at_loss(caveats, event->task) = event->depth;
	caveats->calls[(event->marks & (SPANS_LOSS - 1)) | (saw_loss ? SPANS_LOSS : 0)]++;
}

static uint64_t calls_with_any(const struct caveats *caveats, unsigned wanted)
{
	uint64_t count = 0;

	for (unsigned set = 0; set < G_N_ELEMENTS(caveats->calls); set++)
		count += set & wanted ? caveats->calls[set] : 0;
	return count;
}

static unsigned kinds_in(const char *note)
{
	unsigned noted = 0;

	for (unsigned kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		if (kinds[kind].noted_as && strstr(note, kinds[kind].noted_as))
			noted |= 1U << kind;
	}
	return noted;
}

unsigned marks_counted_in(const char *note)
{
	return kinds_in(note) & ~SPANS_LOSS;
}

static unsigned noted_kinds(const struct reader *reader)
{
	unsigned noted = 0;
	const char *note;

	for (unsigned i = 0; reader && (note = reader_note(reader, i)); i++)
		noted |= kinds_in(note);
	return noted;
}

char *caveats_describe(const struct caveats *caveats, const struct reader *notes_shown)
{
	unsigned unsaid = ~noted_kinds(notes_shown);
	uint64_t affected = calls_with_any(caveats, unsaid);
	bool has_loss = caveats->open_at_loss && (unsaid & SPANS_LOSS);

	if (!affected && !has_loss)
		return NULL;
	GString *line = g_string_new(NULL);
	const char *separator = ": ";

	g_string_printf(line, "%" PRIu64 " %s incomplete", affected,
			affected == 1 ? "call is" : "calls are");
	for (unsigned kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		uint64_t count = calls_with_any(caveats, unsaid & 1U << kind);

		if (!count)
			continue;
		g_string_append_printf(line, "%s%" PRIu64 " %s", separator, count,
				       kinds[kind].reason);
		separator = ", ";
	}
	if (has_loss)
		g_string_append_printf(line, "; %" PRIu64 " %s lost", caveats->lost_records,
				       caveats->lost_records == 1 ? "record was" : "records were");
	return g_string_free(line, FALSE);
}

void caveats_warn(const struct caveats *caveats, const struct reader *reader, const char *directory)
{
	g_autofree char *line = caveats_describe(caveats, reader);

	if (line)
		notice("%s: %s; replay shows where", directory, line);
}
