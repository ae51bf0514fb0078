#include "user/sampling/code_space.h"

#include "user/base/containers.h"

/* node --use-largepages replaces part of its own text with a copy. A program is never unloaded. */
static bool is_copy_of_program(const struct code_mapping *before,
			       const struct code_mapping *mapping)
{
	const struct binary *binary = before->file ? code_file_binary(before->file) : NULL;

	return !mapping->file && binary && binary->has_interpreter &&
	       binary_is_code(binary, mapping->start - before->bias);
}

void code_space_add(GArray *space, const struct code_mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	size_t first = array_count_up_to(space, mapping->start);
	size_t end = array_count_up_to(space, mapping->end - 1);
	const struct code_mapping *all = (const struct code_mapping *)space->data;
	struct code_mapping added = *mapping, pieces[3];
	unsigned count = 0;

	if (first && is_copy_of_program(&all[first - 1], mapping)) {
		added.file = all[first - 1].file;
		added.bias = all[first - 1].bias;
	}
	if (first && all[first - 1].end > added.start)
		first--;
	if (first < end && all[first].start < added.start) {
		pieces[count] = all[first];
		pieces[count++].end = added.start;
	}
	pieces[count++] = added;
	if (first < end && all[end - 1].end > added.end) {
		pieces[count] = all[end - 1];
		pieces[count++].start = added.end;
	}
	g_array_remove_range(space, first, end - first);
	g_array_insert_vals(space, first, pieces, count);
}

const struct code_mapping *code_space_find(GArray *space, uint64_t address)
{
	const struct code_mapping *mapping = array_floor(space, address);

	return mapping && address < mapping->end ? mapping : NULL;
}
