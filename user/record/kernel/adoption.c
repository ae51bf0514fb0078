#include "user/record/kernel/adoption.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <tracer.skel.h>

#include "user/base/containers.h"
#include "user/proc/proc.h"

int iterate_tasks(const struct bpf_program *program, int pid, int tid)
{
	union bpf_iter_link_info tasks = { .task = { .pid = pid, .tid = tid } };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &tasks,
		    .iter_info_len = sizeof(tasks));
	AUTO(fd) int link = bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);
	AUTO(fd) int iterator = link < 0 ? -1 : bpf_iter_create(link);
	char nothing;

	return iterator < 0 || read(iterator, &nothing, 1) < 0 ? errno : 0;
}

static int report_thread(const struct tracer_bpf *bpf, enum ring_kind kind, int pid, int tid)
{
	struct ring_task record = { .head = { .kind = kind, .tid = tid }, .pid = pid };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &record, .ctx_size_in = sizeof(record));
	g_autofree char *path = g_strdup_printf("task/%d/comm", tid);
	g_autofree char *name = proc_read_list(pid, path);

	g_strlcpy(record.name, name, sizeof(record.name));
	return -bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.report_thread), &run);
}

static int adopt_from_proc(const struct tracer_bpf *bpf, int pid)
{
	g_autoptr(GArray) tids = live_threads_of(pid);

	ARRAY_FOREACH (const int, tid, tids) {
		int code = report_thread(bpf, RING_ADOPT, pid, *tid);

		/* The thread may have exited just before BPF began to follow it. */
		if (!code && !thread_status(pid, *tid).is_live)
			code = report_thread(bpf, RING_EXIT, pid, *tid);
		if (code)
			return code;
	}
	return 0;
}

struct error *adopt_process(struct tracer *tracer, int pid)
{
	const struct tracer_bpf *bpf = tracer_skeleton(tracer);

	/* The second pass finds a thread started by one that the first pass had not reached. */
	for (int pass = 0; pass < 2; pass++) {
		int code = tracer_features(tracer)->btf
				   ? iterate_tasks(bpf->progs.adopt_threads, pid, 0)
				   : adopt_from_proc(bpf, pid);

		if (code)
			return error_errno(code, "cannot list the threads of process %d", pid);
	}
	return NULL;
}
