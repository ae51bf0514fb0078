#include "arch/arch.h"

#include "arch/aarch64/ops.h"
#include "arch/arm/ops.h"
#include "arch/x86_64/ops.h"

static const struct arch_ops *const architectures[] = { &arch_x86_64, &arch_aarch64, &arch_arm,
							NULL };

const struct arch_ops *arch_for_elf(unsigned elf_machine, unsigned elf_class)
{
	for (const struct arch_ops *const *arch = architectures; *arch; arch++) {
		if ((*arch)->elf_machine == elf_machine && (*arch)->elf_class == elf_class)
			return *arch;
	}
	return NULL;
}
