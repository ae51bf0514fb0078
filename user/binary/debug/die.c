#include "user/binary/debug/die.h"

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t absent)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? absent
										      : number;
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target);
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	return dwarf_formstring(dwarf_attr(die, attribute, &(Dwarf_Attribute){ 0 }));
}
