#include "user/binary/frames.h"

#include <dwarf.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/radix_sort.h"
#include "user/binary/stack_flow.h"

struct frames {
	const struct binary *binary;
	const struct symtab *symtab;
	GArray *ranges;
	const struct code_range *followed; /* the function that `flow` is about */
	struct stack_flow *flow;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* only for .debug_frame */
	struct go_table *go;
};

/* What a CIE says about the FDEs that use it. */
struct fde_format {
	uint8_t encoding;
	uint8_t table_encoding;
	bool has_landing_pads;
	bool is_signal_return;
};

/* 0 for an encoding that compilers do not use for code addresses. */
static size_t encoded_size(uint8_t encoding, const struct binary *binary)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return binary->arch->word_bytes;
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t read_encoded(const uint8_t *bytes, size_t size, uint8_t encoding)
{
	uint64_t value = 0;

	memcpy(&value, bytes, size);
	return (encoding & 0x0f) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)value : value;
}

static struct fde_format *read_format(const Dwarf_CIE *cie, const struct binary *binary)
{
	struct fde_format *format = g_new0(struct fde_format, 1);
	size_t at = 0;

	format->is_signal_return = strchr(cie->augmentation, 'S');
	format->has_landing_pads = strchr(cie->augmentation, 'L');
	for (const char *letter = cie->augmentation; *letter && at < cie->augmentation_data_size;
	     letter++) {
		if (*letter == 'R')
			format->encoding = cie->augmentation_data[at++];
		else if (*letter == 'L')
			format->table_encoding = cie->augmentation_data[at++];
		else if (*letter == 'P')
			at += 1 + encoded_size(cie->augmentation_data[at], binary);
	}
	return format;
}

/* The pointer follows the range and a length, which takes one byte. */
static uint32_t read_exception_table(const struct binary *binary, const Dwarf_FDE *fde,
				     uint8_t encoding, size_t offset, uint64_t field_address)
{
	size_t size = encoded_size(encoding, binary);

	if (!size || (size_t)(fde->end - fde->start) < offset + size)
		return TABLE_UNKNOWN;
	uint64_t table = read_encoded(fde->start + offset, size, encoding);

	if (table && (encoding & 0x70) == DW_EH_PE_pcrel)
		table += field_address + offset;
	return table ? MIN(table - binary->base, TABLE_UNKNOWN) : 0;
}

static void add_range(struct frames *frames, const Dwarf_FDE *fde, const struct fde_format *format,
		      uint64_t field_address)
{
	size_t size = encoded_size(format->encoding, frames->binary);

	if (!size || (size_t)(fde->end - fde->start) < 2 * size)
		return;
	struct code_range range = {
		.start = read_encoded(fde->start, size, format->encoding),
		.size = read_encoded(fde->start + size, size, format->encoding),
		.has_landing_pads = format->has_landing_pads,
		.is_signal_return = format->is_signal_return,
	};

	if ((format->encoding & 0x70) == DW_EH_PE_pcrel)
		range.start += field_address;
	if (range.has_landing_pads)
		range.exception_table = read_exception_table(
			frames->binary, fde, format->table_encoding, 2 * size + 1, field_address);
	if (range.size && binary_is_code(frames->binary, range.start) &&
	    binary_bytes(frames->binary, range.start, range.size))
		g_array_append_val(frames->ranges, range);
}

/* libdw finds the rule for an address, but it does not say where the FDE around it ends. */
static void add_table(struct frames *frames, Elf_Data *data, uint64_t address, bool is_eh_frame)
{
	Elf *elf = frames->binary->elf;
	const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
	g_autoptr(GHashTable) formats = table_new(g_free);
	Dwarf_CFI_Entry entry;

	if (!data || !data->d_buf)
		return;
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_cfi(identity, data, is_eh_frame, offset, &next, &entry) == 0;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			g_hash_table_insert(formats, KEY(offset),
					    read_format(&entry.cie, frames->binary));
			continue;
		}
		const struct fde_format *format =
			g_hash_table_lookup(formats, KEY(entry.fde.CIE_pointer));

		if (format)
			add_range(frames, &entry.fde, format,
				  address + (entry.fde.start - (const uint8_t *)data->d_buf));
	}
}

