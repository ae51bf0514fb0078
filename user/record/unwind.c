#include "user/record/unwind.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>

#include "schema/ring.h"
#include "user/base/containers.h"

#define MAX_FRAMES (1 << 20)
/* libdw wants ids; one copy is unwound at a time. */
#define ANY_ID 1

struct unwinder {
	Dwfl *dwfl;
	const struct arch_ops *arch;
	const struct stack_copy *copy;
	GArray *frames;
};

static int no_debug_info(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **user_data,
			 G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
			 G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *link,
			 G_GNUC_UNUSED GElf_Word sum, G_GNUC_UNUSED char **found)
{
	return -1;
}

static pid_t next_thread(G_GNUC_UNUSED Dwfl *dwfl, void *unwinder, void **thread)
{
	bool first = !*thread;

	*thread = unwinder;
	return first ? ANY_ID : 0;
}

static bool read_memory(G_GNUC_UNUSED Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word,
			void *context)
{
	const struct stack_copy *copy = ((struct unwinder *)context)->copy;
	uint64_t offset = address - copy->address;

	if (offset >= copy->bytes->len || copy->bytes->len - offset < sizeof(*word))
		return pread(copy->memory_fd, word, sizeof(*word), address) == sizeof(*word);
	memcpy(word, copy->bytes->data + offset, sizeof(*word));
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct unwinder *unwinder = context;
	const struct arch_ops *arch = unwinder->arch;
	Dwarf_Word registers[MAX_REGISTERS];

	for (unsigned i = 0; i < arch->dwarf_register_count; i++)
		registers[i] = unwinder->copy->registers[arch->dwarf_registers[i]];
	dwfl_thread_state_register_pc(thread, unwinder->copy->registers[arch->pc_register]);
	return dwfl_thread_state_registers(thread, 0, arch->dwarf_register_count, registers);
}

struct unwinder *unwinder_new(const struct memory_map *map)
{
	static const Dwfl_Callbacks files = { .find_debuginfo = no_debug_info };
	static const Dwfl_Thread_Callbacks threads = { .next_thread = next_thread,
						       .memory_read = read_memory,
						       .set_initial_registers = set_registers };
	struct unwinder *unwinder = g_new0(struct unwinder, 1);
	g_autoptr(GHashTable) reported = table_new(NULL);

	unwinder->dwfl = dwfl_begin(&files);
	ARRAY_FOREACH (const struct mapping, mapping, memory_map_mappings(map)) {
		uint64_t bias;

		if (!mapping->module || !g_hash_table_add(reported, mapping->module) ||
		    !memory_map_bias(map, mapping->module, &bias))
			continue;
		const struct binary *binary = mapping->module->binary;
		int fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);

		unwinder->arch = binary->arch;
		if (fd >= 0 &&
		    !dwfl_report_elf(unwinder->dwfl, binary->name, binary->path, fd, bias, true))
			close(fd);
	}
	dwfl_report_end(unwinder->dwfl, NULL, NULL);
	if (unwinder->arch && dwfl_attach_state(unwinder->dwfl, NULL, ANY_ID, &threads, unwinder))
		return unwinder;
	unwinder_free(unwinder);
	return NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	dwfl_end(unwinder->dwfl);
	g_free(unwinder);
}

static int add_frame(Dwfl_Frame *state, void *context)
{
	struct unwinder *unwinder = context;
	Dwarf_Word stack_pointer;
	Dwarf_Addr pc;
	bool interrupted;

	if (!dwfl_frame_pc(state, &pc, &interrupted) ||
	    dwfl_frame_reg(state, unwinder->arch->dwarf_stack_register, &stack_pointer))
		return DWARF_CB_ABORT;
	/* A frame's canonical address is its caller's stack pointer. */
	if (unwinder->frames->len) {
		ARRAY_LAST(struct native_frame, unwinder->frames)->address = stack_pointer;
		ARRAY_LAST(struct native_frame, unwinder->frames)->return_address = pc;
	}
	g_array_append_vals(unwinder->frames, &(struct native_frame){ .pc = pc - !interrupted }, 1);
	return unwinder->frames->len < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

bool unwinder_walk(struct unwinder *unwinder, const struct stack_copy *copy, GArray *frames)
{
	unwinder->copy = copy;
	unwinder->frames = frames;
	return dwfl_getthread_frames(unwinder->dwfl, ANY_ID, add_frame, unwinder) == 0;
}
