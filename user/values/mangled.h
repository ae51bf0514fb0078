/*
 * Signatures from mangled C++ names. A name lists the parameters, but says neither whether `this`
 * or a hidden result pointer comes first, nor how large a class is. Only what is proved is given.
 */
#pragma once

#include "user/binary/symtab.h"
#include "user/values/signature.h"

struct mangled_names;
struct mangled_names *mangled_names_new(const struct abi *abi, const struct binary *binary,
					const struct symtab *symtab);
void mangled_names_free(struct mangled_names *names);

/* `address` is where this file has the function's code, or 0. */
bool mangled_signature(struct mangled_names *names, const char *symbol, uint64_t address,
		       struct signature *signature);
/* Marks as lost each parameter that the code at `address` is not seen to use. */
void mangled_keep_used(struct mangled_names *names, uint64_t address, struct signature *signature);
