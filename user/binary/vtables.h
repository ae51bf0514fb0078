/* Finds the classes that a file derives from those of the C++ library. It needs no symbol table. */
#pragma once

#include "user/binary/binary.h"

enum derivation {
	DERIVES_NOT,
	DERIVES_PERHAPS,      /* it names a base's type_info, if only to catch it */
	DERIVES_WITHOUT_RTTI, /* so the classes cannot be found */
};

/* `bases` is searched for in the mangled names of the library's classes. */
enum derivation vtables_derivation(const struct binary *binary, const GRegex *bases);
/* Appends the addresses, as uint64_t, of the derived classes' virtual functions. */
void vtables_find_overrides(const struct binary *binary, const GRegex *bases, GArray *functions);
