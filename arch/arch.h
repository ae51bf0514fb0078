/* Chooses among the CPUs that bputrace can trace. Each is a struct arch_ops in a folder here. */
#pragma once

#include "arch/common/arch_ops.h"

/* Returns NULL for a CPU that bputrace cannot trace. */
const struct arch_ops *arch_for_elf(unsigned elf_machine, unsigned elf_class);
/* The CPU that this program was built for. */
const struct arch_ops *arch_of_this_program(void);
/* Whether any CPU has a register with this lower-case name. */
bool arch_any_has_register(const char *name);
