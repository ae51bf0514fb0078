#include "user/runtime/frame_namers.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/runtime/jit/jit_files.h"
#include "user/runtime/runtimes.h"

#define FILE_POLL_INTERVAL_NS (20 * NS_PER_MS)

/* A runtime's operations with its state, for the recording or for one process. */
struct namer {
	const struct frame_namer_ops *ops;
	void *state;
};

struct named_process {
	struct namer runtime;	     /* its state is NULL if the process has none */
	const struct binary *binary; /* that holds the runtime */
	struct code_map *code;
	struct jit_files *files;
};

struct frame_namers {
	struct sample_writer *samples;
	GArray *all;	       /* struct namer */
	GHashTable *processes; /* by pid */
	uint64_t created;
	uint64_t next_file_poll;
};

struct error *frame_namers_new(struct bpf_object *object, struct sample_writer *samples,
			       struct frame_namers **out)
{
	AUTO(frame_namers) struct frame_namers *namers = g_new(struct frame_namers, 1);

	*namers = (struct frame_namers){ samples, ARRAY_NEW(struct namer), table_new(g_free),
					 .created = now_ns() };
	for (const struct runtime_ops *const *runtime = runtimes; *runtime; runtime++) {
		struct namer namer = { (*runtime)->namer, NULL };

		if (!namer.ops)
			continue;
		g_array_append_val(namers->all, namer);
		TRY(namer.ops->start(object, samples,
				     &ARRAY_LAST(struct namer, namers->all)->state));
	}
	*out = TAKE(namers);
	return NULL;
}

static void finish_process(struct named_process *process, uint64_t time)
{
	if (process->runtime.state)
		process->runtime.ops->end_process(process->runtime.state);
	jit_files_finish(process->files);
	code_map_free(process->code, time);
}

void frame_namers_free(struct frame_namers *namers)
{
	if (!namers)
		return;
	VALUES_FOREACH (struct named_process, process, namers->processes)
		finish_process(process, now_ns());
	ARRAY_FOREACH (const struct namer, namer, namers->all)
		namer->ops->finish(namer->state);
	g_array_unref(namers->all);
	g_hash_table_unref(namers->processes);
	g_free(namers);
}

static struct named_process *find_process(const struct frame_namers *namers, int pid)
{
	return g_hash_table_lookup(namers->processes, KEY(pid));
}

static void end_process_at(struct frame_namers *namers, int pid, uint64_t time)
{
	if (find_process(namers, pid))
		finish_process(find_process(namers, pid), time);
	g_hash_table_remove(namers->processes, KEY(pid));
}

void frame_namers_begin_process(struct frame_namers *namers, int pid, uint64_t time)
{
	struct named_process *process = g_new0(struct named_process, 1);

	end_process_at(namers, pid, time);
	process->code = code_map_new(namers->samples, pid, time ?: namers->created);
	process->files = jit_files_new(pid, process->code);
	g_hash_table_insert(namers->processes, KEY(pid), process);
}

void frame_namers_end_process(struct frame_namers *namers, int pid)
{
	end_process_at(namers, pid, now_ns());
}

void frame_namers_add_file(struct frame_namers *namers, int pid, const struct binary *binary,
			   uint64_t bias)
{
	struct named_process *process = find_process(namers, pid);

	ARRAY_FOREACH (const struct namer, namer, namers->all) {
		if (!process || process->runtime.state)
			return;
		process->binary = binary;
		process->runtime.ops = namer->ops;
		process->runtime.state =
			namer->ops->begin_process(namer->state, pid, binary, bias, process->code);
	}
}

void frame_namers_add_other_file(struct frame_namers *namers, int pid, const char *path)
{
	struct named_process *process = find_process(namers, pid);

	if (process)
		jit_files_note_mapping(process->files, path);
}

void frame_namers_poll(struct frame_namers *namers)
{
	uint64_t now = now_ns();

	ARRAY_FOREACH (const struct namer, namer, namers->all)
		namer->ops->poll(namer->state);
	if (now < namers->next_file_poll)
		return;
	namers->next_file_poll = now + FILE_POLL_INTERVAL_NS;
	VALUES_FOREACH (struct named_process, process, namers->processes)
		jit_files_poll(process->files);
}

size_t frame_namers_name(struct frame_namers *namers, int pid, const struct runtime_site *site,
			 uint32_t frames[MAX_FRAMES_OF_SITE])
{
	struct named_process *process = find_process(namers, pid);

	if (process && process->runtime.state && process->runtime.ops->name_site &&
	    (!site->binary || site->binary == process->binary))
		return process->runtime.ops->name_site(process->runtime.state, site, frames);
	frames[0] = site->native_frame;
	if (process && !site->binary)
		frames[0] = code_map_frame(process->code, site->pc, site->native_frame);
	return 1;
}

uint32_t frame_namers_name_function(struct frame_namers *namers, int pid, uint64_t id)
{
	struct named_process *process = find_process(namers, pid);

	return process && process->runtime.state && process->runtime.ops->name_function
		       ? process->runtime.ops->name_function(process->runtime.state, id)
		       : 0;
}

size_t frame_namers_name_interpreted(struct frame_namers *namers, int pid, int tid,
				     const struct runtime_stack *stack,
				     struct interpreted_frame frames[MAX_RUNTIME_FRAMES])
{
	struct named_process *process = find_process(namers, pid);

	return process && process->runtime.state && process->runtime.ops->name_interpreted
		       ? process->runtime.ops->name_interpreted(process->runtime.state, tid, stack,
								frames)
		       : 0;
}
