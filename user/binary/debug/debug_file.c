#include "user/binary/debug/debug_file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <zlib.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/warnings.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define DOWNLOADED "the file from debuginfod"
#define MAX_MINI_DEBUG_BYTES (256 << 20)

void debug_file_free(struct debug_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	fd_cleanup(&file->fd);
	g_free(file->path);
	g_free(file->memory);
	g_free(file);
}
DEFINE_AUTO(debug_file)

bool elf_has_dwarf(Elf *elf)
{
	return elf_has_section(elf, ".debug_info") || elf_has_section(elf, ".zdebug_info");
}

/* Takes `fd` over. NULL unless it is an ELF file. */
static struct debug_file *open_elf(int fd, const char *path)
{
	AUTO(debug_file) struct debug_file *file = g_new0(struct debug_file, 1);
	struct stat status;

	file->fd = fd;
	file->path = g_strdup(path);
	/* The files of /proc, some of which block a reader, seem empty. */
	if (fd < 0 || fstat(fd, &status) || !status.st_size)
		return NULL;
	/* Not mapped: nothing keeps its owner from truncating it, and that would be a SIGBUS. */
	file->elf = elf_begin(fd, ELF_C_READ, NULL);
	return elf_kind(file->elf) == ELF_K_ELF ? TAKE(file) : NULL;
}

struct debug_file *debug_file_reopen(const struct debug_file *file)
{
	return open_elf(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), file->path);
}

static uint32_t checksum(int fd)
{
	uint8_t bytes[1 << 16];
	uint32_t sum = 0;
	off_t offset = 0;

	for (ssize_t size; (size = pread(fd, bytes, sizeof(bytes), offset)) > 0; offset += size)
		sum = crc32_z(sum, bytes, size);
	return sum;
}

static bool has_build_id(const struct debug_file *file, const char *wanted)
{
	g_autofree char *build_id = file ? elf_build_id(file->elf) : NULL;

	return g_strcmp0(build_id, wanted) == 0;
}

static bool is_same_build(const struct binary *binary, const struct debug_file *file,
			  bool named_by_user)
{
	GElf_Word wanted_sum;

	if (binary->build_id)
		return has_build_id(file, binary->build_id);
	if (!dwelf_elf_gnu_debuglink(binary->elf, &wanted_sum))
		return named_by_user;
	return checksum(file->fd) == wanted_sum;
}

static void report_other_build(const struct binary *binary, const char *origin)
{
	warn_missing("%s is for another build of %s and is not used", origin, binary->name);
}

static struct debug_file *try_descriptor(const struct binary *binary, int fd, const char *origin,
					 bool named_by_user)
{
	AUTO(debug_file) struct debug_file *file = open_elf(fd, origin);

	if (!file)
		return NULL;
	/* A debuglink can name the file itself, which has nothing more. */
	bool has_more = elf_has_dwarf(file->elf) || (elf_symbols(file->elf, SHT_SYMTAB).entries &&
						     !elf_symbols(binary->elf, SHT_SYMTAB).entries);

	if (!has_more)
		return NULL;
	if (is_same_build(binary, file, named_by_user))
		return TAKE(file);
	report_other_build(binary, origin);
	return NULL;
}

static struct debug_file *try_paths(const struct binary *binary, int root_fd, GPtrArray *paths,
				    bool named_by_user)
{
	struct debug_file *file = NULL;

	for (unsigned i = 0, first; !file && i < paths->len; i++) {
		g_ptr_array_find_with_equal_func(paths, paths->pdata[i], g_str_equal, &first);
		if (first == i)
			file = try_descriptor(binary, open_regular_file(root_fd, paths->pdata[i]),
					      paths->pdata[i], named_by_user);
	}
	return file;
}

static void add_build_id_path(GPtrArray *paths, const char *build_id, const char *directory)
{
	if (build_id)
		g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", directory,
						       build_id, build_id + 2));
}

/* The link is a file's name. One with a slash would lead wherever the target likes. */
static const char *debug_link(const struct binary *binary)
{
	GElf_Word sum;
	const char *name = dwelf_elf_gnu_debuglink(binary->elf, &sum);

	return name && !strchr(name, '/') ? name : NULL;
}

static struct debug_file *find_in_directory(const struct binary *binary, const char *directory)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(paths, g_strdup_printf("%s/%s", directory, binary->name));
	g_ptr_array_add(paths, g_strdup_printf("%s/%s.debug", directory, binary->name));
	if (debug_link(binary))
		g_ptr_array_add(paths, g_strdup_printf("%s/%s", directory, debug_link(binary)));
	add_build_id_path(paths, binary->build_id, directory);
	return try_paths(binary, AT_FDCWD, paths, true);
}

static bool add_sym_file(const struct binary *binary, const char *directory, struct symtab *symtab)
{
	g_autofree char *path = g_strdup_printf("%s/%s.sym", directory, binary->name);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return false;
	const char *build_id = strstr(text, "# build-id: ");

	if (build_id && binary->build_id &&
	    !g_str_has_prefix(build_id + strlen("# build-id: "), binary->build_id)) {
		report_other_build(binary, path);
		return false;
	}
	symtab_add_text(symtab, binary, text);
	return true;
}