static bool add_section(struct frames *frames, const char *name, bool is_eh_frame)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section(frames->binary->elf, name, &header);

	if (section)
		add_table(frames, elf_getdata(section, NULL), header.sh_addr, is_eh_frame);
	return section;
}

/* For a file without section headers. The table ends with an empty entry. */
static void add_from_index(struct frames *frames)
{
	const struct binary *binary = frames->binary;
	const uint8_t *index = binary_bytes(binary, binary->frame_index, 2 * sizeof(int32_t));

	if (!binary->frame_index || !index || index[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	uint64_t address = binary->frame_index + sizeof(int32_t) +
			   read_encoded(index + sizeof(int32_t), sizeof(int32_t), index[1]);
	const struct segment *segment = binary_segment_at(binary, address);

	if (!segment)
		return;
	uint64_t skipped = address - segment->address;

	add_table(frames,
		  elf_getdata_rawchunk(binary->elf, segment->offset + skipped,
				       segment->size - skipped, ELF_T_BYTE),
		  address, true);
}

/* Calls go straight through a veneer, so it has no frame of its own. */
static bool is_veneer(const struct binary *binary, const struct code_range *range)
{
	return binary->arch->follow_veneer(binary_bytes(binary, range->start, range->size),
					   range->size, range->start, 0);
}

/* Call frame information, where there is any, does not tell ARM code from Thumb. */
static void use_symbols_as_ranges(struct frames *frames)
{
	GElf_Shdr header;
	bool has_landing_pads =
		elf_find_section(frames->binary->elf, ".ARM.extab", &header) && header.sh_size;

	g_array_set_size(frames->ranges, 0);
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(frames->symtab)) {
		struct code_range range = { .start = symbol->address,
					    .size = symbol->size,
					    .has_landing_pads = has_landing_pads,
					    .is_thumb = symbol->is_thumb };

		if (symbol == symtab_find(frames->symtab, symbol->address) && range.size &&
		    binary_bytes(frames->binary, range.start, range.size) &&
		    !is_veneer(frames->binary, &range) &&
		    (range.is_thumb ||
		     symtab_text_at(frames->symtab, range.start, NULL) == TEXT_CODE))
			g_array_append_val(frames->ranges, range);
	}
}

static void add_go_functions(struct frames *frames)
{
	g_autoptr(GArray) functions = go_table_functions(frames->go);

	ARRAY_FOREACH (const struct go_function, function, functions) {
		struct code_range range = { .start = function->address, .size = function->size };

		g_array_append_val(frames->ranges, range);
	}
}

struct frames *frames_new(const struct binary *binary, const struct symtab *symtab)
{
	struct frames *frames = g_new0(struct frames, 1);

	frames->binary = binary;
	frames->symtab = symtab;
	frames->ranges = ARRAY_NEW(struct code_range);
	frames->eh_frame = dwarf_getcfi_elf(binary->elf);
	if (!add_section(frames, ".eh_frame", true))
		add_from_index(frames);
	frames->go = go_table_new(binary);
	if (frames->go) {
		add_go_functions(frames);
	} else if (elf_has_section(binary->elf, ".debug_frame") ||
		   elf_has_section(binary->elf, ".zdebug_frame")) {
		/* This also unpacks the section. */
		frames->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
		add_section(frames, ".debug_frame", false);
		add_section(frames, ".zdebug_frame", false);
	}
	if (binary->arch->has_thumb)
		use_symbols_as_ranges(frames);
	radix_sort(&frames->ranges);
	return frames;
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	stack_flow_free(frames->flow);
	dwarf_cfi_end(frames->eh_frame);
	dwarf_end(frames->dwarf);
	go_table_free(frames->go);
	g_array_unref(frames->ranges);
	g_free(frames);
}

GArray *frames_ranges(const struct frames *frames)
{
	return frames->ranges;
}

const struct code_range *frames_range_at(const struct frames *frames, uint64_t address)
{
	const struct code_range *range = array_floor(frames->ranges, address);

	return range && address - range->start < range->size ? range : NULL;
}

/* Besides register plus offset, realigned stacks use: register plus offset, load, add. */
static bool translate_rule(const struct arch_ops *arch, const Dwarf_Op *op, size_t count,
			   struct frame_rule *rule)
{
	const Dwarf_Op *end = op + count;
	bool numbered = count && op->atom == DW_OP_bregx;

	if (!count || (!numbered && (op->atom < DW_OP_breg0 || op->atom > DW_OP_breg31)))
		return false;
	uint64_t number = numbered ? op->number : (uint64_t)op->atom - DW_OP_breg0;

	if (number >= arch->dwarf_register_count)
		return false;
	*rule = (struct frame_rule){ .operand = { .base = arch->dwarf_registers[number],
						  .index = REGISTER_NONE,
						  .displacement =
							  numbered ? op->number2 : op->number } };
	if (++op < end && op->atom == DW_OP_deref) {
		rule->operand.in_memory = true;
		op++;
	}
	if (op < end && op->atom == DW_OP_plus_uconst)
		rule->addend = op++->number;
	return op == end && rule->addend == (int16_t)rule->addend;
}

Dwarf_Frame *frames_row_at(const struct frames *frames, uint64_t address)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(frames->eh_frame, address, &frame) &&
	    dwarf_cfi_addrframe(dwarf_getcfi(frames->dwarf), address, &frame))
		return NULL;
	return frame;
}

