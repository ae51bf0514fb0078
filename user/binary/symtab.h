/* The function symbols of one file, or its variables, from wherever they are kept. */
#pragma once

#include "user/binary/binary.h"

struct symbol {
	uint64_t address;
	const char *name;
	uint32_t size;
	uint32_t file : 23; /* tells apart the static functions of different source files */
	uint32_t binding : 4;
	uint32_t exported : 1;
	uint32_t is_superseded : 1; /* an old version, which nothing links to any more */
	uint32_t is_ifunc : 1;
	uint32_t is_thumb : 1;
};

/* What the Arm CPUs' mapping symbols ($a, $x, $t, $d) say about bytes in a code segment. */
enum text_kind {
	TEXT_UNMARKED,
	TEXT_CODE,
	TEXT_THUMB,
	TEXT_DATA,
};

struct symtab;

struct symtab *symtab_new(void);
void symtab_free(struct symtab *symtab);
/* Names point into `elf`, which must outlive the table. Returns whether it had a full table. */
bool symtab_add_elf(struct symtab *symtab, const struct binary *binary, Elf *elf);
/* Adds the variables of `elf`, for a table that is to hold no functions. */
void symtab_add_variables(struct symtab *symtab, Elf *elf);
/* Adds the text of a uftrace .sym file. */
void symtab_add_text(struct symtab *symtab, const struct binary *binary, const char *text);
/* Adds one function. The name is copied. */
void symtab_add(struct symtab *symtab, uint64_t address, uint32_t size, const char *name);
/* Call it after the last addition. */
void symtab_finish(struct symtab *symtab);

/* struct symbol, by address. Of the aliases at one address, the best name is last. */
GArray *symtab_symbols(const struct symtab *symtab);
/* The best symbol that covers `address`, or NULL. */
const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address);
/* The alias before `symbol`, or NULL. */
const struct symbol *symtab_next_alias(const struct symtab *symtab, const struct symbol *symbol);
const struct symbol *symtab_find_exported(struct symtab *symtab, const char *name);
/* `end`, unless it is NULL, is set to where the next mark stands. */
enum text_kind symtab_text_at(const struct symtab *symtab, uint64_t address, uint64_t *end);

/* Positive if callers are likelier to write the name of `a` than that of `b`. */
int symbol_compare_names(const struct symbol *a, const struct symbol *b);

/* Whether it is named as a retpoline thunk is, and whether the file may have one. */
bool symbol_is_thunk(const struct symbol *symbol);
bool symtab_may_have_thunks(const struct symtab *symtab);

/* The compiler moves a function's unlikely code into a NAME.cold piece. */
bool symbol_is_cold(const struct symbol *symbol);
/* The function that a cold piece belongs to, or NULL. */
const struct symbol *symtab_cold_owner(struct symtab *symtab, const struct symbol *cold);
/* The cold pieces of the function at `address`: a list of struct symbol. */
const GSList *symtab_cold_pieces(struct symtab *symtab, uint64_t address);
