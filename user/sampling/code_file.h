/* A file of code as the sampler sees it: for each address, a name and a way to the caller. */
#pragma once

#include "user/plan/module.h"
#include "user/trace/write/sample_writer.h"
#include "user/unwind/unwind_rule.h"

/* What is known about code that has no call frame information. */
enum site_shape {
	SHAPE_UNKNOWN,	 /* it is taken to keep a frame pointer */
	SHAPE_FRAMELESS, /* a PLT stub, or a function that never sets the frame pointer */
	SHAPE_OUTERMOST,
	SHAPE_CLONE, /* frameless in the thread that calls it, and outermost in the new one */
	SHAPE_SIGNAL_RETURN,
};

struct code_site {
	struct unwind_rule *rule; /* NULL without call frame information */
	const char *symbol;	  /* NULL if none covers it */
	uint32_t frame;		  /* in the sample writer */
	enum site_shape shape;
	bool is_in_v8;
};

struct code_file;

/*
 * Takes `binary` over. `root_fd` is the root directory of a process that maps it, or -1. `options`
 * and `samples` must outlive the result.
 */
struct code_file *code_file_new(struct binary *binary, int root_fd,
				const struct module_options *options,
				struct sample_writer *samples);
void code_file_free(struct code_file *file);

const struct binary *code_file_binary(const struct code_file *file);
/* Reads its symbols, which otherwise waits for the first site. */
void code_file_load(struct code_file *file);
/* `address` is the file's own; for a caller, the return address less one. */
const struct code_site *code_file_site(struct code_file *file, uint64_t address);
