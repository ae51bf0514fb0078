#include "user/plan/sites/callbacks.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/plan/sites/body.h"

GPtrArray *list_functions_lazily(struct module *module, bool (*can_wait)(struct function *function))
{
	GArray *ranges = frames_ranges(module_frames(module));
	GPtrArray *functions = g_ptr_array_new();

	for (unsigned i = ranges->len; i > 0; i--) {
		uint64_t start = g_array_index(ranges, struct code_range, i - 1).start;
		bool named = symtab_find(module->symtab, start);

		if (imports_in_plt(module_imports(module), start) ||
		    code_is_retpoline_thunk(module->binary, module->symtab, start) ||
		    (!named && !frames_is_bare_at(module->frames, start)))
			continue;
		struct function *function = plan_function_at(module, start);

		if (function->address != start)
			continue;
		if (!named && !(can_wait && can_wait(function)))
			function_body(function);
		g_ptr_array_add(functions, function);
	}
	return functions;
}

GPtrArray *list_functions(struct module *module)
{
	return list_functions_lazily(module, NULL);
}

struct pointer_search {
	struct module *module;
	GHashTable *starts; /* address -> function, for those not yet found */
	GHashTable *found;
};

static void note_pointer(void *context, G_GNUC_UNUSED uint64_t from, uint64_t to)
{
	struct pointer_search *search = context;
	struct function *function = g_hash_table_lookup(search->starts, KEY(to));

	if (function)
		g_hash_table_add(search->found, function);
}

/* Tables, relocations and exported symbols all hold a function's address as an aligned word. */
static void search_data(struct pointer_search *search, const struct segment *segment)
{
	const uint8_t *bytes =
		binary_bytes(search->module->binary, segment->address, segment->size);
	unsigned word_bytes = search->module->binary->arch->word_bytes;

	for (uint64_t at = -segment->address % word_bytes, word = 0;
	     at + word_bytes <= segment->size; at += word_bytes) {
		memcpy(&word, bytes + at, word_bytes);
		note_pointer(search, 0, word);
	}
}

static void search_undecoded(struct pointer_search *search, uint64_t start, uint64_t end)
{
	const struct binary *binary = search->module->binary;

	ARRAY_FOREACH (const struct segment, segment, binary->segments) {
		uint64_t from = MAX(start, segment->address);
		uint64_t to = MIN(end, segment->address + segment->size);
		const uint8_t *bytes = segment->executable && from < to
					       ? binary_bytes(binary, from, to - from)
					       : NULL;

		if (bytes)
			binary->arch->guess_references(bytes, to - from, from, note_pointer,
						       search);
	}
}

GHashTable *find_callbacks(struct module *module, GPtrArray *functions)
{
	g_autoptr(GHashTable) starts = table_new(NULL);
	struct pointer_search search = { module, starts, table_new(NULL) };
	uint64_t decoded_up_to = 0;

	POINTERS_FOREACH (struct function, function, functions)
		g_hash_table_insert(starts, KEY(function->address), function);
	ARRAY_FOREACH (const struct segment, segment, module->binary->segments) {
		if (segment->size)
			search_data(&search, segment);
	}
	ARRAY_FOREACH (const struct code_range, range, frames_ranges(module->frames)) {
		search_undecoded(&search, decoded_up_to, range->start);
		decoded_up_to = MAX(decoded_up_to, range->start + range->size);
	}
	search_undecoded(&search, decoded_up_to, UINT64_MAX);
	POINTERS_FOREACH (struct function, function, functions) {
		const struct body *body = function_body(function);

		if (!body || body->has_unprobed_sites)
			search_undecoded(&search, function->address,
					 function->address + function->size);
		if (!body)
			continue;
		ARRAY_FOREACH (const uint64_t, address, body->references)
			note_pointer(&search, 0, *address);
		ARRAY_FOREACH (const struct site, site, body->sites) {
			if (skip_reason_of(function))
				note_pointer(&search, 0, site->target);
		}
	}
	return search.found;
}
