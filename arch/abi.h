/* Finds a CPU's calling convention. */
#pragma once

#include <elf.h>

#include "arch/arch.h"
#include "arch/common/abi.h"

static inline const struct abi *abi_for_elf(unsigned elf_machine)
{
	return (arch_for_elf(elf_machine, ELFCLASS64) ?: arch_for_elf(elf_machine, ELFCLASS32))
		->abi;
}
