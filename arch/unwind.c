#include "arch/unwind.h"

#include <link.h>

/* The linker provides it. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

const struct unwind_ops *unwind_ops_for(const struct arch_ops *arch)
{
	switch (arch->elf_machine) {
	case EM_AARCH64:
		return &unwind_aarch64;
	case EM_ARM:
		return &unwind_arm;
	default:
		return &unwind_x86_64;
	}
}

const struct arch_ops *arch_of_this_program(void)
{
	return arch_for_elf(own_header.e_machine, own_header.e_ident[EI_CLASS]);
}
