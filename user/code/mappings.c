#include "user/code/mappings.h"

#include "user/base/containers.h"

/* node --use-largepages replaces part of its own text with a copy. A program is never unloaded. */
static bool is_copy_of_program(const struct mapping *before, const struct mapping *mapping)
{
	const struct binary *binary = before->module ? before->module->binary : NULL;

	return !mapping->module && binary && binary->has_interpreter &&
	       binary_is_code(binary, mapping->start - before->bias);
}

void mappings_add(GArray *mappings, const struct mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	size_t first = array_count_up_to(mappings, mapping->start);
	size_t end = array_count_up_to(mappings, mapping->end - 1);
	const struct mapping *all = (const struct mapping *)mappings->data;
	struct mapping added = *mapping, pieces[3];
	unsigned count = 0;

	if (first && is_copy_of_program(&all[first - 1], mapping)) {
		added.module = all[first - 1].module;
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
	g_array_remove_range(mappings, first, end - first);
	g_array_insert_vals(mappings, first, pieces, count);
}

const struct mapping *mappings_find(GArray *mappings, uint64_t address)
{
	const struct mapping *mapping = array_floor(mappings, address);

	return mapping && address < mapping->end ? mapping : NULL;
}

bool mappings_bias(GArray *mappings, const struct module *module, uint64_t *bias)
{
	uint64_t largest = 0;

	/* V8 maps a part of its file a second time. */
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (mapping->module == module && mapping->end - mapping->start > largest) {
			largest = mapping->end - mapping->start;
			*bias = mapping->bias;
		}
	}
	return largest;
}

/* A module's data lies next to its code, on either side, so only two mappings can be its. */
const struct mapping *mappings_find_owner(GArray *mappings, uint64_t address)
{
	size_t next = array_count_up_to(mappings, address);

	for (size_t i = next ? next - 1 : 0; i <= next && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		const struct binary *binary = mapping->module ? mapping->module->binary : NULL;
		uint64_t linked = address - mapping->bias, bias = 0;

		if (binary && linked >= binary->base && linked < binary->end &&
		    mappings_bias(mappings, mapping->module, &bias) && bias == mapping->bias)
			return mapping;
	}
	return NULL;
}
