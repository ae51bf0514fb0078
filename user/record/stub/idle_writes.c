#include "user/record/stub/idle_writes.h"

#include <string.h>
#include <sys/uio.h>

#include "arch/stub_host.h"
#include "user/record/stub/stub_code.h"

/* A copy of the process's bytes, for the patches that start in one page. */
struct stretch {
	uint64_t start;
	const uint8_t *original;
	uint8_t bytes[STUB_PAGE_BYTES + MAX_OVERWRITTEN];
};

/* A thread that goes on elsewhere also clears the length, and then the write is tried again. */
static bool write_if_idle(const struct idle_writer *writer, const uint8_t *bytes, size_t size,
			  uint64_t address)
{
	struct wait_board *board = writer->board;
	ssize_t written = 0;

	while (!written) {
		board->patch[IOVEC_BASE] = (uintptr_t)bytes;
		__atomic_store_n(&board->patch[IOVEC_LENGTH], size, __ATOMIC_SEQ_CST);
		if (!writer->is_idle(writer->context))
			return false;
		written = pwritev(writer->memory_fd, (const struct iovec *)board->patch, 1,
				  writer->module->bias + address);
		/* The memory of a process that has ended takes no bytes either. */
		if (!written && __atomic_load_n(&board->patch[IOVEC_LENGTH], __ATOMIC_SEQ_CST))
			return false;
	}
	return written == (ssize_t)size;
}

static bool read_stretch(const struct idle_writer *writer, struct stretch *stretch, uint64_t start,
			 uint64_t end)
{
	stretch->start = start;
	stretch->original = binary_bytes(writer->module->code.module->binary, start, end - start);
	return stretch->original && pread(writer->memory_fd, stretch->bytes, end - start,
					  writer->module->bias + start) == (ssize_t)(end - start);
}

static bool is_original(const struct stretch *stretch, uint64_t start, uint64_t end)
{
	return memcmp(stretch->bytes + (start - stretch->start),
		      stretch->original + (start - stretch->start), end - start) == 0;
}

/* Writing a breakpoint back would be fatal if its uprobe had gone meanwhile. */
static bool has_breakpoint(const struct stretch *stretch, uint64_t start, uint64_t end)
{
	const uint8_t *at = stretch->bytes + (start - stretch->start), *stop = at + (end - start);

	for (; (at = memchr(at, stub_host->breakpoint, stop - at)); at++) {
		if (stretch->original[at - stretch->bytes] != *at)
			return true;
	}
	return false;
}

static uint64_t end_of(const struct patch *patch)
{
	return patch->start + MAX(patch->size + patch->reaches_end, patch->overwritten);
}

/* Writes as few times as it can. Returns whether it wrote them all. */
static bool write_page(const struct idle_writer *writer, struct patch **patches, unsigned count,
		       GPtrArray *written)
{
	struct stretch stretch;
	bool is_complete = true;

	if (!read_stretch(writer, &stretch, patches[0]->start, end_of(patches[count - 1])))
		return false;
	for (unsigned first = 0, next; first < count; first = MAX(next, first + 1)) {
		uint64_t start = patches[first]->start, end = start;

		for (next = first;
		     next < count && !has_breakpoint(&stretch, end, patches[next]->start) &&
		     is_original(&stretch, patches[next]->start, end_of(patches[next]));
		     next++) {
			stub_code_lead_in(writer->module, patches[next],
					  stretch.bytes + (patches[next]->start - stretch.start));
			end = patches[next]->start + patches[next]->overwritten;
		}
		bool is_written = next > first &&
				  write_if_idle(writer, stretch.bytes + (start - stretch.start),
						end - start, start);

		for (unsigned i = first; is_written && i < next; i++)
			g_ptr_array_add(written, patches[i]);
		is_complete &= is_written;
	}
	return is_complete;
}

static bool write_island(const struct idle_writer *writer, const struct patch *patch)
{
	unsigned size = writer->module->code.module->binary->arch->stubs->jump_bytes;
	struct stretch stretch;

	if (!read_stretch(writer, &stretch, patch->island, patch->island + size) ||
	    !is_original(&stretch, patch->island, patch->island + size))
		return false;
	stub_code_island(writer->module, patch, stretch.bytes);
	return write_if_idle(writer, stretch.bytes, size, patch->island);
}

static int compare_for_writing(const void *left, const void *right)
{
	const struct patch *a = *(struct patch *const *)left, *b = *(struct patch *const *)right;

	return COMPARE(a->form == PATCH_NEAR_JUMP, b->form == PATCH_NEAR_JUMP)
		       ?: COMPARE(a->start, b->start);
}

/* Each write leaves valid code, so an island is written only once its bytes have been moved. */
void idle_writes_apply(const struct idle_writer *writer, GPtrArray *patches, GPtrArray *written)
{
	struct patch **all = (struct patch **)patches->pdata;
	bool is_complete = true;
	unsigned first = 0;

	g_ptr_array_sort(patches, compare_for_writing);
	for (unsigned next = 0; first < patches->len && all[first]->form != PATCH_NEAR_JUMP;
	     first = next) {
		while (next < patches->len && all[next]->form != PATCH_NEAR_JUMP &&
		       all[next]->start / STUB_PAGE_BYTES == all[first]->start / STUB_PAGE_BYTES)
			next++;
		is_complete &= write_page(writer, all + first, next - first, written);
	}
	for (; is_complete && first < patches->len; first++) {
		if (write_island(writer, all[first]))
			write_page(writer, all + first, 1, written);
	}
}
