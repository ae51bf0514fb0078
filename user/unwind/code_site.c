#include "user/unwind/code_site.h"

#include <stdlib.h>
#include <string.h>

/* The loader's start-up code has no call frame information, and often no symbol. */
#define START_CODE_BYTES 64
#define MAX_PROLOGUE_BYTES 4096

static const char *const clone_functions[] = { "clone", "__clone", "clone3", "__clone3", NULL };

static bool has_code(const struct binary *binary, uint64_t address, const struct code_bytes *code)
{
	const uint8_t *bytes = binary_bytes(binary, address, code->size);

	return code->size && bytes && memcmp(bytes, code->bytes, code->size) == 0;
}

static bool never_sets_frame_pointer(const struct binary *binary, const struct symbol *symbol)
{
	size_t size = MIN(symbol->size, MAX_PROLOGUE_BYTES);
	const uint8_t *bytes = binary_bytes(binary, symbol->address, size);
	const struct code_bytes *setup = binary->arch->unwind->frame_setups;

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
	if (imports_in_plt(module_imports(module), address) ||
	    (symbol && !module->runtime->shares_frames && never_sets_frame_pointer(binary, symbol)))
		return SHAPE_FRAMELESS;
	return SHAPE_UNKNOWN;
}

static struct unwind_rule *rule_at(struct module *module, uint64_t address, enum stack_use use)
{
	uint32_t size;

	/* Only the frame pointer leads back from a borrowed stack. */
	if (go_table_frame_size(frames_go_table(module_frames(module)), address, &size))
		return use == STACK_BORROWS && size ? NULL
						    : unwind_rule_for_go(module->binary->arch, size,
									 use == STACK_INTERRUPTS);
	Dwarf_Frame *row = frames_row_at(module_frames(module), address);
	struct unwind_rule *rule = row ? unwind_rule_new(row, module->binary->arch) : NULL;

	free(row);
	return rule;
}

/*
 * A signal handler returns to the trampoline's first byte, so the unwinder asks for the address
 * before that. During its system call the pc lies just past it, where another function may start.
 */
static bool is_signal_return(const struct binary *binary, uint64_t address, bool has_rule)
{
	const struct code_bytes *code = &binary->arch->unwind->signal_return;

	for (size_t back = 0; back <= code->size + !has_rule; back++) {
		if (has_code(binary, address + 1 - back, code))
			return true;
	}
	return false;
}

struct code_site *code_site_new(struct module *module, uint64_t address)
{
	struct code_site *site = g_new0(struct code_site, 1);

	module_load(module);
	const struct symbol *symbol = site->symbol = symtab_find(module->symtab, address);
	const char *const *starts = module->runtime->stack_starts;

	if (symbol && module->runtime->stack_use_of)
		site->stack_use = module->runtime->stack_use_of(symbol->name);
	site->rule = rule_at(module, address, site->stack_use);
	if (is_signal_return(module->binary, address, site->rule))
		site->shape = SHAPE_SIGNAL_RETURN;
	else if (starts && symbol && g_strv_contains(starts, symbol->name))
		site->shape = SHAPE_OUTERMOST;
	else if (!site->rule && site->stack_use != STACK_BORROWS)
		site->shape = shape_of(module, address, symbol);
	if (site->shape != SHAPE_UNKNOWN)
		g_free(TAKE(site->rule));
	return site;
}

void code_site_free(struct code_site *site)
{
	g_free(site->rule);
	g_free(site);
}
