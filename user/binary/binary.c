#include "user/binary/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "user/base/containers.h"

#define PAGE_BYTES 4096

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
			return section;
	}
	return NULL;
}

Elf_Scn *elf_find_section_of_type(Elf *elf, unsigned type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	}
	return NULL;
}

bool elf_has_section(Elf *elf, const char *name)
{
	return elf_find_section(elf, name, &(GElf_Shdr){ 0 });
}

Elf_Data *elf_section_data(Elf *elf, const char *name)
{
	return elf_getdata(elf_find_section(elf, name, &(GElf_Shdr){ 0 }), NULL);
}

char *elf_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size < 2 || size > 64)
		return NULL;
	GString *hex = g_string_new(NULL);

	for (ssize_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
	return g_string_free(hex, FALSE);
}

struct symbol_cursor elf_symbols(Elf *elf, unsigned section_type)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section_of_type(elf, section_type, &header);
	Elf_Data *strings = section ? elf_getdata(elf_getscn(elf, header.sh_link), NULL) : NULL;

	if (!strings || !strings->d_buf || !strings->d_size ||
	    ((const char *)strings->d_buf)[strings->d_size - 1])
		return (struct symbol_cursor){ 0 };
	return (struct symbol_cursor){ .entries = elf_getdata(section, NULL),
				       .strings = strings->d_buf,
				       .strings_size = strings->d_size };
}

bool symbol_cursor_seek(struct symbol_cursor *cursor, size_t index)
{
	cursor->index = index;
	if (!cursor->entries || !gelf_getsym(cursor->entries, index, &cursor->symbol))
		return false;
	cursor->name = cursor->symbol.st_name < cursor->strings_size
			       ? cursor->strings + cursor->symbol.st_name
			       : "";
	return true;
}

bool symbol_cursor_next(struct symbol_cursor *cursor)
{
	return symbol_cursor_seek(cursor, cursor->index + 1);
}

/* False if the file lacks something that its program headers promise. */
static bool read_segments(struct binary *binary, unsigned count)
{
	size_t file_size;
	const char *file = elf_rawfile(binary->elf, &file_size);
	GElf_Phdr header;

	for (unsigned i = 0; i < count; i++) {
		if (!file || !gelf_getphdr(binary->elf, i, &header))
			return false;
		struct segment segment = { header.p_vaddr, header.p_filesz, header.p_offset,
					   header.p_flags & PF_X, header.p_flags & PF_W };

		if (header.p_type == PT_GNU_EH_FRAME)
			binary->frame_index = header.p_vaddr;
		if (header.p_type == PT_DYNAMIC)
			binary->dynamic = header.p_vaddr;
		if (header.p_type != PT_LOAD && header.p_type != PT_INTERP)
			continue;
		if (segment.size &&
		    (segment.offset > file_size || segment.size > file_size - segment.offset))
			return false;
		if (header.p_type == PT_INTERP) {
			binary->loader =
				binary->loader ?: g_strndup(file + segment.offset, segment.size);
			binary->has_interpreter = true;
			continue;
		}
		g_array_append_val(binary->segments, segment);
		binary->end = MAX(binary->end, header.p_vaddr + header.p_memsz);
		binary->code_size += segment.executable ? segment.size : 0;
	}
	g_array_sort(binary->segments, compare_leading_key);
	return true;
}

/*
 * libelf's mapping is private, so the kernel puts in it the breakpoints of any uprobe that covers
 * this process, as a system-wide one does. It leaves a shared mapping alone.
 */
static void map_image(struct binary *binary)
{
	const uint8_t *of_libelf = (const uint8_t *)elf_rawfile(binary->elf, &binary->image_size);
	const uint8_t *shared =
		mmap(NULL, binary->image_size, PROT_READ, MAP_SHARED, binary->fd, 0);

	binary->owns_image = shared != MAP_FAILED;
	binary->image = binary->owns_image ? shared : of_libelf;
}

static bool has_dynamic_tag(const struct binary *binary, uint64_t tag)
{
	uint64_t entry_bytes = UINT64_C(2) * binary->arch->word_bytes, found;

	for (uint64_t at = binary->dynamic; at && (found = binary_word_at(binary, at));
	     at += entry_bytes) {
		if (found == tag)
			return true;
	}
	return false;
}

struct error *binary_new(int fd, const char *path, struct binary **out)
{
	AUTO(binary) struct binary *binary = g_new0(struct binary, 1);
	GElf_Ehdr header;

