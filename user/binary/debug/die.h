/* Walks DWARF's units and debugging information entries (DIEs), and reads their attributes. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

struct unit_cursor {
	Dwarf_CU *cu;
	Dwarf_Die die;
	uint8_t type; /* DW_UT_compile and so on */
};

/* `unit` is a struct unit_cursor at each unit of `dwarf`, up to the first that is damaged. */
#define UNITS_FOREACH(unit, dwarf)            \
	for (struct unit_cursor unit = { 0 }; \
	     dwarf_get_units(dwarf, unit.cu, &unit.cu, NULL, &unit.type, &unit.die, NULL) == 0;)

#define DIE_CHILDREN_FOREACH(child, parent)                                                     \
	for (Dwarf_Die child, *child##_more = dwarf_child(parent, &child) == 0 ? &child : NULL; \
	     child##_more; child##_more = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)

/* These look in the entry's origin and specification too. */
bool die_flag(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t absent);
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
/* This looks only in the entry itself. Returns NULL if it lacks the attribute. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
