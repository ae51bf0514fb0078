/* DWARF's types, as a calling convention and a reader of traces see them. */
#pragma once

#include <elfutils/libdw.h>

#include "user/values/signature.h"

struct dwarf_types;
struct dwarf_types *dwarf_types_new(const struct abi *abi);
void dwarf_types_free(struct dwarf_types *types);

/* The type of a parameter, or a function's result. Valid until dwarf_types_free(). */
const struct value_type *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *owner);
/* The enum that this entry defines or renames, or NULL. */
const struct value_type *dwarf_types_enum(struct dwarf_types *types, Dwarf_Die *die);

#define DIE_CHILDREN_FOREACH(child, parent)                                                     \
	for (Dwarf_Die child, *child##_more = dwarf_child(parent, &child) == 0 ? &child : NULL; \
	     child##_more; child##_more = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)

/* These look in the entry's origin and specification too. */
bool die_flag(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t absent);
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
