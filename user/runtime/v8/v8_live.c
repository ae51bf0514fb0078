#include "user/runtime/v8/v8_live.h"

struct v8_live {
	struct v8_capture capture;
	struct v8_layout layout;
	int pid;
	struct v8_names *names;
	__u64 known[256];
};

#define V8_STEP static

static bool v8_read(struct v8_capture *c, void *to, __u64 size, __u64 address)
{
	return read_process_memory(c->pid, to, size, address);
}

static bool v8_send(struct v8_capture *c, __u64 size G_GNUC_UNUSED)
{
	v8_names_add(((struct v8_live *)c)->names, &c->record);
	return true;
}

static void v8_repeat(__u32 limit, long (*step)(__u32, void *), struct v8_capture *c)
{
	for (__u32 i = 0; i < limit && !step(i, &c); i++)
		continue;
}

static __u64 *v8_known_slot(struct v8_capture *c, __u64 id)
{
	struct v8_live *live = (struct v8_live *)c;

	return &live->known[id % G_N_ELEMENTS(live->known)];
}

#include "bpf/v8_functions.h"

struct v8_live *v8_live_new(int pid, const struct v8_layout *layout, struct v8_names *names)
{
	struct v8_live *live = g_new0(struct v8_live, 1);

	live->layout = *layout;
	live->pid = pid;
	live->names = names;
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
	v8_begin(&live->capture, &live->layout, live->pid, 0);
	if (!v8_read_frame(&live->capture, frame_pointer, &words))
		return V8_UNREADABLE;
	return v8_frame_function(&live->capture, &words);
}
