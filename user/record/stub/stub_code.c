#include "user/record/stub/stub_code.h"

#include <string.h>

#define MAX_SOCKET_BYTES 16

static const struct stub_ops *ops_of(const struct patched_module *module)
{
	return module->code.module->binary->arch->stubs;
}

static void report(const struct patched_module *module, const struct stub_row *row,
		   struct code_buffer *code)
{
	ops_of(module)->hit(code, stub_area_address(module->area, row), module->area->runtime_slot);
}

/* Returns whether one of them is a probe's. */
static bool report_rows(const struct patched_module *module, const struct patch *patch,
			struct code_buffer *code, uint64_t address)
{
	bool has_probe = false;

	for (const GSList *item = patch->rows; item; item = item->next) {
		const struct stub_row *row = item->data;

		if (row->address != module->bias + address)
			continue;
		report(module, row, code);
		has_probe |= row->mode < STUB_GUARDS_PRCTL;
	}
	return has_probe;
}

bool stub_code_write(const struct patched_module *module, struct patch *patch)
{
	const struct stub_ops *ops = ops_of(module);
	const struct binary *binary = module->code.module->binary;
	uint64_t end = patch->start + patch->size;
	struct code_reader reader = module_reader(module->code.module, patch->start, end);
	struct stub_area *area = module->area;
	struct code_buffer code = area->room;
	struct instruction instruction;

	if (patch->form == PATCH_CALL)
		ops->undo_call(&code);
	while (reader.next < end) {
		if (!code_read(&reader, &instruction))
			return false;
		if (!report_rows(module, patch, &code, instruction.address))
			ops->socket(&code, instruction.address - patch->start);
		ops->move(&code, binary_bytes(binary, instruction.address, instruction.size),
			  &instruction, module->bias);
	}
	if (patch->reaches_end && !report_rows(module, patch, &code, end))
		ops->socket(&code, patch->size);
	if (patch->form != PATCH_CALL)
		ops->jump(&code, module->bias + end);
	if (code.has_failed)
		return false;
	patch->stub = area->room.address;
	patch->stub_size = code.address - patch->stub;
	area->room = code;
	return true;
}

bool stub_code_add(const struct patched_module *module, const struct patch *patch,
		   const struct stub_row *row)
{
	const struct stub_ops *ops = ops_of(module);
	struct stub_area *area = module->area;
	uint8_t wanted[MAX_SOCKET_BYTES];
	struct code_buffer pattern = { wanted, wanted + sizeof(wanted), 0, false },
			   code = area->room;

	ops->socket(&pattern, row->address - module->bias - patch->start);
	size_t size = pattern.next - wanted;
	uint8_t *socket =
		memmem(area->start + (patch->stub - area->address), patch->stub_size, wanted, size);

	if (!socket)
		return false;
	report(module, row, &code);
	ops->jump(&code, stub_area_address(area, socket + size));
	if (code.has_failed)
		return false;
	ops->fill_socket(&(struct code_buffer){ socket, socket + size,
						stub_area_address(area, socket), false },
			 area->room.address);
	area->room = code;
	return true;
}

void stub_code_lead_in(const struct patched_module *module, const struct patch *patch,
		       uint8_t *bytes)
{
	struct code_buffer code = { bytes, bytes + patch->overwritten, module->bias + patch->start,
				    false };

	if (patch->form == PATCH_NEAR_JUMP)
		ops_of(module)->near_jump(&code, module->bias + patch->island);
	else
		(patch->form == PATCH_CALL ? ops_of(module)->call
					   : ops_of(module)->jump)(&code, patch->stub);
	g_assert(!code.has_failed);
}

void stub_code_island(const struct patched_module *module, const struct patch *patch,
		      uint8_t *bytes)
{
	struct code_buffer code = { bytes, bytes + ops_of(module)->jump_bytes,
				    module->bias + patch->island, false };

	ops_of(module)->jump(&code, patch->stub);
	g_assert(!code.has_failed);
}
