#include "user/runtime/v8/v8.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/runtime/v8/v8_frames.h"
#include "user/runtime/v8/v8_layout.h"

struct examined_file {
	bool has_v8;
	bool is_understood;
	struct v8_layout layout;
	struct v8_code_layout code_layout;
};

struct v8_state {
	struct sample_writer *samples;
	struct bpf_map *layouts;
	struct bpf_map *known_ids;
	struct ring_buffer *records;
	GHashTable *files;     /* struct examined_file, by binary */
	GHashTable *processes; /* by pid; those whose layout is known */
	struct map_loader *source_maps;
	uint64_t images;
};

static int on_record(void *context, void *data, size_t size G_GNUC_UNUSED)
{
	const struct v8_state *state = context;
	const struct v8_record *record = data;
	struct v8_process *process = g_hash_table_lookup(state->processes, KEY(record->pid));

	if (process)
		v8_names_add(process->names, record);
	return 0;
}

static struct error *start(struct bpf_object *object, struct sample_writer *samples, void **out)
{
	struct v8_state *state = *out = g_new0(struct v8_state, 1);

	state->samples = samples;
	state->files = table_new(g_free);
	state->processes = table_new(NULL);
	state->source_maps = map_loader_new();
	state->layouts = bpf_object__find_map_by_name(object, "v8_layouts");
	state->known_ids = bpf_object__find_map_by_name(object, "v8_known");
	state->records = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "v8_ring"),
					  on_record, state, NULL);
	return state->records ? NULL
			      : error_errno(errno, "cannot map the buffer for JavaScript names");
}

static void finish(void *pointer)
{
	struct v8_state *state = pointer;

	ring_buffer__free(state->records);
	g_hash_table_unref(state->processes);
	g_hash_table_unref(state->files);
	map_loader_free(state->source_maps);
	g_free(state);
}

static void poll_records(void *state)
{
	ring_buffer__consume(((struct v8_state *)state)->records);
}

static const struct examined_file *examine(struct v8_state *state, const struct binary *binary)
{
	struct examined_file *file = g_hash_table_lookup(state->files, binary);

	if (file)
		return file;
	file = g_new0(struct examined_file, 1);
	AUTO(error)
	struct error *err =
		v8_layout_read(binary, &file->has_v8, &file->layout, &file->code_layout);

	if (err)
		warn_missing("%s; JavaScript functions are shown as " JS_OBJECT
			     " unless node runs with --perf-basic-prof",
			     error_text(err));
	file->is_understood = !err;
	g_hash_table_insert(state->files, (void *)binary, file);
	return file;
}

/* BPF describes a function again once its id is missing from the map. */
static void forget_id(void *context, uint64_t id)
{
	const struct v8_state *state = context;
	uint32_t slot = id % V8_KNOWN_SLOTS;
	uint64_t known = 0;

	bpf_map__lookup_elem(state->known_ids, &slot, sizeof(slot), &known, sizeof(known), 0);
	if (known == id)
		bpf_map__update_elem(state->known_ids, &slot, sizeof(slot), &(uint64_t){ 0 },
				     sizeof(known), BPF_ANY);
}

static void begin_naming(struct v8_process *process, const struct examined_file *file,
			 uint64_t bias)
{
	struct v8_state *state = process->state;
	struct v8_layout layout = file->layout;

	layout.image = ++state->images;
	int failure = bpf_map__update_elem(state->layouts, &process->pid, sizeof(process->pid),
					   &layout, sizeof(layout), BPF_ANY);

	if (failure) {
		warn_missing("cannot name the JavaScript functions of process %u: %s", process->pid,
			     g_strerror(-failure));
		return;
	}
	process->names = v8_names_new(&(struct v8_names_options){ state->samples, process->pid,
								  process->binary, bias, forget_id,
								  state, state->source_maps });
	process->live = v8_live_new(process->pid, &layout, process->names);
	if (file->code_layout.is_known)
		process->inlined = v8_inlined_new(&(struct v8_inlined_options){
			process->pid, &file->code_layout, process->live, process->names,
			state->samples });
	g_hash_table_insert(state->processes, KEY(process->pid), process);
}

static void *begin_process(void *pointer, int pid, const struct binary *binary, uint64_t bias,
			   struct code_map *code)
{
	struct v8_state *state = pointer;
	const struct examined_file *file = examine(state, binary);

	if (!file->has_v8)
		return NULL;
	struct v8_process *process = g_new(struct v8_process, 1);

	*process = (struct v8_process){ state,		pid,
					binary,		code,
					state->samples, .records = state->records };
	if (file->is_understood)
		begin_naming(process, file, bias);
	return process;
}

static void end_process(void *pointer)
{
	struct v8_process *process = pointer;

	if (process->unreadable_frames > process->named_frames + MAX_RUNTIME_FRAMES)
		warn_missing("the heap of process %u does not have the layout that %s describes; "
			     "its JavaScript functions are shown as " JS_OBJECT,
			     process->pid, process->binary->path);
	if (g_hash_table_remove(process->state->processes, KEY(process->pid)))
		bpf_map__delete_elem(process->state->layouts, &process->pid, sizeof(process->pid),
				     0);
	v8_inlined_free(process->inlined);
	v8_live_free(process->live);
	v8_names_free(process->names);
	g_free(process);
}

static bool recognise(G_GNUC_UNUSED const struct binary *binary, const struct symtab *symtab)
{
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(symtab)) {
		if (g_str_has_prefix(symbol->name, "_ZN2v88internal"))
			return true;
	}
	return false;
}

/* The builtins are the code that has no call frame information. */
static bool may_copy(const char *name, bool has_frame_info)
{
	return !has_frame_info || g_str_has_prefix(name, "Builtins_");
}

const struct runtime_ops runtime_v8 = {
	.recognise = recognise,
	.uretprobe_hazard = "contains V8",
	.pattern_advice = " (for JavaScript, launch with --js, or sample it with record -g)",
	.may_copy = may_copy,
	.text_mover = "_ZN4node25MapStaticCodeToLargePagesEv",
	.shares_frames = true,
	.lets_native_faults_kill = true,
	.resets_signals = true,
	.namer = &(const struct frame_namer_ops){ start, finish, poll_records, begin_process,
						  end_process, v8_name_site,
						  .name_function = v8_name_function },
};
