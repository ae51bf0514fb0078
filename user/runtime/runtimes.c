#include "user/runtime/runtimes.h"

struct runtimes {
	struct sample_writer *samples;
};

struct error *runtimes_new(struct bpf_object *object G_GNUC_UNUSED, struct sample_writer *samples,
			   struct runtimes **out)
{
	*out = g_new0(struct runtimes, 1);
	(*out)->samples = samples;
	return NULL;
}

void runtimes_free(struct runtimes *runtimes)
{
	g_free(runtimes);
}

void runtimes_begin_process(struct runtimes *runtimes G_GNUC_UNUSED, int pid G_GNUC_UNUSED,
			    uint64_t time G_GNUC_UNUSED)
{
}
void runtimes_add_file(struct runtimes *runtimes G_GNUC_UNUSED, int pid G_GNUC_UNUSED,
		       const struct binary *binary G_GNUC_UNUSED, uint64_t bias G_GNUC_UNUSED)
{
}
void runtimes_end_process(struct runtimes *runtimes G_GNUC_UNUSED, int pid G_GNUC_UNUSED)
{
}
void runtimes_poll(struct runtimes *runtimes G_GNUC_UNUSED)
{
}

size_t runtimes_name(struct runtimes *runtimes G_GNUC_UNUSED, const struct runtime_site *site,
		     uint32_t frames[RUNTIME_MAX_FRAMES])
{
	frames[0] = site->native_frame;
	return 1;
}
