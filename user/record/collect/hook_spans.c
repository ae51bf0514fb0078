#include "user/record/collect/hook_spans.h"

#include "user/base/containers.h"

bool hook_stamp_take(const struct event_hook *hook, struct hook_stamp *stamp)
{
	*stamp = (struct hook_stamp){ hook, 0 };
	POINTERS_FOREACH (const struct probe, probe, hook->probes) {
		if (probe->muted)
			return false;
		stamp->mutings += probe->mutings;
	}
	return true;
}

bool hook_stamp_holds(struct hook_stamp stamp)
{
	struct hook_stamp now;

	return hook_stamp_take(stamp.hook, &now) && now.mutings == stamp.mutings;
}

struct hook_span *hook_spans_innermost(const struct thread *thread)
{
	GArray *spans = thread->open_spans;

	return spans && spans->len ? ARRAY_LAST(struct hook_span, spans) : NULL;
}

struct hook_span *hook_spans_find(const struct thread *thread, enum hook_role role, uint64_t object)
{
	for (unsigned i = thread->open_spans ? thread->open_spans->len : 0; i-- > 0;) {
		struct hook_span *span = &g_array_index(thread->open_spans, struct hook_span, i);

		if (span->stamp.hook->kind->role == role && span->object == object)
			return span;
	}
	return NULL;
}

static void write_edge(struct thread *thread, const struct hook_span *span, uint64_t time,
		       enum event_phase phase, enum span_ending ending)
{
	named_event_write(thread, time,
			  &(struct named_event){ .phase = phase,
						 .name = span->stamp.hook->kind->event,
						 .title = span->title,
						 .flow = span->flow,
						 .ending = ending });
}

static void end_innermost(struct thread *thread, uint64_t time, enum span_ending ending)
{
	struct hook_span *span = hook_spans_innermost(thread);

	if (span->has_begun)
		write_edge(thread, span, time, EVENT_PHASE_END,
			   hook_stamp_holds(span->stamp) ? ending : SPAN_END_UNSEEN);
	g_free(span->title);
	array_drop_last(thread->open_spans);
}

/* Drops the innermost spans that may have ended while a probe was muted. */
static void drop_stale(struct thread *thread, uint64_t time)
{
	for (const struct hook_span *span;
	     (span = hook_spans_innermost(thread)) && !hook_stamp_holds(span->stamp);)
		end_innermost(thread, time, SPAN_END_UNSEEN);
}

static void end_frames(struct thread *thread, const struct hit *hit, bool returns)
{
	for (const struct hook_span *span;
	     drop_stale(thread, hit->time),
	     (span = hook_spans_innermost(thread)) && span->frame <= hit->frame;) {
		const struct event_hook *next = hit->probe->event_hook;
		/* A function's span also ends where it jumps to another that has one. */
		bool is_seen =
			returns || (next != span->stamp.hook && next->kind->role == HOOK_SPAN);

		end_innermost(thread, hit->time,
			      is_seen && span->frame == hit->frame ? SPAN_ENDED : SPAN_END_UNSEEN);
	}
}

void hook_spans_return(struct thread *thread, const struct hit *hit)
{
	end_frames(thread, hit, true);
}

struct hook_span *hook_spans_push(struct thread *thread, const struct hit *hit, uint64_t frame,
				  uint64_t object)
{
	struct hook_span span = { .frame = frame, .object = object };

	end_frames(thread, hit, false);
	if (!hook_stamp_take(hit->probe->event_hook, &span.stamp))
		return NULL;
	if (!thread->open_spans)
		thread->open_spans = ARRAY_NEW(struct hook_span);
	g_array_append_val(thread->open_spans, span);
	return hook_spans_innermost(thread);
}

void hook_span_begin(struct thread *thread, struct hook_span *span, uint64_t time, char *title)
{
	span->has_begun = true;
	span->title = title;
	write_edge(thread, span, time, EVENT_PHASE_BEGIN, SPAN_ENDED);
}

void hook_spans_end(struct thread *thread, const struct hook_span *outermost, uint64_t time,
		    enum span_ending ending)
{
	for (const struct hook_span *span; (span = hook_spans_innermost(thread));) {
		end_innermost(thread, time, ending);
		if (span == outermost)
			return;
	}
}
