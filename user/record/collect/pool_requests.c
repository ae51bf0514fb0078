#include "user/record/collect/pool_requests.h"

#include "user/base/containers.h"
#include "user/events/js_titles.h"
#include "user/record/collect/trace_sink.h"

struct request {
	uint64_t work;
	struct hook_stamp stamp;
	uint64_t flow;
	int tid;
	uint64_t queued_since; /* 0 once it has left the queue */
	char *description;     /* "fs.open from load app.js:12" */
	GArray *frames;	       /* of the JavaScript that submitted it, or NULL */
	enum code_origin origin;
};

static void request_free(struct request *request)
{
	g_clear_pointer(&request->frames, g_array_unref);
	g_free(request->description);
	g_free(request);
}

static GHashTable *requests_of(struct process *process)
{
	if (!process->pool_requests)
		process->pool_requests = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
							       (GDestroyNotify)request_free);
	return process->pool_requests;
}

static struct request *find_request(const struct thread *thread, uint64_t work)
{
	struct request *request = g_hash_table_lookup(requests_of(thread->process), &work);

	return request && hook_stamp_holds(request->stamp) ? request : NULL;
}

/* Where the request that a thread answered last is kept. No request has such an address. */
static uint64_t answered_key(const struct thread *thread)
{
	return ~(uint64_t)thread->tid;
}

/* The request whose callback the thread is in, or NULL. */
static const struct request *request_being_answered(const struct thread *thread)
{
	for (unsigned i = thread->open_spans ? thread->open_spans->len : 0; i-- > 0;) {
		const struct hook_span *span =
			&g_array_index(thread->open_spans, struct hook_span, i);

		if (span->stamp.hook->kind->role == HOOK_POOL_DONE)
			return span->flow ? find_request(thread, answered_key(thread)) : NULL;
	}
	return NULL;
}

static void describe(const struct thread *thread, struct request *request, uint64_t time)
{
	g_autoptr(GArray) stack =
		sampling_call_stack(thread->sink->sampling, thread->tid, time, false);
	g_autofree char *kind = js_request_kind(stack);
	const struct request *cause = request_being_answered(thread);

	request->frames = js_own_frames(stack, &request->origin);
	/* One readFile() is four requests, and node submits each from the callback of the last. */
	if (request->origin >= ORIGIN_RUNTIME_SCRIPT && cause && cause->origin < request->origin) {
		g_clear_pointer(&request->frames, g_array_unref);
		request->frames = g_array_ref(cause->frames);
		request->origin = cause->origin;
	}
	g_autofree char *submitter =
		request->frames ? js_title_of_function((const void *)request->frames->data) : NULL;

	request->description = g_strjoin(" from ", kind, submitter, NULL);
}

static char *title_of(const char *stage, const struct request *request)
{
	return g_strconcat(stage, " ", request ? request->description : "(submitted unseen)", NULL);
}

void pool_submit(struct thread *thread, const struct hit *hit, uint64_t work)
{
	struct hook_stamp stamp;

	if (!hook_stamp_take(hit->probe->event_hook, &stamp))
		return;
	struct request *request = g_new(struct request, 1);

	*request = (struct request){ work, stamp, ++thread->sink->flows, thread->tid,
				     .queued_since = hit->time };
	describe(thread, request, hit->time);
	g_hash_table_add(requests_of(thread->process), request);
	g_autofree char *title = title_of("submit", request);

	named_event_write(thread, hit->time,
			  &(struct named_event){ .name = stamp.hook->kind->event,
						 .title = title,
						 .flow = request->flow });
}

/* The wait is written whole, by the thread that ends it. */
static void end_wait(struct thread *thread, struct request *request, uint64_t time,
		     enum span_ending ending)
{
	uint64_t since = MIN(request->queued_since, time), waited_ns = time - since;
	g_autofree char *title = title_of("wait", request);

	request->queued_since = 0;
	named_event_write(
		thread, time,
		&(struct named_event){ .phase = EVENT_PHASE_ASYNC_END,
				       .name = request->stamp.hook->kind->event,
				       .title = title,
				       .id = request->flow,
				       .flow = request->flow,
				       .ending = ending,
				       .times = { since, waited_ns, waited_ns, waited_ns },
				       .stack = request->frames });
}

/* Returns the request, or NULL if its submission was not seen. */
static struct request *begin_stage(struct thread *thread, const struct hit *hit, uint64_t work,
				   const char *stage)
{
	struct hook_span *span = hook_spans_push(thread, hit, hit->frame, work);
	struct request *request = span ? find_request(thread, work) : NULL;

	/* A request that is cancelled goes from the queue straight to its callback. */
	if (request && request->queued_since)
		end_wait(thread, request, hit->time, SPAN_ENDED);
	if (span) {
		span->flow = request ? request->flow : 0;
		hook_span_begin(thread, span, hit->time, title_of(stage, request));
	}
	return request;
}

void pool_run(struct thread *thread, const struct hit *hit, uint64_t work)
{
	begin_stage(thread, hit, work, "run");
}

void pool_done(struct thread *thread, const struct hit *hit, uint64_t work)
{
	GHashTable *requests = requests_of(thread->process);
	struct request *request = begin_stage(thread, hit, work, "done");

	if (!request) {
		g_hash_table_remove(requests, &work);
		return;
	}
	/* Its callback may use the address again, so it moves to a key that is the thread's own. */
	g_hash_table_steal(requests, &work);
	request->work = answered_key(thread);
	g_hash_table_add(requests, request);
}

void pool_forget(struct process *process)
{
	g_clear_pointer(&process->pool_requests, g_hash_table_unref);
}

void pool_end_thread(struct thread *thread, uint64_t time)
{
	if (!thread->process->pool_requests)
		return;
	g_hash_table_remove(thread->process->pool_requests, &(uint64_t){ answered_key(thread) });
	VALUES_FOREACH (struct request, request, thread->process->pool_requests) {
		if (request->tid == thread->tid && request->queued_since &&
		    hook_stamp_holds(request->stamp))
			end_wait(thread, request, time, SPAN_STILL_OPEN);
	}
}
