#include "user/record/stub/spaces.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "arch/stub_host.h"
#include "user/base/files.h"
#include "user/base/text.h"
#include "user/plan/patch/limits.h"
#include "user/proc/proc.h"
#include "user/record/kernel/closer.h"
#include "user/record/stub/idleness.h"
#include "user/record/stub/stub_code.h"

static struct family *family_new(struct stub_source *stubs, struct shared_memory *memory)
{
	struct family *family = g_new(struct family, 1);

	*family = (struct family){ .memory = memory,
				   .patches = g_ptr_array_new_with_free_func(patch_free),
				   .reusable = table_new(NULL),
				   .rows = ARRAY_NEW(GSList *),
				   .value_sets = table_new(NULL) };
	g_ptr_array_add(stubs->families, family);
	return family;
}

static void family_free(struct stub_source *stubs, struct family *family)
{
	g_ptr_array_remove_fast(stubs->families, family);
	for (unsigned i = 0; i < family->rows->len; i++)
		g_slist_free(g_array_index(family->rows, GSList *, i));
	g_array_unref(family->rows);
	g_hash_table_unref(family->value_sets);
	g_hash_table_unref(family->reusable);
	g_ptr_array_unref(family->patches);
	shared_memory_free(family->memory);
	g_free(family);
}

static void module_state_free(void *pointer)
{
	struct patched_module *module = pointer;

	patched_code_clear(&module->code);
	g_ptr_array_unref(module->written);
	g_free(module);
}

struct patched_module *space_module(struct space *space, const struct mapping *mapping)
{
	POINTERS_FOREACH (struct patched_module, module, space->modules) {
		if (module->code.module == mapping->module)
			return module;
	}
	struct patched_module *module = g_new(struct patched_module, 1);

	*module = (struct patched_module){
		patched_code_new(mapping->module),
		mapping->bias,
		module_can_be_patched(mapping->module)
			? shared_memory_area(space->family->memory, mapping->module, mapping->bias)
			: NULL,
		g_ptr_array_new(),
		.is_new = true,
	};
	g_ptr_array_add(space->modules, module);
	return module;
}

/* Takes `memory_fd` over. */
static struct space *space_new(struct family *family, const struct process *process, int memory_fd)
{
	struct space *space = g_new(struct space, 1);
	uint64_t id = process->space;

	*space = (struct space){ .family = family,
				 .memory_fd = memory_fd,
				 .modules = g_ptr_array_new_with_free_func(module_state_free),
				 .engines = ARRAY_NEW(uint8_t) };
	family->spaces++;
	if (pwrite(memory_fd, &id, sizeof(id),
		   family->memory->address + offsetof(struct stub_memory, process.space)) <= 0)
		fd_cleanup(&space->memory_fd);
	return space;
}

static void space_free(struct stub_source *stubs, struct space *space)
{
	if (!--space->family->spaces)
		family_free(stubs, space->family);
	g_ptr_array_unref(space->modules);
	g_array_unref(space->engines);
	fd_cleanup(&space->memory_fd);
	g_free(space);
}

/* Memory that cannot be read is taken to be as it was. */
static bool has_patch(const struct space *space, const struct patched_module *module,
		      const struct patch *patch)
{
	uint8_t expected[MAX_OVERWRITTEN], found[MAX_OVERWRITTEN];

	stub_code_lead_in(module, patch, expected);
	return pread(space->memory_fd, found, patch->overwritten, module->bias + patch->start) <=
		       0 ||
	       memcmp(found, expected, patch->overwritten) == 0;
}

/* The parent may have been patched since the fork, even halfway through an instruction. */
static void forget_later_patches(struct space *space, struct patched_module *module, bool is_held)
{
	while (module->written->len) {
		const struct patch *patch = module->written->pdata[module->written->len - 1];

		if (has_patch(space, module, patch))
			return;
		if (is_held)
			(void)!pwrite(space->memory_fd,
				      binary_bytes(module->code.module->binary, patch->start, 1),
				      patch->overwritten, module->bias + patch->start);
		patched_code_remove(&module->code, patch);
		g_ptr_array_set_size(module->written, module->written->len - 1);
		module->placed = 0;
	}
}

/* The child may have made an exec by now, which shows in the runtime's being gone. */
static int open_forked_memory(int pid, const struct shared_memory *memory)
{
	AUTO(fd) int fd = proc_open(pid, "mem", O_RDWR);
	uint64_t slot = 0;

	return pread(fd, &slot, sizeof(slot), memory->areas[0].runtime_slot) > 0 &&
			       slot == memory->address + (stub_host->entry - stub_host->runtime)
		       ? take_fd(&fd)
		       : -1;
}

static struct space *fork_space(const struct stub_source *stubs, const struct space *parent,
				const struct process *process)
{
	struct space *space = space_new(parent->family, process,
					open_forked_memory(process->pid, parent->family->memory));

	g_array_append_vals(space->engines, parent->engines->data, parent->engines->len);
	POINTERS_FOREACH (const struct patched_module, inherited, parent->modules) {
		struct patched_module *module = g_memdup2(inherited, sizeof(*inherited));

		module->code = patched_code_copy(&inherited->code);
		module->written = g_ptr_array_copy(inherited->written, NULL, NULL);
		g_ptr_array_add(space->modules, module);
		forget_later_patches(space, module, process_is_held(stubs, process));
	}
	return space;
}

