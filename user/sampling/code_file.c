#include "user/sampling/code_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/containers.h"

/* The loader's start-up code has no call frame information, and often no symbol. */
#define START_CODE_BYTES 64
#define MAX_PROLOGUE_BYTES 4096

static const char *const clone_functions[] = { "clone", "__clone", "clone3", "__clone3", NULL };

struct code_file {
	struct binary *binary; /* the module's, once there is one */
	struct module *module;
	int root_fd;
	const struct module_options *options;
	struct sample_writer *samples;
	GHashTable *sites; /* by address */
};

static void site_free(void *pointer)
{
	struct code_site *site = pointer;

	g_free(site->rule);
	g_free(site);
}

struct code_file *code_file_new(struct binary *binary, int root_fd,
				const struct module_options *options, struct sample_writer *samples)
{
	struct code_file *file = g_new(struct code_file, 1);

	*file = (struct code_file){ .binary = binary,
				    .root_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0),
				    .options = options,
				    .samples = samples,
				    .sites = table_new(site_free) };
	return file;
}

void code_file_free(struct code_file *file)
{
	if (!file)
		return;
	g_hash_table_unref(file->sites);
	if (file->module)
		module_free(file->module);
	else
		binary_free(file->binary);
	fd_cleanup(&file->root_fd);
	g_free(file);
}

const struct binary *code_file_binary(const struct code_file *file)
{
	return file->binary;
}

void code_file_load(struct code_file *file)
{
	if (file->module)
		return;
	AUTO(fd) int root = take_fd(&file->root_fd);
	bool is_program = file->binary->has_interpreter && !strstr(file->binary->name, ".so");

	file->module = module_new(file->options, file->binary, root, is_program);
}

static bool has_code(const struct binary *binary, uint64_t address, const struct code_bytes *code)
{
	const uint8_t *bytes = binary_bytes(binary, address, code->size);

	return code->size && bytes && memcmp(bytes, code->bytes, code->size) == 0;
}

static bool never_sets_frame_pointer(const struct binary *binary, const struct symbol *symbol)
{
	size_t size = MIN(symbol->size, MAX_PROLOGUE_BYTES);
	const uint8_t *bytes = binary_bytes(binary, symbol->address, size);
	const struct code_bytes *setup = unwind_ops_for(binary->arch)->frame_setups;

	if (!bytes || !size || !setup)
		return false;
	while (setup->size && !memmem(bytes, size, setup->bytes, setup->size))
		setup++;
	return !setup->size;
}

static enum site_shape shape_of(struct module *module, uint64_t address,
				const struct symbol *symbol)
{
	const struct binary *binary = module->binary;

	if (binary->entry && address - binary->entry < START_CODE_BYTES &&
	    (!symbol || !symbol->size || symbol->address == binary->entry))
		return SHAPE_OUTERMOST;
	if (symbol && g_strv_contains(clone_functions, symbol->name))
		return SHAPE_CLONE;
	/* V8's builtins may run in their caller's frame. */
	if (imports_in_plt(module_imports(module), address) ||
	    (symbol && !module->has_v8 && never_sets_frame_pointer(binary, symbol)))
		return SHAPE_FRAMELESS;
	return SHAPE_UNKNOWN;
}

static struct unwind_rule *rule_at(struct module *module, uint64_t address)
{
	Dwarf_Frame *row = frames_row_at(module_frames(module), address);
	struct unwind_rule *rule = row ? unwind_rule_new(row, module->binary->arch) : NULL;

	free(row);
	return rule;
}

/* A function without a symbol is named after its start, as in a trace of calls. */
static char *name_at(struct module *module, uint64_t address, bool is_delimited)
{
	const struct import *import = imports_by_stub(module_imports(module), address);

	if (import)
		return g_strconcat(import->name, "@plt", NULL);
	return g_strdup(is_delimited ? module_function_at(module, address)->name : "");
}

/* Tells a static function from another of its name. A cold part counts as its function. */
static uint64_t static_offset(struct module *module, uint64_t address)
{
	const struct function *function = module_function_at(module, address);

	return function->type == 't' ? function->address - module->binary->base : 0;
}

/*
 * A handler returns to its first byte, so it is also asked for by the address before that. During
 * its system call the pc lies just past it, where another function may start.
 */
static bool is_signal_return(const struct binary *binary, uint64_t address, bool has_rule)
{
	const struct code_bytes *code = &unwind_ops_for(binary->arch)->signal_return;

	for (size_t back = 0; back <= code->size + !has_rule; back++) {
		if (has_code(binary, address + 1 - back, code))
			return true;
	}
	return false;
}

/* Go's call frame information does not mark them. */
static bool starts_go_stack(const char *symbol)
{
	static const char *const starts[] = { "runtime.goexit",
					      "runtime.goexit.abi0",
					      "runtime.mstart",
					      "runtime.mstart.abi0",
					      "runtime.rt0_go",
					      "runtime.rt0_go.abi0",
					      NULL };

	return g_strv_contains(starts, symbol);
}

static struct code_site *site_new(struct code_file *file, uint64_t address)
{
	struct module *module = file->module;
	struct code_site *site = g_new0(struct code_site, 1);
	const struct symbol *symbol = symtab_find(module->symtab, address);
	g_autofree char *name = NULL;

	site->is_in_v8 = module->has_v8;
	site->rule = rule_at(module, address);
	if (is_signal_return(file->binary, address, site->rule)) {
		g_free(TAKE(site->rule));
		site->shape = SHAPE_SIGNAL_RETURN;
		name = g_strdup("[signal]");
	} else if (module->is_go && symbol && starts_go_stack(symbol->name)) {
		g_free(TAKE(site->rule));
		site->shape = SHAPE_OUTERMOST;
		name = g_strdup(symbol->name);
	} else {
		site->symbol = symbol ? symbol->name : NULL;
		site->shape = site->rule ? SHAPE_UNKNOWN : shape_of(module, address, symbol);
		name = !symbol && site->shape == SHAPE_OUTERMOST
			       ? g_strdup("_start")
			       : name_at(module, address, symbol || site->rule);
	}
	/* A system's libraries are nearly all stripped, so only the program is worth a word. */
	if (module->is_program && !symbol && strstr(name, "+0x"))
		debug_file_warn_stripped(file->binary->name);
	site->frame = sample_writer_frame(
		file->samples, &(struct sample_frame_name){
				       .symbol = name,
				       .object = file->binary->path,
				       .offset = symbol ? static_offset(module, address) : 0 });
	return site;
}

const struct code_site *code_file_site(struct code_file *file, uint64_t address)
{
	struct code_site *site = g_hash_table_lookup(file->sites, KEY(address));

	if (!site) {
		code_file_load(file);
		site = site_new(file, address);
		g_hash_table_insert(file->sites, KEY(address), site);
	}
	return site;
}
