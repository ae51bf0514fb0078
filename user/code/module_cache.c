#include "user/code/module_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "schema/stubs.h"
#include "user/base/containers.h"
#include "user/base/files.h"

#define VDSO "[vdso]"

struct module_cache {
	struct module_options options;
	GHashTable *by_inode;
	/*
	 * Overlayfs and btrfs list another device in maps. The value is NULL if the file is not
	 * ELF.
	 */
	GHashTable *by_mapping;
	struct module *vdso;
};

/* The kernel gives every process of our CPU the one that we have. */
static struct module *copy_own_vdso(const struct module_options *options)
{
	g_autoptr(GArray) mappings = NULL;
	AUTO(error) struct error *err = proc_code_mappings(getpid(), &mappings);
	AUTO(fd) int fd = memfd_create("vdso", MFD_CLOEXEC);
	g_autofree char *path = descriptor_path(fd);
	struct binary *binary = NULL;

	if (err)
		return NULL;
	ARRAY_FOREACH (const struct proc_mapping, mapping, mappings) {
		if (g_str_equal(mapping->path, VDSO) &&
		    write(fd, (const void *)(uintptr_t)mapping->start,
			  mapping->end - mapping->start) > 0)
			error_free(binary_new(open(path, O_RDONLY | O_CLOEXEC), VDSO, &binary));
	}
	return binary ? module_new(options, binary, -1, false) : NULL;
}

struct module_cache *module_cache_new(const struct module_options *options)
{
	struct module_cache *cache = g_new0(struct module_cache, 1);

	cache->options = *options;
	cache->by_inode =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)module_free);
	cache->by_mapping = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	cache->vdso = copy_own_vdso(&cache->options);
	return cache;
}

void module_cache_free(struct module_cache *cache)
{
	g_hash_table_unref(cache->by_mapping);
	g_hash_table_unref(cache->by_inode);
	module_free(cache->vdso);
	g_free(cache);
}

static struct stat status_of(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return status;
}

static char *inode_key(int fd)
{
	struct stat status = status_of(fd);

	return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static bool runs_loader(int pid)
{
	AUTO(binary) struct binary *exe = NULL;
	int fd = proc_open(pid, "exe", O_RDONLY);

	if (fd >= 0)
		error_free(binary_new(fd, "exe", &exe));
	return exe && exe->is_loader;
}

/* The kernel knows only of the loader when that is run with a program as its argument. */
static bool is_program(const struct binary *binary, bool is_exe,
		       const struct mapping_source *source)
{
	if (is_exe)
		return !binary->is_loader;
	return binary->is_executable && source->pid &&
	       (source->is_late || runs_loader(source->pid));
}

/* Takes `fd` over. */
static struct error *add_file(struct module_cache *cache, int fd, const char *path, bool is_exe,
			      const struct mapping_source *source, struct module **out)
{
	g_autofree char *key = inode_key(fd);
	struct binary *binary;

	*out = g_hash_table_lookup(cache->by_inode, key);
	if (*out) {
		close(fd);
		return NULL;
	}
	TRY(binary_new(fd, path, &binary));
	*out = module_new(&cache->options, binary, source->root_fd,
			  is_program(binary, is_exe, source));
	g_hash_table_insert(cache->by_inode, TAKE(key), *out);
	return NULL;
}

struct error *module_cache_open(struct module_cache *cache, const char *path, bool is_exe,
				struct module **out)
{
	g_autofree char *real = realpath(path, NULL);
	int fd = real ? open_regular_file(AT_FDCWD, real) : -1;

	if (fd < 0)
		return error_hint(error_errno(errno, "cannot read %s", path),
				  "name a program that you may read");
	AUTO(fd) int root = open("/", O_PATH | O_CLOEXEC);

	return add_file(cache, fd, real, is_exe, &(struct mapping_source){ .root_fd = root }, out);
}

/* Leaves `*fd` at -1 if the process has ended or unloaded the file, or if it is a device. */
static struct error *open_mapped(const struct mapping_source *source,
				 const struct proc_mapping *listed, int *fd)
{
	AUTO(error) struct error *err = proc_open_mapped_file(source->pid, listed, fd);

	if (source->is_late && status_of(*fd).st_ino != listed->inode) {
		AUTO(fd) int by_path = open_regular_file(source->root_fd, listed->path);

		fd_cleanup(fd);
		*fd = status_of(by_path).st_ino == listed->inode ? take_fd(&by_path) : -1;
	}
	int code = err ? error_code(err) : 0;

	return *fd >= 0 || code == ENOENT || code == ESRCH || code == ENOEXEC ? NULL : TAKE(err);
}

static struct error *find_mapped(struct module_cache *cache, const struct mapping_source *source,
				 const struct proc_mapping *listed, struct module **out)
{
	g_autofree char *key = proc_mapping_file_key(listed);
	int fd = -1;

	if (g_hash_table_lookup_extended(cache->by_mapping, key, NULL, (void **)out))
		return NULL;
	TRY(open_mapped(source, listed, &fd));
	if (fd < 0)
		return NULL;
	AUTO(fd) int exe = proc_open(source->pid, "exe", O_PATH);
	g_autofree char *file_key = inode_key(fd), *exe_key = inode_key(exe);
	bool is_exe = g_str_equal(file_key, exe_key);
	AUTO(error) struct error *err = add_file(cache, fd, listed->path, is_exe, source, out);

	/* JIT compilers map files that are not ELF. */
	if (err && is_exe)
		return TAKE(err);
	g_hash_table_insert(cache->by_mapping, TAKE(key), *out);
	return NULL;
}

struct error *module_cache_map(struct module_cache *cache, const struct mapping_source *source,
			       const struct proc_mapping *listed, struct mapping *out)
{
	bool is_vdso = g_str_equal(listed->path, VDSO);
	struct module *module = is_vdso ? cache->vdso : NULL;

	*out = (struct mapping){ .start = listed->start,
				 .end = listed->end,
				 .is_kernels = is_vdso || g_str_equal(listed->path, "[sigpage]"),
				 .is_stubs = g_str_equal(listed->path, "/memfd:" STUB_FILE_NAME) };
	if (listed->inode && !out->is_stubs)
		TRY(find_mapped(cache, source, listed, &module));
	if (module && proc_mapping_bias(listed, module->binary, &out->bias))
		*(is_vdso ? &out->vdso : &out->module) = module;
	return NULL;
}
