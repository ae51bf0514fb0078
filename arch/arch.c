#include "arch/arch.h"

#include "arch/x86_64/ops.h"

static const struct arch_ops *const architectures[] = { &arch_x86_64, NULL };

const struct arch_ops *arch_for_elf(unsigned elf_machine, unsigned elf_class)
{
	for (const struct arch_ops *const *arch = architectures; *arch; arch++) {
		if ((*arch)->elf_machine == elf_machine && (*arch)->elf_class == elf_class)
			return *arch;
	}
	return NULL;
}
