#include "user/binary/imports.h"

#include "user/base/containers.h"

struct span {
	uint64_t start;
	uint64_t size;
};

struct imports {
	GArray *all;
	GHashTable *stubs;
	GArray *plt_spans;
};

static const char *ifunc_name(const struct symtab *symtab, uint64_t resolver)
{
	const struct symbol *best = symtab_find(symtab, resolver);

	for (const struct symbol *alias = best; alias; alias = symtab_next_alias(symtab, alias)) {
		if (alias->is_ifunc)
			return alias->name;
	}
	return best ? best->name : "[ifunc]";
}

static void add_relocations(struct imports *imports, const struct binary *binary,
			    const struct symtab *symtab, Elf_Data *data)
{
	struct symbol_cursor symbols = elf_symbols(binary->elf, SHT_DYNSYM);
	const struct arch_ops *arch = binary->arch;
	GElf_Rela relocation;

	for (int i = 0; binary_read_relocation(binary, data, i, &relocation); i++) {
		uint32_t type = GELF_R_TYPE(relocation.r_info);
		struct import import = { .slot = relocation.r_offset, .defined_here = true };

		if (type == arch->ifunc_relocation) {
			import.name = ifunc_name(symtab,
						 binary_code_address(binary, relocation.r_addend));
		} else if (type && type == arch->tls_relocation) {
			/* The loader's TLS resolvers have no symbols, but share this prefix. */
			import = (struct import){ .slot = import.slot, .name = "_dl_tlsdesc" };
		} else if ((type == arch->jump_slot_relocation || type == arch->got_relocation) &&
			   symbol_cursor_seek(&symbols, GELF_R_SYM(relocation.r_info)) &&
			   GELF_ST_TYPE(symbols.symbol.st_info) != STT_OBJECT) {
			import.name = symbols.name;
			import.defined_here = symbols.symbol.st_shndx != SHN_UNDEF;
		}
		if (import.name && *import.name)
			g_array_append_val(imports->all, import);
	}
}

/* Linkers lay stubs out in many ways, but each runs straight into a jump through its slot. */
static void add_stubs(struct imports *imports, const struct binary *binary, struct decoder *decoder,
		      struct span span)
{
	const uint8_t *bytes = binary_bytes(binary, span.start, span.size);
	struct instruction instruction;
	uint64_t stub = span.start;

	for (uint64_t at = 0; bytes && at < span.size &&
			      binary->arch->decode(decoder, bytes + at, span.size - at,
						   span.start + at, &instruction);
	     at += instruction.size) {
		struct import *import =
			instruction.kind == INSTRUCTION_JUMP
				? (struct import *)imports_by_slot(imports, instruction.reference)
				: NULL;

		if (import) {
			/* Data or a Thumb prefix may come before an ARM stub. */
			if (binary->arch->has_thumb)
				stub = instruction.address -
				       (uint64_t)instruction.reference_age * instruction.size;
			import->stub = stub;
			import->stub_jump = instruction.address;
			g_hash_table_insert(imports->stubs, KEY(stub), import);
		}
		if (instruction.kind != INSTRUCTION_PLAIN)
			stub = instruction.address + instruction.size;
	}
}

struct imports *imports_new(const struct binary *binary, const struct symtab *symtab,
			    struct decoder *decoder)
{
	static const char *const plt_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct imports *imports = g_new0(struct imports, 1);
	GElf_Shdr header;

	imports->all = ARRAY_NEW(struct import);
	imports->stubs = table_new(NULL);
	imports->plt_spans = ARRAY_NEW(struct span);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
		    (header.sh_flags & SHF_ALLOC))
			add_relocations(imports, binary, symtab, elf_getdata(section, NULL));
	}
	g_array_sort(imports->all, compare_leading_key);
	for (size_t i = 0; i < G_N_ELEMENTS(plt_sections); i++) {
		if (!elf_find_section(binary->elf, plt_sections[i], &header))
			continue;
		struct span span = { header.sh_addr, header.sh_size };

		g_array_append_val(imports->plt_spans, span);
		add_stubs(imports, binary, decoder, span);
	}
	return imports;
}

void imports_free(struct imports *imports)
{
	if (!imports)
		return;
	g_array_unref(imports->all);
	g_hash_table_unref(imports->stubs);
	g_array_unref(imports->plt_spans);
	g_free(imports);
}

GArray *imports_all(const struct imports *imports)
{
	return imports->all;
}

const struct import *imports_by_slot(const struct imports *imports, uint64_t slot)
{
	const struct import *import = array_floor(imports->all, slot);

	return import && import->slot == slot ? import : NULL;
}

const struct import *imports_by_stub(const struct imports *imports, uint64_t address)
{
	return g_hash_table_lookup(imports->stubs, KEY(address));
}

bool imports_in_plt(const struct imports *imports, uint64_t address)
{
	ARRAY_FOREACH (const struct span, span, imports->plt_spans) {
		if (address - span->start < span->size)
			return true;
	}
	return false;
}

bool imports_any(const struct imports *imports, const char *const *patterns)
{
	ARRAY_FOREACH (const struct import, import, imports->all) {
		for (const char *const *pattern = patterns; *pattern; pattern++) {
			if (g_pattern_match_simple(*pattern, import->name))
				return true;
		}
	}
	return false;
}
