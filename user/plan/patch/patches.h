/*
 * Chooses the instructions that move to a stub, so that it can run them and report the probes
 * among them. A probe stays exactly where it was planned, and means the same as a uprobe there.
 */
#pragma once

#include "user/plan/model/plan.h"

enum patch_form {
	PATCH_JUMP,	 /* over the first bytes that move */
	PATCH_CALL,	 /* over all of them; it pushes the return address of the call that moves */
	PATCH_NEAR_JUMP, /* where a jump has no room; it leads to the jump at `island` */
};

struct patch {
	const struct module *module;
	uint64_t start;
	uint64_t island;
	uint16_t size; /* of the instructions that move */
	uint8_t overwritten;
	uint8_t form;	  /* enum patch_form */
	bool reaches_end; /* it also reports the probe at the next instruction, which stays */
	bool is_whole;	  /* it overwrites one instruction, so a thread cannot be halfway in it */
	bool is_live;	  /* threads may run it while it is written */
	/* For whoever writes it */
	GSList *rows;
	uint64_t stub;
	uint32_t stub_size;
};

/* What has been done to one module's code in one address space. */
struct patched_code {
	struct module *module;
	struct code_bitmap taken; /* by patches, and by uprobes */
	GHashTable *patches;	  /* by start; it does not own them */
};

struct patched_code patched_code_new(struct module *module);
struct patched_code patched_code_copy(const struct patched_code *code);
void patched_code_clear(struct patched_code *code);
/* The patch that reports any probe at `address`, or NULL. */
struct patch *patched_code_find(const struct patched_code *code, uint64_t address);
bool patched_code_is_island(const struct patched_code *code, uint64_t address);
/* Its bytes are free again. */
void patched_code_remove(struct patched_code *code, const struct patch *patch);
void patch_free(void *patch);
/* Whether one can stand for the other. */
bool patches_are_alike(const struct patch *a, const struct patch *b);

/* Where threads may be while the patches are written. */
struct patch_timing {
	/* Whether none can run the function. If one can, only whole instructions are replaced. */
	bool (*is_idle)(void *context, const struct function *function);
	/* For an idle function: whether a signal handler may return into these bytes. */
	bool (*was_interrupted)(void *context, uint64_t start, uint64_t end);
	void *context;
};

/*
 * Adds patches for as many of the probes as it can to `code`, and appends them to `added`, which
 * is to own them. The other probes' instructions are marked as
 * taken. `timing` is NULL for code that has never run.
 */
void patches_choose(struct patched_code *code, GPtrArray *probes, const struct patch_timing *timing,
		    GPtrArray *added);
