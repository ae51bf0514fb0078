#include "arch/unwind.h"

#include <elf.h>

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
