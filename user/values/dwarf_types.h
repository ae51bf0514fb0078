/* DWARF's types, as a calling convention and a reader of traces see them. */
#pragma once

#include "user/binary/debug/die.h"
#include "user/values/signature.h"

struct dwarf_types;
struct dwarf_types *dwarf_types_new(const struct abi *abi);
void dwarf_types_free(struct dwarf_types *types);

/* The type of a parameter, or a function's result. Valid until dwarf_types_free(). */
const struct value_type *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *owner);
/* The enum that this entry defines or renames, or NULL. */
const struct value_type *dwarf_types_enum(struct dwarf_types *types, Dwarf_Die *die);
