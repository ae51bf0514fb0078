#include "user/runtime/go/go_version.h"

#include <string.h>

#include "arch/aarch64/registers.h"
#include "arch/x86_64/registers.h"
#include "user/base/text.h"
#include "user/base/warnings.h"

#define INFO_MAGIC "\xff Go buildinf:"
#define INFO_FLAGS 15
#define INFO_HAS_INLINE_TEXT 2
#define INFO_HEADER_BYTES 32
#define MAX_SHORT_VARINT 0x7f

/* Go 1.23 added g.syscallbp, and 1.25 removed gobuf.ret. */
static const struct {
	unsigned first;
	unsigned last;
	struct go_layout layout;
} releases[] = {
	{ 18, 22, { .id = 152, .current = 192, .saved_link = 96, .saved_frame_pointer = 104 } },
	{ 23, 24, { .id = 160, .current = 192, .saved_link = 96, .saved_frame_pointer = 104 } },
	{ 25, 26, { .id = 152, .current = 184, .saved_link = 88, .saved_frame_pointer = 96 } },
};

/* Such as "go1.19.8", for g_free(). Returns NULL before 1.18, which keeps it in another way. */
static char *read_version(const struct binary *binary)
{
	GElf_Shdr section;
	const uint8_t *info = elf_find_section(binary->elf, ".go.buildinfo", &section)
				      ? binary_bytes(binary, section.sh_addr, section.sh_size)
				      : NULL;

	if (!info || section.sh_size <= INFO_HEADER_BYTES ||
	    memcmp(info, INFO_MAGIC, strlen(INFO_MAGIC)) != 0 ||
	    !(info[INFO_FLAGS] & INFO_HAS_INLINE_TEXT))
		return NULL;
	size_t length = info[INFO_HEADER_BYTES];

	return length <= MAX_SHORT_VARINT && length < section.sh_size - INFO_HEADER_BYTES
		       ? g_strndup((const char *)info + INFO_HEADER_BYTES + 1, length)
		       : NULL;
}

static const struct go_layout *layout_of(const char *version)
{
	uint64_t minor = version && g_str_has_prefix(version, "go1.")
				 ? g_ascii_strtoull(version + strlen("go1."), NULL, 10)
				 : 0;

	for (size_t i = 0; i < G_N_ELEMENTS(releases); i++) {
		if (minor >= releases[i].first && minor <= releases[i].last)
			return &releases[i].layout;
	}
	return NULL;
}

bool go_version_find_goroutines(const struct binary *binary, struct goroutine_access *access)
{
	g_autofree char *version = read_version(binary);
	const struct go_layout *layout = layout_of(version);

	if (layout && binary->arch->word_bytes == sizeof(uint64_t)) {
		access->layout = *layout;
		access->register_number =
			binary->arch->elf_machine == EM_X86_64 ? X86_64_R14 : AARCH64_X28;
		return true;
	}
	g_autofree char *shown = text_printable(version ?: "an unknown version of Go");

	warn_missing(
		"%s was built by %s, and goroutines are known only in 64-bit Go 1.%u to 1.%u; its calls are paired by thread, so one that parks or grows its stack has a wrong duration",
		binary->name, shown, releases[0].first, releases[G_N_ELEMENTS(releases) - 1].last);
	return false;
}
