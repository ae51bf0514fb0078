#include "user/runtime/python/python_live.h"

#include "bpf/python/walk.h"
#include "user/proc/proc.h"

static void add_record(void *names, const struct python_record *record)
{
	python_names_add(names, record);
}

void python_live_stack(int tid, const struct python_layout *layout, struct python_names *names,
		       struct runtime_stack *stack)
{
	g_autofree struct python_reader *reader = g_new0(struct python_reader, 1);

	reader->pid = tid;
	reader->send = add_record;
	reader->context = names;
	python_begin(&reader->capture, layout, thread_own_id(tid));
	python_search(&reader->capture);
	*stack = reader->capture.stack;
}
