#include "user/binary/exports.h"

/* The table's entries are 32 bits wide, but for those of its Bloom filter. 0 outside the file. */
static uint32_t entry_at(const struct binary *binary, uint64_t table, uint64_t index)
{
	return binary_number_at(binary, table + index * sizeof(uint32_t), sizeof(uint32_t));
}

struct exports exports_of(const struct binary *binary)
{
	enum {
		BUCKET_COUNT,
		FIRST_HASHED,
		FILTER_WORDS,
		FILTER_SHIFT,
		HEADER_ENTRIES
	};
	struct exports exports = { .binary = binary,
				   .symbols = elf_symbols(binary->elf, SHT_DYNSYM) };
	GElf_Shdr table;

	if (!elf_find_section_of_type(binary->elf, SHT_GNU_HASH, &table))
		return exports;
	exports.bucket_count = entry_at(binary, table.sh_addr, BUCKET_COUNT);
	exports.first_hashed = entry_at(binary, table.sh_addr, FIRST_HASHED);
	exports.buckets =
		table.sh_addr + HEADER_ENTRIES * sizeof(uint32_t) +
		(uint64_t)entry_at(binary, table.sh_addr, FILTER_WORDS) * binary->arch->word_bytes;
	return exports;
}

/* The chains follow the buckets, and the lowest bit of a hash ends one. */
static bool ends_chain(const struct exports *exports, size_t symbol)
{
	return exports->bucket_count &&
	       (entry_at(exports->binary, exports->buckets,
			 (uint64_t)exports->bucket_count + symbol - exports->first_hashed) &
		1);
}

uint64_t exports_find(struct exports *exports, const char *name)
{
	const GElf_Sym *symbol = &exports->symbols.symbol;
	size_t index = exports->bucket_count ? entry_at(exports->binary, exports->buckets,
							elf_gnu_hash(name) % exports->bucket_count)
					     : 1;

	for (; index && symbol_cursor_seek(&exports->symbols, index); index++) {
		if (symbol->st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    g_str_equal(exports->symbols.name, name))
			return symbol->st_value;
		if (ends_chain(exports, index))
			break;
	}
	return 0;
}
