#include "user/record/stub/stub_code.h"

static const struct stub_ops *ops_of(const struct patched_module *module)
{
	return module->code.module->binary->arch->stubs;
}

static void report_rows(const struct patched_module *module, const struct patch *patch,
			struct code_buffer *code, uint64_t address)
{
	for (const GSList *item = patch->rows; item; item = item->next) {
		const struct stub_row *row = item->data;

		if (row->address == module->bias + address)
			ops_of(module)->hit(code, stub_area_address(module->area, row),
					    module->area->runtime_slot);
	}
}

bool stub_code_write(const struct patched_module *module, struct patch *patch)
{
	const struct stub_ops *ops = ops_of(module);
	const struct binary *binary = module->code.module->binary;
	uint64_t end = patch->start + patch->size;
	struct code_reader reader = module_reader(module->code.module, patch->start, end);
	struct stub_area *area = module->area;
	struct code_buffer code = area->room;
	uint64_t entry = ops->begin(&code, patch->form == PATCH_CALL);
	struct instruction instruction = { 0 };

	/* The decoder is quickest with bytes to spare. */
	reader.end += sizeof(uint64_t);
	while (reader.next < end) {
		if (!code_read(&reader, &instruction))
			return false;
		report_rows(module, patch, &code, instruction.address);
		ops->move(&code, binary_bytes(binary, instruction.address, instruction.size),
			  &instruction, module->bias);
	}
	if (patch->form != PATCH_CALL) {
		report_rows(module, patch, &code, end);
		ops->jump(&code, module->bias + end);
	}
	if (code.has_failed)
		return false;
	area->room = code;
	if (patch->stub) {
		uint8_t *former = area->start + (patch->latest_stub - area->address);

		ops->redirect(&(struct code_buffer){ former, former, patch->latest_stub, false },
			      entry);
	}
	patch->stub = patch->stub ?: entry;
	patch->latest_stub = entry;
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
