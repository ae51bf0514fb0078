#include "user/binary/go_table.h"

#include <string.h>

#include "user/base/containers.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_NAME_BYTES (64 << 10)
#define MAX_VARINT_BITS 35
#define FLAG_ASSEMBLY 4
/* The words of runtime.moduledata that say where its code starts. */
#define MODULE_LOWEST_PC 20
#define MODULE_TEXT 22

/* runtime.pcHeader. The last five are offsets from its start. */
struct header {
	uint32_t magic;
	uint16_t padding;
	uint8_t instruction_bytes;
	uint8_t word_bytes;
	uint64_t function_count;
	uint64_t file_count;
	uint64_t text; /* 0 from Go 1.26 on */
	uint64_t names;
	uint64_t units;
	uint64_t files;
	uint64_t values;
	uint64_t functions;
};

/* runtime.functab. One more than there are functions gives the end of the last. */
struct index_entry {
	uint32_t start;
	uint32_t record;
};

/* runtime._func, as far as all versions share it. */
struct record {
	uint32_t start;
	uint32_t name;
	uint32_t argument_bytes;
	uint32_t defer_return;
	uint32_t frame_sizes;
	uint32_t files;
	uint32_t lines;
	uint32_t table_count;
	uint32_t unit;
	uint8_t rest[8];
};

struct go_table {
	const struct binary *binary;
	const uint8_t *bytes;
	uint64_t size;
	struct header header;
};

/* Walks a table of values, each of which holds for a run of instructions. */
struct value_cursor {
	const struct go_table *table;
	uint64_t next; /* 0 if there is no table */
	uint64_t end;  /* of the current run, from the function's start */
	uint32_t value;
};

static bool read_at(const struct go_table *table, uint64_t offset, void *out, size_t size)
{
	if (offset > table->size || size > table->size - offset)
		return false;
	memcpy(out, table->bytes + offset, size);
	return true;
}

static const char *string_at(const struct go_table *table, uint64_t offset)
{
	const uint8_t *start = table->bytes + MIN(offset, table->size);

	return memchr(start, 0, MIN(table->bytes + table->size - start, MAX_NAME_BYTES)) && *start
		       ? (const char *)start
		       : NULL;
}

static struct index_entry entry_at(const struct go_table *table, uint64_t index)
{
	struct index_entry entry = { 0 };

	read_at(table, table->header.functions + index * sizeof(entry), &entry, sizeof(entry));
	return entry;
}

static bool read_header(struct go_table *table, uint64_t address, uint64_t size)
{
	const struct header *header = &table->header;

	table->bytes = binary_bytes(table->binary, address, size);
	table->size = size;
	return table->bytes && read_at(table, 0, &table->header, sizeof(*header)) &&
	       (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) && !header->padding &&
	       header->instruction_bytes && header->word_bytes == sizeof(uint64_t) &&
	       header->names < header->units && header->units <= header->files &&
	       header->files <= header->values && header->values < header->functions &&
	       header->functions < size && header->function_count &&
	       header->function_count < (size - header->functions) / sizeof(struct index_entry);
}

/* Returns the header's address, or 0. A C linker merges the table into another section. */
static uint64_t find_header(struct go_table *table)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".data.rel.ro" };
	GElf_Shdr section;

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		if (!elf_find_section(table->binary->elf, sections[i], &section) ||
		    !binary_bytes(table->binary, section.sh_addr, section.sh_size))
			continue;
		for (uint64_t at = 0; at < section.sh_size; at += sizeof(uint64_t)) {
			if (read_header(table, section.sh_addr + at, section.sh_size - at))
				return section.sh_addr + at;
		}
	}
	return 0;
}

/* It need not be the start of .text, and a guess would put probes inside instructions. */
static uint64_t find_text(const struct go_table *table, uint64_t header)
{
	const struct binary *binary = table->binary;
	GElf_Shdr module;

	if (!elf_find_section(binary->elf, ".go.module", &module))
		return binary_pointer_at(binary, header + offsetof(struct header, text));
	uint64_t text = binary_pointer_at(binary, module.sh_addr + MODULE_TEXT * sizeof(uint64_t));
	uint64_t lowest =
		binary_pointer_at(binary, module.sh_addr + MODULE_LOWEST_PC * sizeof(uint64_t));

	return binary_pointer_at(binary, module.sh_addr) == header &&
			       lowest == text + entry_at(table, 0).start
		       ? text
		       : 0;
}

static bool is_ascending(const struct go_table *table)
{
	for (uint64_t i = 0; i < table->header.function_count; i++) {
		if (entry_at(table, i).start > entry_at(table, i + 1).start)
			return false;
	}
	return true;
}

bool binary_has_go(const struct binary *binary)
{
	return elf_has_section(binary->elf, ".go.buildinfo") ||
	       elf_has_section(binary->elf, ".gopclntab");
}

