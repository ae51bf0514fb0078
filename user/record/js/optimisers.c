#include "user/record/js/optimisers.h"

#include <errno.h>
#include <fcntl.h>

#include "arch/x86_64/v8_interpreter.h"
#include "user/proc/proc.h"
#include "user/record/task/process.h"

struct optimisers {
	struct source source;
	bool is_announced;
};

static struct error *open_source(G_GNUC_UNUSED struct source *source)
{
	return NULL;
}

static void close_source(G_GNUC_UNUSED struct source *source)
{
}

static bool has_bytes(int memory_fd, uint64_t address, const void *bytes)
{
	uint8_t found[X86_64_RETURN_FALSE_BYTES];

	return bytes && pread(memory_fd, found, sizeof(found), address) == sizeof(found) &&
	       memcmp(found, bytes, sizeof(found)) == 0;
}

/* node starts threads before it starts V8, so while it has only one, none is in this code. */
static struct error *make_false(const struct process *process, const struct function *function,
				uint64_t bias)
{
	uint64_t address = bias + function->address;
	const uint8_t *original = binary_bytes(function->module->binary, function->address,
					       X86_64_RETURN_FALSE_BYTES);

	/* A fork has its parent's patches. It may also have ended, or have made an exec. */
	if (!has_bytes(process->memory_fd, address, original))
		return NULL;
	AUTO(fd) int memory = proc_open(process->pid, "mem", O_RDWR);

	if (memory >= 0 && (proc_status_number(process->pid, "Threads") > 1 ||
			    !has_bytes(memory, address, original)))
		return error_new("it was already running");
	if (memory < 0 || pwrite(memory, X86_64_RETURN_FALSE, X86_64_RETURN_FALSE_BYTES, address) !=
				  X86_64_RETURN_FALSE_BYTES)
		return error_errno(errno, "its code cannot be patched");
	return NULL;
}

static void turn_off(struct optimisers *optimisers, const struct process *process,
		     const struct module *engine)
{
	struct outcome *outcome = optimisers->source.outcome;
	AUTO(error) struct error *err = NULL;
	uint64_t bias = 0;

	mappings_bias(process_code_mappings(process->code), engine, &bias);
	POINTERS_FOREACH (const struct function, function, engine->plan->compiler_switches)
		error_keep_first(&err, make_false(process, function, bias));
	if (err)
		outcome_note(
			outcome,
			"V8's optimisers stay on in process %d, which hides its hot calls, because %s; give node --max-opt=0",
			process->pid, error_text(err));
	else if (!optimisers->is_announced)
		outcome_inform(
			outcome,
			"--js turned V8's optimisers off, so JavaScript ran slower than it usually does");
	optimisers->is_announced |= !err;
}

static unsigned place(struct source *source, struct process *process, G_GNUC_UNUSED unsigned limit)
{
	if (!source->plan->options.js ||
	    g_hash_table_contains(source->processes, KEY(process->pid)))
		return 0;
	ARRAY_FOREACH (const struct mapping, mapping, process_code_mappings(process->code)) {
		if (mapping->module && mapping->module->plan->compiler_switches) {
			turn_off((struct optimisers *)source, process, mapping->module);
			g_hash_table_insert(source->processes, KEY(process->pid), NULL);
			break;
		}
	}
	return 0;
}

static void forget_process(struct source *source, struct process *process,
			   G_GNUC_UNUSED bool is_final)
{
	g_hash_table_remove(source->processes, KEY(process->pid));
}

const struct source_ops optimisers_source_ops = {
	.size = sizeof(struct optimisers),
	.open = open_source,
	.close = close_source,
	.place = place,
	.remove = forget_process,
};
