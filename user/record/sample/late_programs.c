#include "user/record/sample/late_programs.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <tracer.skel.h>

#include "user/record/kernel/privileges.h"
#include "user/record/kernel/scheduling.h"

#define LOADING (-1)

/* The thread and the owner each hold a reference. */
struct late_programs {
	struct tracer_bpf *bpf;
	int btf_fd;
	int owners_cpu;
	int code; /* LOADING, 0 or an errno value */
};

static void clear(void *pointer)
{
	struct late_programs *late = pointer;

	tracer_bpf__destroy(late->bpf);
	fd_cleanup(&late->btf_fd);
}

void late_programs_free(struct late_programs *late)
{
	if (late)
		g_atomic_rc_box_release_full(late, clear);
}
DEFINE_AUTO(late_programs)

static void *load(void *context)
{
	struct late_programs *late = context;

	scheduling_leave_cpu(late->owners_cpu);
	g_atomic_int_set(&late->code, -bpf_object__load(late->bpf->obj));
	late_programs_free(late);
	/* The event loop wakes for any signal, and ignores those that bputrace sent itself. */
	kill(getpid(), SIGCHLD);
	return NULL;
}

static struct error *share_maps(const struct tracer_bpf *first, struct tracer_bpf *copy)
{
	struct bpf_map *original = NULL, *map;

	bpf_object__for_each_map(map, copy->obj)
	{
		original = bpf_object__next_map(first->obj, original);
		if (!bpf_map__autocreate(original))
			bpf_map__set_autocreate(map, false);
		else if (bpf_map__reuse_fd(map, bpf_map__fd(original)))
			return bpf_load_error(errno);
	}
	return NULL;
}

struct error *late_programs_new(const struct tracer *tracer,
				void (*choose)(struct tracer_bpf *copy), struct late_programs **out)
{
	AUTO(late_programs) struct late_programs *late = g_atomic_rc_box_new(struct late_programs);
	struct bpf_program *program;
	pthread_t thread;

	late->code = LOADING;
	late->owners_cpu = sched_getcpu();
	late->bpf = tracer_open_copy(tracer, &late->btf_fd);
	if (!late->bpf)
		return bpf_load_error(errno);
	TRY(share_maps(tracer_skeleton(tracer), late->bpf));
	bpf_object__for_each_program(program, late->bpf->obj)
	{
		bpf_program__set_autoload(program, false);
	}
	choose(late->bpf);
	int code = pthread_create(&thread, NULL, load, g_atomic_rc_box_acquire(late));

	if (code) {
		late_programs_free(late);
		return error_errno(code, "cannot start a thread");
	}
	pthread_detach(thread);
	*out = TAKE(late);
	return NULL;
}

struct error *late_programs_poll(struct late_programs *late, const struct tracer_bpf **loaded)
{
	int code = g_atomic_int_get(&late->code);

	if (!code)
		*loaded = late->bpf;
	return code > 0 ? bpf_load_error(code) : NULL;
}
