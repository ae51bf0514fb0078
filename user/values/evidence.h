/* Reads a function's code to learn what comes before the parameters that its name lists. */
#pragma once

#include "arch/common/abi.h"
#include "user/binary/symtab.h"

struct evidence;

/* NULL for a CPU whose code is not inspected. */
struct evidence *evidence_new(const struct abi *abi, const struct binary *binary,
			      const struct symtab *symtab);
void evidence_free(struct evidence *evidence);

/* Each of these accepts NULL, and returns false if the code proves nothing. */
bool evidence_takes_registers(struct evidence *evidence, uint64_t address, unsigned count);
/* `index` counts the integer argument registers from 0. */
bool evidence_reads_register(struct evidence *evidence, uint64_t address, unsigned index);
bool evidence_of_no_hidden_result(struct evidence *evidence, uint64_t address);
