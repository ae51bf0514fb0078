#include "user/binary/debug/debug_sections.h"

#include <errno.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#define PREFIX ".debug_"
#define GNU_COMPRESSED_PREFIX ".zdebug_"
#define COMPRESSED_WITH_ZSTD 2
/* No more than zlib can reach, so that a small file cannot claim all of the memory. */
#define MAX_COMPRESSION_RATIO 1032

GHashTable *debug_sections_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)g_bytes_unref);
}

static bool is_zstd(Elf_Scn *section, GElf_Chdr *header)
{
	return gelf_getchdr(section, header) && header->ch_type == COMPRESSED_WITH_ZSTD;
}

bool debug_sections_use_zstd(Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (is_zstd(section, &(GElf_Chdr){ 0 }))
			return true;
	}
	return false;
}

static GBytes *unpack_zstd(Elf *elf, Elf_Scn *section, uint64_t size)
{
	const Elf_Data *packed = elf_getdata(section, NULL);
	size_t header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);

	if (!packed || packed->d_size < header_size || size > G_MAXSSIZE ||
	    size / MAX_COMPRESSION_RATIO > packed->d_size)
		return NULL;
	g_autofree void *bytes = g_try_malloc(size + 1);

	if (!bytes || ZSTD_decompress(bytes, size, (const char *)packed->d_buf + header_size,
				      packed->d_size - header_size) != size)
		return NULL;
	return g_bytes_new_take(TAKE(bytes), size);
}

static GBytes *unpack(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, bool has_gnu_name)
{
	GElf_Chdr compression;

	if (is_zstd(section, &compression))
		return unpack_zstd(elf, section, compression.ch_size);
	if (header->sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
		return NULL;
	/* This fails, to no harm, if libdw has done it already. */
	if (has_gnu_name)
		elf_compress_gnu(section, 0, 0);
	const Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? g_bytes_new_static(data->d_buf, data->d_size) : NULL;
}

/* Takes `name` and `bytes` over. */
static void add_section(GHashTable *sections, char *name, GBytes *bytes)
{
	void *earlier_name, *earlier;

	if (g_hash_table_steal_extended(sections, name, &earlier_name, &earlier)) {
		GByteArray *joined = g_bytes_unref_to_array(earlier);

		g_byte_array_append(joined, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
		g_bytes_unref(bytes);
		g_free(earlier_name);
		bytes = g_byte_array_free_to_bytes(joined);
	}
	g_hash_table_insert(sections, name, bytes);
}

struct error *debug_sections_read(GHashTable *sections, Elf *elf, const char *suffix)
{
	size_t names;
	GElf_Shdr header;
	uint64_t total = 0;

	if (elf_getshdrstrndx(elf, &names))
		return error_new("its section headers are damaged");
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		bool has_gnu_name = name && g_str_has_prefix(name, GNU_COMPRESSED_PREFIX);

		if (!name || !(has_gnu_name || g_str_has_prefix(name, PREFIX)) ||
		    !g_str_has_suffix(name, suffix) || header.sh_type == SHT_NOBITS ||
		    !header.sh_size)
			continue;
		g_autoptr(GBytes) bytes = unpack(elf, section, &header, has_gnu_name);

		if (!bytes)
			return error_new("%s is damaged, or compressed in an unknown way", name);
		/* That is as much as a GByteArray holds. */
		total += g_bytes_get_size(bytes);
		if (total > G_MAXUINT)
			return error_new("it is larger than 4 GB");
		add_section(sections, g_strconcat(PREFIX, strchr(name, '_') + 1, NULL),
			    TAKE(bytes));
	}
	return NULL;
}

static bool append_section(Elf *elf, size_t name, unsigned type, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	data->d_buf = (void *)bytes;
	data->d_size = size;
	data->d_align = 1;
	return gelf_update_shdr(section, &(GElf_Shdr){ .sh_name = name, .sh_type = type });
}

static bool write_elf(Elf *elf, GHashTable *sections)
{
	g_autoptr(GString) names = g_string_new_len("", 1);
	Elf64_Ehdr *header = elf64_newehdr(elf);
	GHashTableIter each;
	void *name, *bytes;

	if (!header)
		return false;
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_type = ET_DYN;
	header->e_version = EV_CURRENT;
	header->e_shstrndx = g_hash_table_size(sections) + 1;
	for (g_hash_table_iter_init(&each, sections);
	     g_hash_table_iter_next(&each, &name, &bytes);) {
		if (!append_section(elf, names->len, SHT_PROGBITS, g_bytes_get_data(bytes, NULL),
				    g_bytes_get_size(bytes)))
			return false;
		g_string_append_len(names, name, strlen(name) + 1);
	}
	return append_section(elf, 0, SHT_STRTAB, names->str, names->len) &&
	       elf_update(elf, ELF_C_WRITE) >= 0;
}

struct error *debug_sections_write(GHashTable *sections, int *fd)
{
	AUTO(fd) int file = memfd_create("dwarf", MFD_CLOEXEC);

	if (file < 0)
		return error_errno(errno, "cannot copy it");
	Elf *elf = elf_begin(file, ELF_C_WRITE, NULL);
	struct error *err =
		write_elf(elf, sections) ? NULL : error_new("cannot copy it: %s", elf_errmsg(-1));

	elf_end(elf);
	if (!err)
		*fd = take_fd(&file);
	return err;
}
