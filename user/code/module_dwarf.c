#include "user/code/module_dwarf.h"

#include <fcntl.h>
#include <inttypes.h>

#include "user/base/warnings.h"

/* The host may be a busy server, whose memory is not ours to fill. */
#define MEMORY_DIVISOR 8
#define USUAL_COMPRESSION 4

void module_dwarf_free(struct module_dwarf *dwarf)
{
	if (!dwarf)
		return;
	debug_units_free(dwarf->units);
	debug_file_free(dwarf->debug_file);
	binary_free(dwarf->binary);
	g_free(dwarf);
}

/* libdw unpacks whole sections, and reads them whole from a file that is not mapped. */
static uint64_t megabytes_to_load(Elf *elf, bool is_mapped)
{
	uint64_t megabytes = 0;
	GElf_Shdr header;
	GElf_Chdr compression;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    (header.sh_flags & SHF_ALLOC))
			continue;
		/* Even the header of a compressed section is had only by reading all of it. */
		if ((header.sh_flags & SHF_COMPRESSED) && is_mapped &&
		    gelf_getchdr(section, &compression))
			megabytes += compression.ch_size >> 20;
		else if (!is_mapped)
			megabytes += (header.sh_size >> 20) *
				     (header.sh_flags & SHF_COMPRESSED ? USUAL_COMPRESSION : 1);
	}
	return megabytes;
}

static struct error *check_size(const struct module_dwarf *dwarf)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() >> 20;
	uint64_t needed =
		megabytes_to_load(dwarf->debug_file ? dwarf->debug_file->elf : dwarf->binary->elf,
				  !dwarf->debug_file);

	if (needed <= memory / MEMORY_DIVISOR)
		return NULL;
	return error_new("the debug information of %s would take %" PRIu64
			 " MB, over an eighth of this machine's memory",
			 dwarf->binary->name, needed);
}

static struct debug_file *open_separate(const struct module *module,
					const struct debug_search *search)
{
	g_autofree char *ignored = NULL;

	if (module->debug_file)
		return debug_file_reopen(module->debug_file);
	warnings_divert(&ignored);
	/* strip --strip-debug leaves the symbols, so nothing has looked for the rest. */
	struct debug_file *file = debug_file_find(module->binary, search, NULL);

	warnings_divert(NULL);
	return file;
}

struct error *module_dwarf_new(struct module *module, struct module_dwarf **out)
{
	if (!module->binary || module->is_stdlib || *module->path == '[')
		return NULL;
	module_load(module);
	struct debug_search search = { module->root_fd, module->options->symbol_directory,
				       .is_offline = true };
	AUTO(module_dwarf) struct module_dwarf *dwarf = g_new0(struct module_dwarf, 1);

	if (!elf_has_dwarf(module->binary->elf)) {
		dwarf->debug_file = open_separate(module, &search);
		if (!dwarf->debug_file || !elf_has_dwarf(dwarf->debug_file->elf))
			return NULL;
	}
	TRY(binary_new(fcntl(module->binary->fd, F_DUPFD_CLOEXEC, 0), module->binary->path,
		       &dwarf->binary));
	TRY(check_size(dwarf));
	dwarf->units = debug_units_new(dwarf->binary, dwarf->debug_file, &search, true, true);
	*out = TAKE(dwarf);
	return NULL;
}
