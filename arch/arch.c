#include "arch/arch.h"

#include <link.h>

#include "arch/aarch64/ops.h"
#include "arch/arm/ops.h"
#include "arch/x86_64/ops.h"

/* The linker provides it. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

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

const struct arch_ops *arch_of_this_program(void)
{
	return arch_for_elf(own_header.e_machine, own_header.e_ident[EI_CLASS]);
}

bool arch_any_has_register(const char *name)
{
	for (const struct arch_ops *const *arch = architectures; *arch; arch++) {
		if ((*arch)->abi->place_register(name, &(struct abi_place){ 0 }))
			return true;
	}
	return false;
}
