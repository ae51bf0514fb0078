#include "user/binary/code.h"

#include "user/base/containers.h"

/* The bytes from `address` to the end of its segment. */
static const uint8_t *bytes_from(const struct binary *binary, uint64_t address, size_t *size)
{
	const struct segment *segment = binary_segment_at(binary, address);

	*size = segment ? segment->address + segment->size - address : 0;
	return segment ? binary_bytes(binary, address, *size) : NULL;
}

static void skip_veneer(const struct binary *binary, struct instruction *jump)
{
	size_t size;
	const uint8_t *bytes = bytes_from(binary, jump->target, &size);
	uint64_t target = binary->arch->follow_veneer(bytes, size, jump->target, jump->address);

	if (target && binary_is_code(binary, target))
		jump->target = target;
}

static bool follow_retpoline(const struct binary *binary, struct instruction *transfer)
{
	size_t size;
	const uint8_t *bytes = bytes_from(binary, transfer->target, &size);

	return bytes && binary->arch->follow_retpoline &&
	       binary->arch->follow_retpoline(bytes, size, transfer);
}

bool code_is_retpoline(const struct binary *binary, uint64_t address)
{
	return follow_retpoline(
		binary, &(struct instruction){ .kind = INSTRUCTION_JUMP, .target = address });
}

bool code_is_retpoline_thunk(const struct binary *binary, const struct symtab *symtab,
			     uint64_t address)
{
	if (!binary->arch->follow_retpoline || !symtab_may_have_thunks(symtab))
		return false;
	/* The name spares reading a page of the file for every callee. */
	const struct symbol *symbol = symtab_find(symtab, address);

	return (!symbol || symbol_is_thunk(symbol)) && code_is_retpoline(binary, address);
}

static bool is_known_code(const struct code_reader *reader, uint64_t address)
{
	enum text_kind kind = symtab_text_at(reader->symtab, address, NULL);

	return kind == TEXT_CODE || (kind == TEXT_UNMARKED && !reader->binary->arch->has_thumb);
}

bool code_read(struct code_reader *reader, struct instruction *out)
{
	const struct binary *binary = reader->binary;
	const struct segment *segment = reader->segment;
	/* Only the Arm CPUs mark data among the code. */
	bool has_marks = binary->arch->link_register != REGISTER_NONE;

	if (!segment || reader->next - segment->address >= segment->size)
		segment = reader->segment = binary_segment_at(binary, reader->next);
	if (!segment || (has_marks && !is_known_code(reader, reader->next)) ||
	    !binary->arch->decode(reader->decoder,
				  binary->image + segment->offset +
					  (reader->next - segment->address),
				  MIN(segment->address + segment->size, reader->end) - reader->next,
				  reader->next, out))
		return false;
	/* If it loads a literal from supposed code, its mapping symbols were stripped. */
	if (out->literal_distance && is_known_code(reader, out->address + out->literal_distance))
		return false;
	if (binary->arch->follow_veneer &&
	    (out->kind == INSTRUCTION_CALL || out->kind == INSTRUCTION_JUMP ||
	     out->is_predicated) &&
	    out->target)
		skip_veneer(binary, out);
	if (out->target && out->kind != INSTRUCTION_BRANCH &&
	    code_is_retpoline_thunk(binary, reader->symtab, out->target))
		follow_retpoline(binary, out);
	if (binary->reserved && g_hash_table_contains(binary->reserved, KEY(out->address))) {
		out->fit = FIT_REFUSED;
		out->is_movable = false;
	}
	reader->next += out->size;
	for (uint64_t end; has_marks && reader->next < reader->end &&
			   symtab_text_at(reader->symtab, reader->next, &end) == TEXT_DATA;)
		reader->next = MIN(end, reader->end);
	return true;
}

bool code_is_signal_return(const struct binary *binary, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = bytes_from(binary, binary_code_address(binary, address), &size);

	return binary->arch->is_signal_return && binary->arch->is_signal_return(bytes, size);
}