struct go_table *go_table_new(const struct binary *binary)
{
	struct go_table table = { .binary = binary };
	uint64_t header = binary->arch->word_bytes == sizeof(uint64_t) && binary_has_go(binary)
				  ? find_header(&table)
				  : 0;

	table.header.text = header ? find_text(&table, header) : 0;
	return binary_is_code(binary, table.header.text) && is_ascending(&table)
		       ? g_memdup2(&table, sizeof(table))
		       : NULL;
}

void go_table_free(struct go_table *table)
{
	g_free(table);
}

static struct value_cursor values_at(const struct go_table *table, uint32_t offset)
{
	return (struct value_cursor){ table, offset ? table->header.values + offset : 0,
				      .value = -1 };
}

static bool read_varint(struct value_cursor *cursor, uint32_t *number)
{
	*number = 0;
	for (unsigned shift = 0; shift < MAX_VARINT_BITS && cursor->next < cursor->table->size;
	     shift += 7) {
		uint8_t byte = cursor->table->bytes[cursor->next++];

		*number |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* Each run is a change of the value, with its sign in the lowest bit, and then a length. */
static bool next_run(struct value_cursor *cursor)
{
	uint32_t change, length;

	if (!cursor->next || !read_varint(cursor, &change) || (!change && cursor->end) ||
	    !read_varint(cursor, &length) || !length)
		return false;
	cursor->value += change & 1 ? ~(change >> 1) : change >> 1;
	cursor->end += (uint64_t)length * cursor->table->header.instruction_bytes;
	return true;
}

static bool value_at(const struct go_table *table, uint32_t values, uint64_t offset,
		     uint32_t *value)
{
	struct value_cursor cursor = values_at(table, values);

	while (cursor.end <= offset) {
		if (!next_run(&cursor))
			return false;
	}
	*value = cursor.value;
	return cursor.value <= INT32_MAX;
}

static bool read_record(const struct go_table *table, uint64_t index, struct record *record)
{
	struct index_entry entry = entry_at(table, index);

	return read_at(table, table->header.functions + entry.record, record, sizeof(*record)) &&
	       record->start == entry.start;
}

/* The index counts the padding after a function too. Returns 0 if it has no frame sizes. */
static uint32_t code_size(const struct go_table *table, const struct record *record, uint32_t room)
{
	struct value_cursor cursor = values_at(table, record->frame_sizes);

	while (cursor.end < room && next_run(&cursor))
		continue;
	return MIN(cursor.end, room);
}

GArray *go_table_functions(const struct go_table *table)
{
	GArray *functions = ARRAY_NEW(struct go_function);
	/* Go 1.20 put the first line's number ahead of the function's kind and its flags. */
	size_t flags_at = 1 + (table->header.magic == MAGIC_1_20 ? sizeof(uint32_t) : 0);
	struct record record;

	for (uint64_t i = 0; i < table->header.function_count; i++) {
		if (!read_record(table, i, &record))
			continue;
		struct go_function function = {
			.address = table->header.text + record.start,
			.size = code_size(table, &record,
					  entry_at(table, i + 1).start - record.start),
			.name = string_at(table, table->header.names + record.name),
			.is_assembly = record.rest[flags_at] & FLAG_ASSEMBLY,
		};

		if (function.size && function.name &&
		    binary_is_code(table->binary, function.address) &&
		    binary_bytes(table->binary, function.address, function.size))
			g_array_append_val(functions, function);
	}
	return functions;
}

/* Sets `*offset` to where in the function the address lies. */
static bool find_record(const struct go_table *table, uint64_t address, struct record *record,
			uint64_t *offset)
{
	if (!table)
		return false;
	uint64_t wanted = address - table->header.text, low = 0;
	uint64_t high = table->header.function_count;

	if (wanted < entry_at(table, low).start || wanted >= entry_at(table, high).start)
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(entry_at(table, middle).start <= wanted ? &low : &high) = middle;
	}
	*offset = wanted - entry_at(table, low).start;
	return read_record(table, low, record);
}

bool go_table_frame_size(const struct go_table *table, uint64_t address, uint32_t *size)
{
	struct record record;
	uint64_t offset;

	return find_record(table, address, &record, &offset) &&
	       value_at(table, record.frame_sizes, offset, size) && *size < INT32_MAX / 2;
}

const char *go_table_source(const struct go_table *table, uint64_t address, unsigned *line)
{
	struct record record;
	uint64_t offset;
	uint32_t file, name;

	if (!find_record(table, address, &record, &offset) ||
	    !value_at(table, record.files, offset, &file) ||
	    !value_at(table, record.lines, offset, line) ||
	    !read_at(table, table->header.units + ((uint64_t)record.unit + file) * sizeof(name),
		     &name, sizeof(name)))
		return NULL;
	return string_at(table, table->header.files + name);
}
