#include "user/events/usdt_notes.h"

#include "user/base/containers.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

/* A note holds three addresses (the probe, .stapsdt.base, the semaphore), then three strings. */
static bool parse_note(const char *bytes, size_t size, unsigned word, uint64_t base,
		       struct usdt_note *note)
{
	const char **strings[] = { &note->provider, &note->name, &note->arguments };
	const char *end = bytes + size;
	uint64_t addresses[3] = { 0 };

	if (size < G_N_ELEMENTS(addresses) * word)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++, bytes += word)
		memcpy(&addresses[i], bytes, word);
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) {
		*strings[i] = bytes;
		bytes = memchr(bytes, '\0', end - bytes);
		if (!bytes++)
			return false;
	}
	note->address = addresses[0] + (base ? base - addresses[1] : 0);
	note->semaphore = addresses[2];
	return true;
}

GArray *usdt_notes_read(const struct binary *binary)
{
	GArray *notes = ARRAY_NEW(struct usdt_note);
	GElf_Shdr section;
	uint64_t base =
		elf_find_section(binary->elf, ".stapsdt.base", &section) ? section.sh_addr : 0;
	Elf_Data *data = elf_section_data(binary->elf, ".note.stapsdt");
	unsigned word = binary->arch->word_bytes;
	size_t owner, body;
	GElf_Nhdr header;

	for (size_t next = 0; data && (next = gelf_getnote(data, next, &header, &owner, &body));) {
		const char *bytes = data->d_buf;
		struct usdt_note note;

		if (header.n_type == NOTE_TYPE && header.n_namesz == sizeof(NOTE_OWNER) &&
		    memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) == 0 &&
		    parse_note(bytes + body, header.n_descsz, word, base, &note) &&
		    binary_is_code(binary, note.address))
			g_array_append_val(notes, note);
	}
	return notes;
}

GPtrArray *usdt_note_types(const struct usdt_note *note)
{
	GPtrArray *types = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	/* An operand may hold spaces too, as in "8@[sp, 16]". */
	g_auto(GStrv) words = g_strsplit(note->arguments, " ", -1);

	for (char **word = words; *word; word++) {
		char *end;
		long size = strtol(*word, &end, 10);

		if (strchr(end, '@') && size >= -UINT8_MAX && size <= UINT8_MAX)
			g_ptr_array_add(types, g_strdup_printf("%c%ld",
							       *end == 'f' ? 'f'
							       : size < 0  ? 'i'
									   : 'u',
							       labs(size) * 8));
	}
	return types;
}
