/* What the sampler is given by the recorder. */
#pragma once

#include "user/record/kernel/tracer.h"
#include "user/record/outcome/outcome.h"
#include "user/record/request/record_options.h"
#include "user/trace/common/sample_watcher.h"

struct sampling_setup {
	const struct sampling_options *options;
	bool by_default;     /* the options ask for no samples, and do not forbid them */
	bool captures_calls; /* some function has the stack trigger */
	bool shows_stacks;   /* and they are not only for the titles of events */
	bool omits_inlined;
	bool has_trace;
	GPtrArray *modules; /* those that the plan has met */
	struct module_cache *cache;
	GArray *pids;	 /* of the processes to attach to, or NULL */
	int command_pid; /* of a launched command, or 0 */
	struct outcome *outcome;
	const struct sample_watcher *watcher; /* or NULL */
};
