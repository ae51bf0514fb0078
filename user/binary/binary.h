/* One ELF file: its segments, sections and identity. Addresses are those it was linked at. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "arch/arch.h"
#include "user/base/error.h"

struct segment {
	uint64_t address;
	uint64_t size; /* in the file */
	uint64_t offset;
	bool executable;
	bool writable;
};

/* Read-only for its users. */
struct binary {
	char *path; /* as the traced process names it; never opened by this path */
	const char *name;
	int fd;
	Elf *elf;
	const uint8_t *image; /* use binary_bytes() */
	size_t image_size;
	const struct arch_ops *arch;
	GArray *segments;
	uint64_t base; /* the page of its first segment */
	uint64_t end;
	uint64_t entry;
	uint64_t code_size;
	uint64_t frame_index; /* .eh_frame_hdr, or 0 */
	uint64_t dynamic;     /* the dynamic section, or 0 */
	char *loader;	      /* the path in PT_INTERP, or NULL */
	char *build_id;	      /* hex, or NULL */
	GHashTable *reserved; /* addresses that other probes take, or NULL; the planner sets it */
	bool owns_image;
	bool has_interpreter;
	bool is_executable;  /* not a library, though a library may have an interpreter too */
	bool is_loader;	     /* the dynamic loader, which can be run with a program to load */
	bool relocates_code; /* the loader writes to it */
	bool refuses_probes; /* set by its opener if this kernel cannot probe its tasks */
};

/* Takes `fd` over, also on failure. */
MUST_CHECK struct error *binary_new(int fd, const char *path, struct binary **out);
void binary_free(struct binary *binary);
DEFINE_AUTO(binary)

/* The file's bytes at `address`, or NULL unless all `size` are there. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size);
/* The number of `size` bytes, at most 8, that the file holds at `address`, or 0. */
uint64_t binary_number_at(const struct binary *binary, uint64_t address, unsigned size);
/* The pointer-sized word that the file holds at `address`, or 0. */
uint64_t binary_word_at(const struct binary *binary, uint64_t address);
/* Where a pointer to code leads. On 32-bit Arm its lowest bit only says that the code is Thumb. */
uint64_t binary_code_address(const struct binary *binary, uint64_t pointer);
/* Returns where in this file the pointer at `address` leads once it is relocated, or 0. */
uint64_t binary_pointer_at(const struct binary *binary, uint64_t address);
/* Reads an entry of a REL or RELA section. Returns false past its end. */
bool binary_read_relocation(const struct binary *binary, Elf_Data *data, int index, GElf_Rela *out);
const struct segment *binary_segment_at(const struct binary *binary, uint64_t address);
/* 0 if the file does not hold the address. */
uint64_t binary_file_offset(const struct binary *binary, uint64_t address);
bool binary_is_code(const struct binary *binary, uint64_t address);
/* The executable segment that a mapping of these file offsets shows, or NULL. */
const struct segment *binary_code_in_file(const struct binary *binary, uint64_t offset,
					  uint64_t size);

/* These work on any ELF file, a debug file too. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *elf_find_section_of_type(Elf *elf, unsigned type, GElf_Shdr *header);
bool elf_has_section(Elf *elf, const char *name);
/* Returns NULL if `elf` is NULL or has no such section. */
Elf_Data *elf_section_data(Elf *elf, const char *name);
char *elf_build_id(Elf *elf);

/* Walks a symbol table. */
struct symbol_cursor {
	Elf_Data *entries;
	const char *strings;
	size_t strings_size;
	size_t index;
	GElf_Sym symbol;
	const char *name;
};

struct symbol_cursor elf_symbols(Elf *elf, unsigned section_type);
bool symbol_cursor_seek(struct symbol_cursor *cursor, size_t index);
bool symbol_cursor_next(struct symbol_cursor *cursor);
