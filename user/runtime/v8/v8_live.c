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

static bool is_known(void *names, __u64 id)
{
	return v8_names_has(names, id);
}

struct v8_live *v8_live_new(int pid, const struct v8_layout *layout, struct v8_names *names)
{
	struct v8_live *live = g_new0(struct v8_live, 1);

	live->layout = *layout;
	live->pid = pid;
	live->reader.send = add_record;
	live->reader.is_known = is_known;
	live->reader.context = names;
	v8_begin(&live->reader.capture, layout, pid, 0);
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

uint64_t v8_live_shared_info(struct v8_live *live, uint64_t shared_info, uint32_t thread)
{
	struct v8_capture *capture = &live->reader.capture;

	v8_begin(capture, &live->layout, live->pid, thread);
	return v8_find_shared_info(capture, shared_info) ? capture->found : V8_UNREADABLE;
}

bool v8_live_read(struct v8_live *live, void *to, size_t size, uint64_t address)
{
	return v8_read(&live->reader.capture, to, size, address);
}

unsigned v8_live_type(struct v8_live *live, uint64_t object)
{
	return v8_type(&live->reader.capture, object);
}
