/* The functions of V8, node and libuv whose calls are events, and what their arguments mean. */
#pragma once

#include "arch/common/abi.h"
#include "user/binary/binary.h"
#include "user/trace/common/details.h"
#include "user/values/values.h"

/* Ends with a NULL name. */
extern const struct v8_event {
	const char *name;
	const char *description;
	bool has_spans;
} v8_events[];

enum hook_role {
	HOOK_INSTANT,
	HOOK_SPAN, /* it lasts until the function returns */
	HOOK_TRACE_EVENT,
	HOOK_TRACE_END,
	/* Not an event. It holds the thread so that earlier events' categories can be read. */
	HOOK_CATCH_UP,
	/* node wraps each callback in a scope, and runs the ticks and jobs as it closes that. */
	HOOK_SCOPE_OPEN,
	HOOK_SCOPE_CALL,
	HOOK_SCOPE_CLOSE,
	HOOK_JOB_QUEUE, /* V8 starts on its microtasks; the sites of the jobs are found from here */
	/* These lie at a call site, and their spans last until the call returns. */
	HOOK_JOB,
	HOOK_POOL_RUN,
	HOOK_POOL_DONE,
	HOOK_POOL_QUEUE_WORK, /* the other sites of the pool are found from here */
	HOOK_POOL_SUBMIT,
};

struct v8_hook {
	const char *symbol; /* how the mangled name starts */
	const char *event;
	enum hook_role role;
	const char *title;
	/*
	 * One letter per argument: - unused, k kind, p phase, c category, s name, i id, o the
	 * address of an object, f a handle to a JavaScript function.
	 */
	const char *arguments;
	const char *const *kinds; /* the title for each kind; ends in NULL */
};

/* The hooks that no symbol leads to. */
extern const struct v8_hook hook_job, hook_thenable_job, hook_job_batch, hook_pool_submit,
	hook_pool_run, hook_pool_done;

/* V8 passes a category as the address of its flag. The same index finds its name. */
#define V8_CATEGORY_FLAGS "_ZN2v88platform7tracing24g_category_group_enabledE"
#define V8_CATEGORY_NAMES "_ZN2v88platform7tracing17g_category_groupsE"

const struct v8_hook *v8_hook_for(const char *symbol);
void v8_hook_reads(const struct v8_hook *hook, const struct abi *abi, struct value_set *reads);
/* Appends the read of the handler at a job's call site. Only for x86-64. */
void v8_hook_read_handler(const struct binary *binary, struct value_set *reads);

struct v8_hit {
	struct named_event event; /* without its category */
	uint64_t category_flag;
	uint64_t object;
	uint64_t function; /* its id, or 0 */
	char name[MAX_STRING_BYTES + 1];
};

/* `samples` has an element for each of those reads. Returns false if the call is no event. */
bool v8_hook_describe(const struct v8_hook *hook, const struct value_sample *samples,
		      struct v8_hit *hit);
/* Looks for a variable in the file's symbol tables. */
bool v8_find_object(const struct binary *binary, const char *name, GElf_Sym *symbol);