static bool has_limit(int pid, int resource)
{
	struct rlimit limit;

	return prlimit(pid, resource, NULL, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static struct error *check_process(int pid)
{
	if (proc_status_number(pid, "Seccomp_filters") !=
	    proc_status_number(getpid(), "Seccomp_filters"))
		return error_new("its seccomp filter may forbid mapping the stubs");
	return has_limit(pid, RLIMIT_AS)
		       ? error_new("stubs would count against its limit on memory")
		       : NULL;
}

/* The loader, when it is run by itself, is all that there is at first. */
static const char *reason_against_stubs(const struct process *process)
{
	const char *reason = "the program could not be read";

	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(process->code)) {
		if (mapping->module && (reason = program_reason_against_stubs(mapping->module)))
			break;
	}
	return reason;
}

static struct error *exec_space(struct stub_source *stubs, const struct process *process,
				struct space **out)
{
	AUTO(fd) int memory_fd = proc_open(process->pid, "mem", O_RDWR);
	struct shared_memory *memory;

	if (memory_fd < 0)
		return error_errno(errno == ENOENT ? ESRCH : errno, "its memory cannot be written");
	TRY(check_process(process->pid));
	TRY(shared_memory_new(&(struct memory_request){ process->pid, memory_fd,
							stubs->source.waits, stubs->held.ticket,
							process_program_mapping(process) },
			      &memory));
	*out = space_new(family_new(stubs, memory), process, take_fd(&memory_fd));
	return NULL;
}

static struct space *try_exec_space(struct stub_source *stubs, const struct process *process)
{
	struct outcome *outcome = stubs->source.outcome;
	const char *reason = reason_against_stubs(process);
	struct space *space = NULL;

	if (reason)
		outcome->reason_against_stubs = reason;
	if (reason || !process_is_held(stubs, process))
		return NULL;
	AUTO(error) struct error *err = exec_space(stubs, process, &space);
	g_autofree char *name = text_printable(stubs->birth.name);

	if (err && error_code(err) != ESRCH)
		outcome_inform(outcome, "%s is traced with uprobes alone, which is slower: %s",
			       name, error_text(err));
	return space;
}

static int link_trap(const struct source *source, const struct process *process,
		     const struct shared_memory *memory)
{
	g_autofree char *path = descriptor_path(memory->code_fd);
	uint64_t offset = stub_host->trap - stub_host->runtime;
	uint64_t cookie = COOKIE(STUB_TRAP_PROBE, process->space, 0);
	int link = tracer_link(source->tracer, &(struct link_request){ process->pid, path, &offset,
								       &cookie, 1, false });

	if (link < 0 && link != -ESRCH)
		outcome_fail(source->outcome,
			     error_hint(error_errno(-link, "cannot probe the stubs of process %d",
						    process->pid),
					link == -EMFILE ? "raise the limit on open files"
							: "try --engine=uprobe"));
	return link;
}

static struct space *inherited_space(struct stub_source *stubs, const struct process *process)
{
	const struct thread *forker = thread_find(process->tasks, stubs->birth.parent_tid);
	const struct stubbed_process *parent =
		forker ? stubbed_process_of(stubs, forker->process->pid) : NULL;

	if (!parent)
		return NULL;
	return stubs->birth.head.flags & RING_SHARES_MEMORY
		       ? parent->space
		       : fork_space(stubs, parent->space, process);
}

void spaces_begin_process(struct source *source, struct process *process, bool is_new)
{
	struct stub_source *stubs = (struct stub_source *)source;

	if (!stubs->is_on || !is_new)
		return;
	stubs->held = (struct held_thread){ .pid = process->pid,
					    .ticket = source->waits->board->serving };
	struct space *space = stubs->birth.head.kind == RING_FORK ? inherited_space(stubs, process)
								  : try_exec_space(stubs, process);

	if (!space)
		return;
	struct stubbed_process stubbed = { process, space,
					   link_trap(source, process, space->family->memory) };

	space->processes++;
	stubs->tasks = process->tasks;
	process->engines = space->engines;
	g_hash_table_insert(source->processes, KEY(process->pid),
			    g_memdup2(&stubbed, sizeof(stubbed)));
}

/* A library that was unloaded and loaded again unseen is back at its address without patches. */
static bool is_still_mapped(const struct stubbed_process *stubbed,
			    const struct patched_module *module)
{
	uint64_t bias;

	return mappings_bias(process_code_mappings(stubbed->process->code), module->code.module,
			     &bias) &&
	       bias == module->bias &&
	       (module->code.module->is_program || module->code.module->is_stdlib ||
		!module->written->len ||
		has_patch(stubbed->space, module, module->written->pdata[0]));
}

void spaces_remap(struct source *source, struct process *process, G_GNUC_UNUSED bool lost,
		  G_GNUC_UNUSED bool gained)
{
	const struct stubbed_process *stubbed =
		stubbed_process_of((struct stub_source *)source, process->pid);

	for (unsigned i = stubbed ? stubbed->space->modules->len : 0; i-- > 0;) {
		if (!is_still_mapped(stubbed, stubbed->space->modules->pdata[i]))
			g_ptr_array_remove_index(stubbed->space->modules, i);
	}
}

/* The patches stay, since taking them out of running code is not safe. */
void spaces_remove(struct source *source, struct process *process, G_GNUC_UNUSED bool is_final)
{
	struct stub_source *stubs = (struct stub_source *)source;
	struct stubbed_process *stubbed = stubbed_process_of(stubs, process->pid);

	if (!stubbed)
		return;
	if (stubbed->trap_link >= 0)
		close_later(stubbed->trap_link);
	if (!--stubbed->space->processes)
		space_free(stubs, stubbed->space);
	process->engines = NULL;
	g_hash_table_remove(source->processes, KEY(process->pid));
}
