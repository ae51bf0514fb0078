/* Opens each file of code once, whichever process maps it and whoever asks. It owns the modules. */
#pragma once

#include "user/code/mappings.h"
#include "user/proc/proc.h"

struct module_cache;

/* What `options` points to must outlive the cache. */
struct module_cache *module_cache_new(const struct module_options *options);
void module_cache_free(struct module_cache *cache);

/* Opens a file that no process has mapped yet. With `is_exe`, the kernel is going to start it. */
MUST_CHECK struct error *module_cache_open(struct module_cache *cache, const char *path,
					   bool is_exe, struct module **out);

struct mapping_source {
	int pid;
	int root_fd; /* its root directory, which stays usable after the process has ended */
	/*
	 * The mapping is from a perf record, so by now the process may have another in its place.
	 */
	bool is_late;
};

/*
 * Finds the module that a mapping shows. `*out` is set even on failure, to code that no file holds.
 * It is no failure if the file is not ELF, or if the process has ended or unloaded it.
 */
MUST_CHECK struct error *module_cache_map(struct module_cache *cache,
					  const struct mapping_source *source,
					  const struct proc_mapping *listed, struct mapping *out);
