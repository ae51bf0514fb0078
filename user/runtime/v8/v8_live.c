#include "user/runtime/v8/v8_live.h"

#include "bpf/v8/functions.h"

struct v8_live {
	struct v8_reader reader;
	struct v8_layout layout;
	int pid;
};

static void add_record(void *names, const struct v8_record *record)
{
	v8_names_add(names, record);
}

struct v8_live *v8_live_new(int pid, const struct v8_layout *layout, struct v8_names *names)
{
	struct v8_live *live = g_new0(struct v8_live, 1);

	live->layout = *layout;
	live->pid = pid;
	live->reader.send = add_record;
	live->reader.context = names;
	return live;
}

void v8_live_free(struct v8_live *live)
{
	g_free(live);
}

uint64_t v8_live_function(struct v8_live *live, uint64_t frame_pointer)
{
	struct v8_frame_words words;

	/* Heaps that exist at one time differ in their addresses, so no thread need be named. */
	v8_begin(&live->reader.capture, &live->layout, live->pid, 0);
	if (!v8_read_frame(&live->reader.capture, frame_pointer, &words))
		return V8_UNREADABLE;
	return v8_frame_function(&live->reader.capture, &words);
}
