#include "user/runtime/runtimes.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/base/warnings.h"
#include "user/runtime/jit/jit_files.h"
#include "user/runtime/v8/v8_frames.h"
#include "user/runtime/v8/v8_layout.h"

#define FILE_POLL_INTERVAL_NS (20 * NS_PER_MS)

struct known_file {
	bool has_v8;
	bool is_understood;
	struct v8_layout layout;
};

struct runtime_process {
	__u32 pid;
	struct v8_process v8;
	struct code_map *code;
	struct jit_files *files;
};

struct runtimes {
	struct sample_writer *samples;
	struct bpf_map *layouts;
	struct bpf_map *known_ids;
	struct ring_buffer *records;
	GHashTable *files;     /* struct known_file, by binary */
	GHashTable *processes; /* by pid */
	uint64_t created;
	uint64_t next_file_poll;
	uint64_t images;
};

static struct runtime_process *find_process(const struct runtimes *runtimes, int pid)
{
	return g_hash_table_lookup(runtimes->processes, KEY(pid));
}

static int on_record(void *context, void *data, size_t size G_GNUC_UNUSED)
{
	const struct v8_record *record = data;
	struct runtime_process *process = find_process(context, record->pid);

	if (process && process->v8.names)
		v8_names_add(process->v8.names, record);
	return 0;
}

struct error *runtimes_new(struct bpf_object *object, struct sample_writer *samples,
			   struct runtimes **out)
{
	AUTO(runtimes) struct runtimes *runtimes = g_new0(struct runtimes, 1);

	runtimes->samples = samples;
	runtimes->files = table_new(g_free);
	runtimes->processes = table_new(g_free);
	runtimes->created = now_ns();
	runtimes->layouts = bpf_object__find_map_by_name(object, "v8_layouts");
	runtimes->known_ids = bpf_object__find_map_by_name(object, "v8_known");
	runtimes->records = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "v8_ring"),
					     on_record, runtimes, NULL);
	if (!runtimes->records)
		return error_errno(errno, "cannot map the buffer for JavaScript names");
	*out = TAKE(runtimes);
	return NULL;
}

static void finish_process(struct runtimes *runtimes, struct runtime_process *process,
			   uint64_t time)
{
	struct v8_process *v8 = &process->v8;

	if (v8->unreadable_frames > v8->named_frames + V8_MAX_FRAMES)
		warn_missing("the heap of process %u does not have the layout that %s describes; "
			     "its JavaScript functions are shown as " JS_OBJECT,
			     process->pid, v8->binary->path);
	if (v8->names)
		bpf_map__delete_elem(runtimes->layouts, &process->pid, sizeof(process->pid), 0);
	v8_live_free(v8->live);
	v8_names_free(v8->names);
	jit_files_finish(process->files);
	code_map_free(process->code, time);
}

void runtimes_free(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	VALUES_FOREACH (struct runtime_process, process, runtimes->processes)
		finish_process(runtimes, process, now_ns());
	ring_buffer__free(runtimes->records);
	g_hash_table_unref(runtimes->processes);
	g_hash_table_unref(runtimes->files);
	g_free(runtimes);
}

static void end_process_at(struct runtimes *runtimes, int pid, uint64_t time)
{
	struct runtime_process *process = find_process(runtimes, pid);

	if (process) {
		finish_process(runtimes, process, time);
		g_hash_table_remove(runtimes->processes, KEY(pid));
	}
}

void runtimes_begin_process(struct runtimes *runtimes, int pid, uint64_t time)
{
	struct runtime_process *process = g_new0(struct runtime_process, 1);

	end_process_at(runtimes, pid, time);
	process->pid = pid;
	process->code = code_map_new(runtimes->samples, pid, time ?: runtimes->created);
	process->files = jit_files_new(pid, process->code);
	g_hash_table_insert(runtimes->processes, KEY(pid), process);
}

void runtimes_end_process(struct runtimes *runtimes, int pid)
{
	end_process_at(runtimes, pid, now_ns());
}

static const struct known_file *examine(struct runtimes *runtimes, const struct binary *binary)
{
	struct known_file *file = g_hash_table_lookup(runtimes->files, binary);

	if (file)
		return file;
	file = g_new0(struct known_file, 1);
	AUTO(error) struct error *err = v8_layout_read(binary, &file->has_v8, &file->layout);

	if (err)
		warn_missing("%s; JavaScript functions are shown as " JS_OBJECT
			     " unless node runs with --perf-basic-prof",
			     error_text(err));
	file->is_understood = !err;
	g_hash_table_insert(runtimes->files, (void *)binary, file);
	return file;
}

static void have_described_again(void *context, uint64_t id)
{
	const struct runtimes *runtimes = context;
	uint32_t slot = id % V8_KNOWN_SLOTS;
	uint64_t known = 0;

	bpf_map__lookup_elem(runtimes->known_ids, &slot, sizeof(slot), &known, sizeof(known), 0);
	if (known == id)
		bpf_map__update_elem(runtimes->known_ids, &slot, sizeof(slot), &(uint64_t){ 0 },
				     sizeof(known), BPF_ANY);
}

void runtimes_add_file(struct runtimes *runtimes, int pid, const struct binary *binary,
		       uint64_t bias)
{
	struct runtime_process *process = find_process(runtimes, pid);

	if (!process || process->v8.binary)
		return;
	const struct known_file *file = examine(runtimes, binary);
	struct v8_layout layout = file->layout;

	if (file->has_v8)
		process->v8.binary = binary;
	if (!file->has_v8 || !file->is_understood)
		return;
	layout.image = ++runtimes->images;
	int failure = bpf_map__update_elem(runtimes->layouts, &process->pid, sizeof(process->pid),
					   &layout, sizeof(layout), BPF_ANY);

	if (failure) {
		warn_missing("cannot name the JavaScript functions of process %d: %s", pid,
			     g_strerror(-failure));
		return;
	}
	process->v8.names = v8_names_new(&(struct v8_names_options){
		runtimes->samples, pid, binary, bias, have_described_again, runtimes });
	process->v8.live = v8_live_new(pid, &layout, process->v8.names);
}

void runtimes_add_other_file(struct runtimes *runtimes, int pid, const char *path)
{
	struct runtime_process *process = find_process(runtimes, pid);

	if (process)
		jit_files_note_mapping(process->files, path);
}

void runtimes_poll(struct runtimes *runtimes)
{
	uint64_t now = now_ns();

	ring_buffer__consume(runtimes->records);
	if (now < runtimes->next_file_poll)
		return;
	runtimes->next_file_poll = now + FILE_POLL_INTERVAL_NS;
	VALUES_FOREACH (struct runtime_process, process, runtimes->processes)
		jit_files_poll(process->files);
}

size_t runtimes_name(struct runtimes *runtimes, const struct runtime_site *site,
		     uint32_t frames[RUNTIME_MAX_FRAMES])
{
	struct runtime_process *process = find_process(runtimes, site->pid);

	if (process && process->v8.binary &&
	    (!site->binary || site->binary == process->v8.binary)) {
		struct v8_namer namer = { &process->v8, process->code, runtimes->samples,
					  runtimes->records };

		return v8_name_site(&namer, site, frames);
	}
	frames[0] = site->native_frame;
	if (process && !site->binary)
		frames[0] = code_map_frame(process->code, site->pc, site->native_frame);
	return 1;
}
