#include "user/runtime/python/python.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/runtime/namer/namer_ops.h"
#include "user/runtime/python/python_layout.h"
#include "user/runtime/python/python_live.h"

#define EVALUATOR "_PyEval_EvalFrameDefault"
#define WITHOUT_NAMES "stacks show " EVALUATOR " in place of Python functions"
/* How often to look for a description that waits behind another CPU's unfinished record. */
#define MAX_LOOKS 100
/* A new process is sampled for a moment before BPF has its layout. */
#define MAX_EARLY_STACKS 256

struct python_state {
	struct python_names *names;
	struct bpf_map *layouts;
	struct ring_buffer *records;
	GHashTable *files; /* struct python_layout, by binary; NULL if it has none that is known */
	uint64_t images;
};

struct python_process {
	struct python_state *state;
	__u32 pid;
	const struct binary *binary;
	struct python_layout layout;
	uint64_t named_stacks;
	uint64_t unnamed_stacks;
};

static int on_record(void *names, void *record, size_t size G_GNUC_UNUSED)
{
	python_names_add(names, record);
	return 0;
}

static struct error *start(struct bpf_object *object, struct sample_writer *samples, void **out)
{
	struct python_state *state = *out = g_new0(struct python_state, 1);

	state->names = python_names_new(samples);
	state->files = table_new(g_free);
	state->layouts = bpf_object__find_map_by_name(object, "python_layouts");
	state->records = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "python_ring"),
					  on_record, state->names, NULL);
	return state->records ? NULL : error_errno(errno, "cannot map the buffer for Python names");
}

static void finish(void *pointer)
{
	struct python_state *state = pointer;

	ring_buffer__free(state->records);
	g_hash_table_unref(state->files);
	python_names_free(state->names);
	g_free(state);
}

static void poll_records(void *state)
{
	ring_buffer__consume(((struct python_state *)state)->records);
}

static struct python_layout *examine(const struct binary *binary)
{
	struct python_layout layout;

	if (!python_is_in(binary))
		return NULL;
	AUTO(error) struct error *err = python_layout_read(binary, &layout);

	if (err)
		warn_missing("%s; its " WITHOUT_NAMES, error_text(err));
	return err ? NULL : g_memdup2(&layout, sizeof(layout));
}

static void *begin_process(void *pointer, int pid, const struct binary *binary, uint64_t bias,
			   G_GNUC_UNUSED struct code_map *code)
{
	struct python_state *state = pointer;

	if (!g_hash_table_contains(state->files, binary))
		g_hash_table_insert(state->files, (void *)binary, examine(binary));
	const struct python_layout *layout = g_hash_table_lookup(state->files, binary);

	if (!layout)
		return NULL;
	struct python_process *process = g_new(struct python_process, 1);

	*process = (struct python_process){ state, pid, binary, .layout = *layout };
	process->layout.image = ++state->images;
	process->layout.interpreters += bias;
	int failure = bpf_map__update_elem(state->layouts, &process->pid, sizeof(process->pid),
					   &process->layout, sizeof(process->layout), BPF_ANY);

	if (failure)
		warn_missing("cannot name the Python functions of process %d: %s", pid,
			     g_strerror(-failure));
	return process;
}

static void end_process(void *pointer)
{
	struct python_process *process = pointer;

	if (process->unnamed_stacks > process->named_stacks + MAX_EARLY_STACKS)
		warn_missing("the threads of process %u were not found where %s keeps them; "
			     "its " WITHOUT_NAMES,
			     process->pid, process->binary->path);
	bpf_map__delete_elem(process->state->layouts, &process->pid, sizeof(process->pid), 0);
	g_free(process);
}

static uint32_t name_function(void *process, uint64_t id)
{
	struct python_state *state = ((struct python_process *)process)->state;
	uint32_t frame = python_names_frame(state->names, id);

	for (int look = 0; !frame && id >= PYTHON_FIRST_ID && look < MAX_LOOKS; look++) {
		ring_buffer__consume(state->records);
		frame = python_names_frame(state->names, id);
	}
	return frame;
}

static size_t name_interpreted(void *pointer, int tid, const struct runtime_stack *stack,
			       struct interpreted_frame frames[MAX_RUNTIME_FRAMES])
{
	struct python_process *process = pointer;
	struct python_names *names = process->state->names;
	struct runtime_stack live;
	bool has_names = false;

	if (!stack) {
		python_live_stack(tid, &process->layout, names, &live);
		stack = &live;
	}
	for (size_t i = 0; i < stack->count; i++) {
		uint32_t frame = name_function(process, stack->frames[i].function);

		has_names |= frame != 0;
		frames[i] = (struct interpreted_frame){ frame ?: python_names_placeholder(names),
							stack->frames[i].frame_pointer };
	}
	process->named_stacks += has_names;
	process->unnamed_stacks += !has_names;
	return stack->count;
}

static bool recognise(const struct binary *binary, G_GNUC_UNUSED const struct symtab *symtab)
{
	return python_is_in(binary);
}

/* A build with tail calls has a function for each opcode, which runs beneath the evaluator. */
static enum evaluator_part evaluator_part(const char *name)
{
	if (g_str_has_prefix(name, EVALUATOR))
		return EVALUATOR_LOOP;
	return g_str_has_prefix(name, "_TAIL_CALL_") ? EVALUATOR_OPCODE : EVALUATOR_NONE;
}

const struct runtime_ops runtime_python = {
	.recognise = recognise,
	.pattern_advice = " (Python functions cannot be probed; sample them with record -g)",
	.evaluator_part = evaluator_part,
	.namer = &(const struct frame_namer_ops){ .start = start,
						  .finish = finish,
						  .poll = poll_records,
						  .begin_process = begin_process,
						  .end_process = end_process,
						  .name_function = name_function,
						  .name_interpreted = name_interpreted },
};