const struct go_table *frames_go_table(const struct frames *frames)
{
	return frames->go;
}

static bool recorded_rule_at(const struct frames *frames, uint64_t address, struct frame_rule *rule)
{
	g_autofree Dwarf_Frame *frame = frames_row_at(frames, address);
	Dwarf_Op *ops;
	size_t count;

	return frame && dwarf_frame_cfa(frame, &ops, &count) == 0 &&
	       translate_rule(frames->binary->arch, ops, count, rule);
}

struct frame_rule frame_rule_at_entry(const struct arch_ops *arch)
{
	return (struct frame_rule){ .operand = { .base = arch->stack_register,
						 .index = REGISTER_NONE,
						 .displacement = arch->entry_frame_offset } };
}

/* A cold piece, which starts inside a frame, has only its recorded rules. */
static void follow_stack(struct frames *frames, const struct code_range *range)
{
	const struct arch_ops *arch = frames->binary->arch;
	struct code_reader reader = { frames->binary, frames->symtab, arch->decoder_new(),
				      range->start, .end = range->start + range->size };
	bool is_called = !range->is_thumb && frames_is_bare_at(frames, range->start);

	stack_flow_free(frames->flow);
	frames->flow = is_called ? stack_flow_new(&reader, range->has_landing_pads) : NULL;
	frames->followed = range;
	arch->decoder_free(reader.decoder);
}

bool frames_rule_at(struct frames *frames, uint64_t address, struct frame_rule *rule)
{
	const struct arch_ops *arch = frames->binary->arch;
	const struct code_range *range =
		arch->link_register == REGISTER_NONE ? NULL : frames_range_at(frames, address);
	uint32_t size;

	*rule = frame_rule_at_entry(arch);
	if (go_table_frame_size(frames->go, address, &size)) {
		rule->operand.displacement += size;
		return true;
	}
	if (range && address == range->start && arch->has_thumb)
		return !symbol_is_cold(symtab_find(frames->symtab, address));
	if (range && address != range->start) {
		if (range != frames->followed)
			follow_stack(frames, range);
		if (frames->flow && stack_flow_frame_at(frames->flow, address, &rule->operand))
			return true;
	}
	return !arch->has_thumb && recorded_rule_at(frames, address, rule);
}

bool frames_is_bare_at(struct frames *frames, uint64_t address)
{
	struct frame_rule rule, bare = frame_rule_at_entry(frames->binary->arch);

	return frames_rule_at(frames, address, &rule) && memcmp(&rule, &bare, sizeof(bare)) == 0;
}
