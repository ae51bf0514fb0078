#include "user/record/syscall/tracepoints.h"

#include <bpf/bpf.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"

static struct error *attach(struct syscall_tracepoints *tracepoints, const char *name,
			    const struct bpf_program *program)
{
	int link = bpf_raw_tracepoint_open(name, bpf_program__fd(program));

	if (link < 0)
		return bpf_load_error(-link);
	tracepoints->links[tracepoints->count++] = link;
	return NULL;
}

/* The returns go first, so that no call is seen whose return is not. */
struct error *syscall_tracepoints_attach(struct syscall_tracepoints *tracepoints,
					 const struct tracer_bpf *bpf)
{
	TRY(attach(tracepoints, "sys_exit", bpf->progs.on_kernel_return));
	tracepoints->attached_at = now_ns();
	return attach(tracepoints, "sys_enter",
		      bpf_program__autoload(bpf->progs.on_kernel_entry)
			      ? bpf->progs.on_kernel_entry
			      : bpf->progs.on_kernel_entry_with_stack);
}

void syscall_tracepoints_detach(struct syscall_tracepoints *tracepoints)
{
	while (tracepoints->count)
		close_later(tracepoints->links[--tracepoints->count]);
}