	binary->fd = fd;
	binary->path = g_strdup(path);
	binary->name = basename(binary->path);
	binary->segments = ARRAY_NEW(struct segment);
	elf_version(EV_CURRENT);
	binary->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!gelf_getehdr(binary->elf, &header))
		return error_hint(error_new("%s is not an ELF file", path),
				  "trace a compiled program, or a script that starts with #!");
	if (header.e_ident[EI_DATA] == ELFDATA2LSB)
		binary->arch = arch_for_elf(header.e_machine, header.e_ident[EI_CLASS]);
	if (!binary->arch) {
		const char *machine = dwelf_elf_e_machine_string(header.e_machine);

		return error_hint(error_new("%s is built for another CPU (%s)", path,
					    machine ? machine : "unknown"),
				  "bputrace traces programs for x86-64, AArch64 and 32-bit Arm");
	}
	if (!read_segments(binary, header.e_phnum))
		return error_hint(error_new("%s is truncated or corrupt", path),
				  "copy or build it again");
	if (!binary->code_size)
		return error_hint(
			error_with_code(error_new("%s has no code to load", path), ENODATA),
			"trace a complete, linked program");
	map_image(binary);
	binary->base = g_array_index(binary->segments, struct segment, 0).address & -PAGE_BYTES;
	binary->entry = binary_code_address(binary, header.e_entry);
	binary->relocates_code = has_dynamic_tag(binary, DT_TEXTREL);
	binary->is_executable = header.e_type == ET_EXEC || has_dynamic_tag(binary, DT_DEBUG);
	binary->is_loader = binary->entry && !binary->is_executable && !binary->has_interpreter &&
			    has_dynamic_tag(binary, DT_SONAME) &&
			    !has_dynamic_tag(binary, DT_NEEDED);
	binary->build_id = elf_build_id(binary->elf);
	*out = TAKE(binary);
	return NULL;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->owns_image)
		munmap((void *)binary->image, binary->image_size);
	elf_end(binary->elf);
	close(binary->fd);
	g_array_unref(binary->segments);
	g_clear_pointer(&binary->reserved, g_hash_table_unref);
	g_free(binary->build_id);
	g_free(binary->loader);
	g_free(binary->path);
	g_free(binary);
}

const struct segment *binary_segment_at(const struct binary *binary, uint64_t address)
{
	const struct segment *segments = (const struct segment *)binary->segments->data;
	unsigned count = binary->segments->len;

	/* A file has few, and most look-ups end in the same one, so this beats a binary search. */
	while (count && segments[count - 1].address > address)
		count--;
	return count && address - segments[count - 1].address < segments[count - 1].size
		       ? &segments[count - 1]
		       : NULL;
}

uint64_t binary_file_offset(const struct binary *binary, uint64_t address)
{
	const struct segment *segment = binary_segment_at(binary, address);

	return segment ? segment->offset + (address - segment->address) : 0;
}

bool binary_is_code(const struct binary *binary, uint64_t address)
{
	const struct segment *segment = binary_segment_at(binary, address);

	/* Where code shares the first segment, a null pointer leads to the ELF header. */
	return address && segment && segment->executable;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size)
{
	const struct segment *segment = binary_segment_at(binary, address);

	if (!segment || size > segment->size - (address - segment->address))
		return NULL;
	return binary->image + segment->offset + (address - segment->address);
}

uint64_t binary_number_at(const struct binary *binary, uint64_t address, unsigned size)
{
	const uint8_t *bytes = binary_bytes(binary, address, size);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

uint64_t binary_word_at(const struct binary *binary, uint64_t address)
{
	return binary_number_at(binary, address, binary->arch->word_bytes);
}

uint64_t binary_code_address(const struct binary *binary, uint64_t pointer)
{
	return binary->arch->has_thumb ? pointer & ~UINT64_C(1) : pointer;
}

/* 32-bit Arm keeps each addend in the slot. */
bool binary_read_relocation(const struct binary *binary, Elf_Data *data, int index, GElf_Rela *out)
{
	GElf_Rel bare;

	if (gelf_getrela(data, index, out))
		return true;
	if (!gelf_getrel(data, index, &bare))
		return false;
	*out = (GElf_Rela){ bare.r_offset, bare.r_info, binary_word_at(binary, bare.r_offset) };
	return true;
}

uint64_t binary_pointer_at(const struct binary *binary, uint64_t address)
{
	Elf_Data *data = elf_section_data(binary->elf, ".rela.dyn");
	GElf_Rela relocation;

	if (!binary_segment_at(binary, address))
		return 0;
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		if (relocation.r_offset == address)
			return GELF_R_SYM(relocation.r_info) ? 0 : relocation.r_addend;
	}
	return binary_word_at(binary, address);
}

const struct segment *binary_code_in_file(const struct binary *binary, uint64_t offset,
					  uint64_t size)
{
	ARRAY_FOREACH (const struct segment, segment, binary->segments) {
		if (segment->executable && offset < segment->offset + segment->size &&
		    segment->offset < offset + size)
			return segment;
	}
	return NULL;
}
