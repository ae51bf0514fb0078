#include "user/record/stub/live_writes.h"

#include <sched.h>
#include <string.h>
#include <sys/wait.h>

#include "arch/stub_host.h"
#include "user/base/files.h"
#include "user/record/kernel/closer.h"
#include "user/record/stub/stub_code.h"

#define HELPER_STACK_BYTES (64 << 10)
#define MAX_INSTRUCTION_BYTES 16

struct live_write {
	struct patch *patch;
	uint64_t address;
	uint8_t bytes[MAX_INSTRUCTION_BYTES];
	bool is_written;
};

struct live_job {
	int memory_fd;
	GArray *writes;
};

static int write_all(void *context)
{
	const struct live_job *job = context;

	ARRAY_FOREACH (struct live_write, write, job->writes)
		write->is_written = pwrite(job->memory_fd, write->bytes + 1,
					   write->patch->overwritten - 1, write->address + 1) > 0;
	ARRAY_FOREACH (struct live_write, write, job->writes)
		write->is_written = write->is_written &&
				    pwrite(job->memory_fd, write->bytes, 1, write->address) > 0;
	return 0;
}

/*
 * If we were killed between the two writes, the kernel would put the old first byte back before the
 * new rest. So another process writes, and it shares the descriptors that keep the breakpoints in.
 */
static void write_in_helper(struct live_job *job)
{
	g_autofree char *stack = g_malloc(HELPER_STACK_BYTES);
	int pid = clone(write_all, stack + HELPER_STACK_BYTES, CLONE_VM | CLONE_FILES, job);

	if (pid > 0)
		waitpid(pid, NULL, __WALL);
}

static bool has_bytes(int memory_fd, const struct patched_module *module, const struct patch *patch,
		      bool is_covered)
{
	size_t size = patch->size + patch->reaches_end;
	const uint8_t *original = binary_bytes(module->code.module->binary, patch->start, size);
	uint8_t found[MAX_OVERWRITTEN];

	return original &&
	       pread(memory_fd, found, size, module->bias + patch->start) == (ssize_t)size &&
	       found[0] == (is_covered ? stub_host->breakpoint : original[0]) &&
	       memcmp(found + 1, original + 1, size - 1) == 0;
}

static int cover(struct tracer *tracer, int pid, const struct binary *binary, GPtrArray *patches)
{
	g_autofree char *path = descriptor_path(binary->fd);
	g_autofree uint64_t *offsets = g_new(uint64_t, patches->len);
	g_autofree uint64_t *cookies = g_new(uint64_t, patches->len);

	for (unsigned i = 0; i < patches->len; i++) {
		offsets[i] = binary_file_offset(binary, ((struct patch *)patches->pdata[i])->start);
		cookies[i] = COOKIE(PROBE_WITHOUT_ROW, 0, 0);
	}
	return tracer_link(
		tracer, &(struct link_request){ pid, path, offsets, cookies, patches->len, false });
}

void live_writes_apply(struct tracer *tracer, const struct stubbed_process *stubbed,
		       const struct patched_module *module, GPtrArray *patches, GPtrArray *written)
{
	g_autoptr(GArray) writes = ARRAY_NEW(struct live_write);
	g_autoptr(GPtrArray) untouched = g_ptr_array_new();
	struct live_job job = { stubbed->space->memory_fd, writes };

	POINTERS_FOREACH (struct patch, patch, patches) {
		if (has_bytes(job.memory_fd, module, patch, false))
			g_ptr_array_add(untouched, patch);
	}
	int link = untouched->len ? cover(tracer, stubbed->process->pid,
					  module->code.module->binary, untouched)
				  : -1;

	if (link < 0)
		return;
	POINTERS_FOREACH (struct patch, patch, untouched) {
		struct live_write write = { .patch = patch,
					    .address = module->bias + patch->start };

		stub_code_lead_in(module, patch, write.bytes);
		if (has_bytes(job.memory_fd, module, patch, true))
			g_array_append_val(writes, write);
	}
	write_in_helper(&job);
	unsigned covered = untouched->len;

	ARRAY_FOREACH (const struct live_write, write, writes) {
		if (write->is_written)
			g_ptr_array_add(written, write->patch);
		covered -= write->is_written;
	}
	/* The kernel leaves an instruction alone once its breakpoint is gone. */
	if (covered)
		close_later(link);
	else
		close_postpone(link);
}
