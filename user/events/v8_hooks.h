/* The functions of V8 whose calls are events, and what their arguments mean. */
#pragma once

#include "arch/common/abi.h"
#include "user/trace/common/details.h"
#include "user/values/values.h"

/* Ends with a NULL name. */
extern const struct v8_event {
	const char *name;
	const char *description;
} v8_events[];

enum hook_role {
	HOOK_INSTANT,
	HOOK_SPAN, /* it lasts until the function returns */
	HOOK_TRACE_EVENT,
	HOOK_TRACE_END,
	/* Not an event. It holds the thread so that earlier events' categories can be read. */
	HOOK_CATCH_UP,
};

struct v8_hook {
	const char *symbol; /* how the mangled name starts */
	const char *event;
	enum hook_role role;
	const char *title;
	/* One letter per argument: - unused, k kind, p phase, c category, s name, i id. */
	const char *arguments;
	const char *const *kinds; /* the title for each kind; ends in NULL */
};

/* V8 passes a category as the address of its flag. The same index finds its name. */
#define V8_CATEGORY_FLAGS "_ZN2v88platform7tracing24g_category_group_enabledE"
#define V8_CATEGORY_NAMES "_ZN2v88platform7tracing17g_category_groupsE"

const struct v8_hook *v8_hook_for(const char *symbol);
void v8_hook_reads(const struct v8_hook *hook, const struct abi *abi, struct value_set *reads);

struct v8_hit {
	struct named_event event; /* without its category */
	uint64_t category_flag;
	char name[MAX_STRING_BYTES + 1];
};

/* `samples` has an element for each of those reads. Returns false if the call is no event. */
bool v8_hook_describe(const struct v8_hook *hook, const struct value_sample *samples,
		      struct v8_hit *hit);
