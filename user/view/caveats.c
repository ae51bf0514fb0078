#include "user/view/caveats.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"

/* In the order of enum call_mark. */
static const char *const mark_reasons[MARK_KINDS] = {
	"began before tracing", "may have unseen children", "had no return seen",
	"had probes muted",	"left for another stack",   "came back from another stack",
};
_Static_assert(MARK_RESUMED == 1 << (MARK_KINDS - 1), "a reason for each mark");

void caveats_clear(struct caveats *caveats)
{
	g_clear_pointer(&caveats->open_at_loss, g_array_unref);
}

static unsigned *open_at_loss(struct caveats *caveats, const struct trace_task *task)
{
	if (!caveats->open_at_loss)
		caveats->open_at_loss = ARRAY_NEW(unsigned);
	if (task->index >= caveats->open_at_loss->len)
		g_array_set_size(caveats->open_at_loss, task->index + 1);
	return &g_array_index(caveats->open_at_loss, unsigned, task->index);
}

void caveats_count(struct caveats *caveats, const struct event *event)
{
	if (event->kind == EVENT_LOST) {
		caveats->lost_records += event->lost;
		*open_at_loss(caveats, event->task) = event->depth;
	}
	if (event->kind != EVENT_EXIT)
		return;
	bool saw_loss = caveats->open_at_loss && event->depth < *open_at_loss(caveats, event->task);

	if (saw_loss)
		*open_at_loss(caveats, event->task) = event->depth;
	caveats->calls_around_loss += saw_loss;
	caveats->affected_calls += saw_loss || event->marks;
	for (unsigned kind = 0; event->marks && kind < MARK_KINDS; kind++)
		caveats->marked_calls[kind] += event->marks >> kind & 1;
}

char *caveats_describe(const struct caveats *caveats)
{
	if (!caveats->affected_calls && !caveats->open_at_loss)
		return NULL;
	GString *line = g_string_new(NULL);
	const char *separator = ": ";

	g_string_printf(line, "%" PRIu64 " %s incomplete", caveats->affected_calls,
			caveats->affected_calls == 1 ? "call is" : "calls are");
	for (unsigned kind = 0; kind < MARK_KINDS; kind++) {
		if (!caveats->marked_calls[kind])
			continue;
		g_string_append_printf(line, "%s%" PRIu64 " %s", separator,
				       caveats->marked_calls[kind], mark_reasons[kind]);
		separator = ", ";
	}
	if (caveats->calls_around_loss)
		g_string_append_printf(line, "%s%" PRIu64 " spanned a loss", separator,
				       caveats->calls_around_loss);
	if (caveats->open_at_loss)
		g_string_append_printf(line, "; %" PRIu64 " %s lost", caveats->lost_records,
				       caveats->lost_records == 1 ? "record was" : "records were");
	return g_string_free(line, FALSE);
}

void caveats_warn(const struct caveats *caveats, const char *directory)
{
	g_autofree char *line = caveats_describe(caveats);

	if (line)
		notice("%s: %s; replay shows where", directory, line);
}
