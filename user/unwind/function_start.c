#include "user/unwind/function_start.h"

#include "arch/common/unwind.h"
#include "user/base/containers.h"

#define FUNCTION_BYTES_MAX (64 << 10)
/* Calls are looked for only this far either way, since a browser has hundreds of MB of code. */
#define CALLER_DISTANCE_MAX (16 << 10)
/* The searches take an offset in their bytes for an address, as far as alignment goes. */
#define WINDOW_ALIGNMENT 16

typedef ptrdiff_t code_search(const uint8_t *code, size_t size, size_t offset);

static uint64_t search_around(const struct binary *binary, uint64_t address, uint64_t distance,
			      code_search *search)
{
	const struct segment *segment = binary_segment_at(binary, address);

	if (!segment || !search)
		return 0;
	uint64_t from =
		MAX((address - MIN(address, distance)) / WINDOW_ALIGNMENT * WINDOW_ALIGNMENT,
		    segment->address);
	uint64_t size = MIN(address + distance, segment->address + segment->size) - from;
	const uint8_t *code = binary_bytes(binary, from, size);
	ptrdiff_t found = code && address - from < size ? search(code, size, address - from) : -1;

	return found < 0 ? 0 : from + found;
}

/* Returns the end of the last function before `address` whose extent is known, or 0. */
static uint64_t end_of_known_code(struct module *module, uint64_t address)
{
	const struct code_range *range = array_floor(frames_ranges(module_frames(module)), address);
	const struct symbol *symbol = array_floor(symtab_symbols(module->symtab), address);
	uint64_t end = MAX(range ? range->start + range->size : 0,
			   symbol ? symbol->address + symbol->size : 0);

	return MIN(end, address);
}

uint64_t function_start_guess(struct module *module, uint64_t address)
{
	const struct binary *binary = module->binary;
	const struct unwind_ops *ops = binary->arch->unwind;
	uint64_t prologue = search_around(binary, address, FUNCTION_BYTES_MAX, ops->find_prologue);
	uint64_t called =
		search_around(binary, address, CALLER_DISTANCE_MAX, ops->find_call_target);
	uint64_t start = MAX(prologue, called), known = end_of_known_code(module, address);

	return start ? MAX(start, known) : 0;
}
