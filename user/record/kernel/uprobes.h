/* The kernel's two ways to run a program at a uprobe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

struct bpf_program;

struct link_request {
	int pid;
	const char *path;
	const uint64_t *offsets; /* placed in this order */
	const uint64_t *cookies;
	unsigned count;
	bool uretprobes;
};

/* Call it before the program is loaded. */
void uprobes_prepare_multi(struct bpf_program *program);
/* Each returns the link's descriptor, or a negated errno value. */
int uprobes_link_many(const struct bpf_program *program, const struct link_request *request);
/* Through a perf event, for a request of one probe. It lasts only as long as the thread `pid`. */
int uprobes_link_one(const struct bpf_program *program, const struct link_request *request);
/* Fails unless uprobes_link_one() is there and allowed. */
MUST_CHECK struct error *uprobes_check_one(void);
