#include "arch/common/words.h"

void words_guess_references(const struct arch_ops *arch, const uint8_t *bytes, size_t size,
			    uint64_t address, void (*found)(void *, uint64_t, uint64_t),
			    void *context)
{
	struct decoder *decoder = arch->decoder_new();
	struct instruction instruction;

	for (size_t at = -address % WORD_BYTES; at < size; at += WORD_BYTES) {
		if (arch->decode(decoder, bytes + at, size - at, address + at, &instruction) &&
		    (instruction.target || instruction.reference))
			found(context, address + at, instruction.target ?: instruction.reference);
	}
	arch->decoder_free(decoder);
}