static struct debug_file *find_installed(const struct binary *binary, int root_fd)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *directory = g_path_get_dirname(binary->path);
	const char *link = debug_link(binary);

	add_build_id_path(paths, binary->build_id, DEBUG_ROOT);
	/* Our own root is searched by build id only: the other paths are the target's to choose. */
	struct debug_file *file = try_paths(binary, AT_FDCWD, paths, false);

	if (file || root_fd < 0)
		return file;
	if (link) {
		g_ptr_array_add(paths, g_strdup_printf("%s/%s", directory, link));
		g_ptr_array_add(paths, g_strdup_printf("%s/.debug/%s", directory, link));
		g_ptr_array_add(paths, g_strdup_printf(DEBUG_ROOT "%s/%s", directory, link));
	}
	return try_paths(binary, root_fd, paths, false);
}

/* The library brings in curl and TLS, so it is loaded only when asked for. */
static int download(const char *build_id)
{
	const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
	static bool missing;

	if (!servers || !*servers || !build_id || missing)
		return -1;
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

	if (!library) {
		/* Only a dynamic program has a loader. */
		warn_missing(
			"DEBUGINFOD_URLS is set, but %s",
			getauxval(AT_BASE)
				? DEBUGINFOD_SONAME " is missing; install libdebuginfod1"
				: "a static bputrace cannot download symbols; fetch them with debuginfod-find and use --with-syms");
		missing = true;
		return -1;
	}
#define DEBUGINFOD(name) ((typeof(debuginfod_##name) *)dlsym(library, "debuginfod_" #name))
	debuginfod_client *client = DEBUGINFOD(begin)();

	if (!client)
		return -1;
	int fd = DEBUGINFOD(find_debuginfo)(client, (const unsigned char *)build_id, 0, NULL);

	DEBUGINFOD(end)(client);
	return fd;
}

static struct debug_file *unpack_mini_debug_info(const struct binary *binary)
{
	Elf_Data *packed = elf_section_data(binary->elf, ".gnu_debugdata");

	for (size_t capacity = 1 << 20; packed && capacity <= MAX_MINI_DEBUG_BYTES; capacity *= 4) {
		g_autofree uint8_t *memory = g_malloc(capacity);
		uint64_t memory_limit = MAX_MINI_DEBUG_BYTES;
		size_t taken = 0, size = 0;
		lzma_ret result =
			lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &taken,
						  packed->d_size, memory, &size, capacity);

		if (result == LZMA_BUF_ERROR)
			continue;
		if (result != LZMA_OK)
			break;
		struct debug_file *file = g_new0(struct debug_file, 1);

		file->fd = -1;
		file->path = g_strdup("");
		file->memory = TAKE(memory);
		file->elf = elf_memory(file->memory, size);
		return file;
	}
	return NULL;
}

struct debug_file *debug_file_find(const struct binary *binary, const struct debug_search *search,
				   struct symtab *symtab)
{
	struct debug_file *file =
		search->directory ? find_in_directory(binary, search->directory) : NULL;

	if (!file && symtab && search->directory && add_sym_file(binary, search->directory, symtab))
		return NULL;
	if (!file)
		file = find_installed(binary, search->root_fd);
	if (!file && !search->is_offline)
		file = try_descriptor(binary, download(binary->build_id), DOWNLOADED, false);
	if (!file && symtab)
		file = unpack_mini_debug_info(binary);
	if (file && symtab)
		symtab_add_elf(symtab, binary, file->elf);
	return file;
}

static void add_file(GPtrArray *files, int root_fd, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(*name == '/' ? "" : directory, name, NULL);
	struct debug_file *file =
		root_fd == -1 ? NULL : open_elf(open_regular_file(root_fd, path), path);

	if (file)
		g_ptr_array_add(files, file);
}

GPtrArray *debug_files_named(const struct binary *binary, const struct debug_search *search,
			     const char *path)
{
	GPtrArray *files = g_ptr_array_new_with_free_func((GDestroyNotify)debug_file_free);
	g_autofree char *beside = g_path_get_dirname(binary->path);

	if (search->directory)
		add_file(files, AT_FDCWD, search->directory, path_base_name(path));
	add_file(files, search->root_fd, beside, path);
	add_file(files, search->root_fd, beside, path_base_name(path));
	return files;
}

struct debug_file *debug_file_find_supplement(const struct binary *binary,
					      const struct debug_search *search, const char *path,
					      const char *build_id)
{
	g_autoptr(GPtrArray) files = debug_files_named(binary, search, path);
	g_autofree char *by_id = g_strdup_printf(".build-id/%.2s/%s.debug", build_id, build_id + 2);
	const char *in_store = strstr(path, "/.dwz/");

	if (search->directory)
		add_file(files, AT_FDCWD, search->directory, by_id);
	add_file(files, AT_FDCWD, DEBUG_ROOT, by_id);
	add_file(files, search->root_fd, DEBUG_ROOT, by_id);
	/* Debian gives it no build-id link, and the debug package may be in our root alone. */
	if (in_store && !strstr(in_store, "..")) {
		if (search->directory)
			add_file(files, AT_FDCWD, search->directory, in_store + 1);
		add_file(files, AT_FDCWD, DEBUG_ROOT, in_store + 1);
	}
	for (unsigned i = 0; i < files->len; i++) {
		if (has_build_id(files->pdata[i], build_id))
			return g_ptr_array_steal_index(files, i);
	}
	AUTO(debug_file)
	struct debug_file *file =
		open_elf(search->is_offline ? -1 : download(build_id), DOWNLOADED);

	return has_build_id(file, build_id) ? TAKE(file) : NULL;
}

void debug_file_warn_stripped(const char *names)
{
	warn_missing(
		"functions of %s have no symbols and are named by address; install the debug package, or use --with-syms",
		names);
}
