#include "user/runtime/go/go_samples.h"

#include <bpf/libbpf.h>

#include "user/binary/go_table.h"
#include "user/runtime/go/go_version.h"

struct go_process {
	struct bpf_map *layouts;
	uint32_t pid;
};

static struct error *start(struct bpf_object *object, G_GNUC_UNUSED struct sample_writer *samples,
			   void **layouts)
{
	*layouts = bpf_object__find_map_by_name(object, "go_layouts");
	return NULL;
}

static void do_nothing(G_GNUC_UNUSED void *layouts)
{
}

static void *begin_process(void *layouts, int pid, const struct binary *binary,
			   G_GNUC_UNUSED uint64_t bias, G_GNUC_UNUSED struct code_map *code)
{
	struct go_process process = { layouts, pid };
	struct goroutine_access access;

	/* Without its layout, a stack that leads to another is marked as broken. */
	if (!binary_has_go(binary) || !go_version_find_goroutines(binary, &access) ||
	    bpf_map__update_elem(layouts, &process.pid, sizeof(process.pid), &access.layout,
				 sizeof(access.layout), BPF_ANY))
		return NULL;
	return g_memdup2(&process, sizeof(process));
}

static void end_process(void *pointer)
{
	g_autofree struct go_process *process = pointer;

	bpf_map__delete_elem(process->layouts, &process->pid, sizeof(process->pid), 0);
}

const struct frame_namer_ops go_namer = {
	.start = start,
	.finish = do_nothing,
	.poll = do_nothing,
	.begin_process = begin_process,
	.end_process = end_process,
};
