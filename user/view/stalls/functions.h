/* The functions that samples name, each kept once, with whose code it is. */
#pragma once

#include "user/base/error.h"
#include "user/binary/demangle.h"
#include "user/trace/common/code_origin.h"
#include "user/trace/common/sample_watcher.h"

/* Its strings are printable. */
struct sampled_function {
	char *name;
	char *place; /* "/srv/app.js:12", the base name of a file, or NULL */
	char *label; /* both */
	enum code_origin origin;
	bool is_kernel;
	bool is_collection; /* what runs beneath it is garbage collection */
	bool runs_loop;	    /* it and its callers are in every turn, so they cause none */
};

struct sampled_functions *sampled_functions_new(enum demangle_mode demangle);
void sampled_functions_free(struct sampled_functions *functions);

/* It lives as long as `functions`. The name's strings must not be freed and reused meanwhile. */
const struct sampled_function *sampled_functions_find(struct sampled_functions *functions,
						      const struct sample_frame_name *name);

/* These stand in for a function where time went elsewhere. */
extern const struct sampled_function function_of_collections;
extern const struct sampled_function function_of_cpu_waits;
extern const struct sampled_function function_of_sleeps;
extern const struct sampled_function function_not_sampled;
