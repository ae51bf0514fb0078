/* Gives a process the memory of schema/stubs.h. Its forks inherit it. */
#pragma once

#include "arch/common/stubs.h"
#include "user/code/mappings.h"
#include "user/record/kernel/wait_board.h"

#include "schema/stubs.h"

/* Room for stubs, which fill it from the bottom, and for their data, which fills it from the top.
 */
struct stub_area {
	struct code_buffer room;
	uint64_t runtime_slot;
	uint8_t *start;	  /* in our mapping; NULL if there is no such area */
	uint64_t address; /* of that, in the process */
	uint64_t size;
};

struct shared_memory {
	uint64_t address; /* of the struct stub_memory in the process */
	int code_fd;	  /* the trap is in this file */
	uint8_t *code_file;
	size_t code_size;
	struct stub_code *code;
	struct stub_rings *rings;
	struct stub_area areas[2]; /* among the libraries, and near the program */
};

struct memory_request {
	int pid;
	int memory_fd;
	/* The keeper holds the process on this ticket. Without `waits`, the process is our own. */
	struct waits *waits;
	uint32_t ticket;
	const struct mapping *program; /* or NULL */
};

/* An error has the code ESRCH if the process has ended or gone on. */
MUST_CHECK struct error *shared_memory_new(const struct memory_request *request,
					   struct shared_memory **out);
/* The process keeps its mappings. */
void shared_memory_free(struct shared_memory *memory);
DEFINE_AUTO(shared_memory)

/* The area that all of a module's code and data can reach, or NULL. */
struct stub_area *shared_memory_area(struct shared_memory *memory, const struct module *module,
				     uint64_t bias);
/* Returns zeroed room for data, or NULL if the area is full. */
void *stub_area_allocate(struct stub_area *area, size_t size);

static inline uint64_t stub_area_address(const struct stub_area *area, const void *pointer)
{
	return area->address + ((const uint8_t *)pointer - area->start);
}
