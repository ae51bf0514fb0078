#include "user/export/v8_profile.h"

#include <stdlib.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/export/ids.h"
#include "user/view/output/format.h"

/* Viewers know these two by their names. */
static const struct trace_function root = { .name = "(root)" };
static const struct trace_function idle = { .name = "(idle)" };

struct child_key {
	const struct trace_function *function;
	unsigned parent;
};

static unsigned hash_child(const void *pointer)
{
	const struct child_key *key = pointer;

	return ((uintptr_t)key->function + key->parent * HASH_MULTIPLIER) * HASH_MULTIPLIER >> 32;
}

static gboolean children_equal(const void *first, const void *second)
{
	const struct child_key *a = first, *b = second;

	return a->function == b->function && a->parent == b->parent;
}

struct v8_profile *v8_profile_new(void)
{
	struct v8_profile *profile = g_new0(struct v8_profile, 1);

	profile->nodes = g_array_set_size(ARRAY_NEW(struct v8_node), V8_ROOT + 1);
	profile->steps = ARRAY_NEW(struct v8_step);
	profile->children = g_hash_table_new_full(hash_child, children_equal, g_free, NULL);
	profile->stacks = table_new(NULL);
	profile->script_ids = g_hash_table_new(g_str_hash, g_str_equal);
	v8_profile_node(profile, V8_ROOT)->function = &root;
	v8_profile_child(profile, V8_ROOT, &idle);
	return profile;
}

void v8_profile_free(struct v8_profile *profile)
{
	if (!profile)
		return;
	g_array_unref(profile->nodes);
	g_array_unref(profile->steps);
	g_hash_table_unref(profile->children);
	g_hash_table_unref(profile->stacks);
	g_hash_table_unref(profile->script_ids);
	g_free(profile);
}

static unsigned number_in(GHashTable *table, const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

unsigned v8_profile_child(struct v8_profile *profile, unsigned parent,
			  const struct trace_function *function)
{
	struct child_key key = { function_identity(function), parent };
	unsigned number = number_in(profile->children, &key);

	if (number)
		return number;
	struct v8_node node = { key.function, parent,
				.next_sibling = v8_profile_node(profile, parent)->first_child };

	number = v8_profile_node(profile, parent)->first_child = profile->nodes->len;
	g_array_append_val(profile->nodes, node);
	g_hash_table_insert(profile->children, g_memdup2(&key, sizeof(key)), KEY(number));
	return number;
}

/* Times are rounded and lengths are not, so that the errors do not add up. */
static void add_step(struct v8_profile *profile, unsigned node, uint64_t end_ns)
{
	struct v8_step step = { profile->end_ns / NS_PER_US, node };
	uint64_t length_us = end_ns / NS_PER_US - step.time_us;

	if (length_us)
		g_array_append_val(profile->steps, step);
	v8_profile_node(profile, node)->self_us += length_us;
	profile->end_ns = end_ns;
}

void v8_profile_add(struct v8_profile *profile, unsigned node, uint64_t start, uint64_t length_ns)
{
	profile->end_ns = profile->end_ns ?: start;
	if (start > profile->end_ns)
		add_step(profile, V8_IDLE, start);
	add_step(profile, node, profile->end_ns + length_ns);
}

void v8_profile_add_sample(struct v8_profile *profile, unsigned top,
			   const struct timed_sample *sample)
{
	unsigned node = number_in(profile->stacks, sample->group);

	if (!node) {
		unsigned depth;
		const struct trace_function *const *frames = marked_frames(sample->group, &depth);

		node = top;
		for (unsigned i = 0; i < depth; i++)
			node = v8_profile_child(profile, node, frames[i]);
		g_hash_table_insert(profile->stacks, (void *)sample->group, KEY(node));
	}
	/* The clock jitters, and a sliver of idle time would cut every frame of the chart in two.
	 */
	bool follows = profile->end_ns && sample->group->first->kind == SAMPLE_ON_CPU &&
		       sample->time < profile->end_ns + sample->weight_ns / 2;

	v8_profile_add(profile, node, follows ? 0 : sample->time, sample->weight_ns);
}

/* DevTools gives the last step the mean length of the others, so that has to be idle too. */
void v8_profile_finish(struct v8_profile *profile)
{
	struct v8_step end = { profile->end_ns / NS_PER_US, V8_IDLE };

	do
		g_array_append_val(profile->steps, end);
	while (profile->steps->len < 2);
}

/*
 * A script's function has its place in its name, as in "f /a.js:1:20 (resumed)", and a call frame
 * has fields for that. Returns the name without it, and sets `*column` if there is one.
 */
static GString *name_without_place(const struct trace_function *function, unsigned *column)
{
	GString *name = g_string_new(function_label(function));

	if (!function->source_file)
		return name;
	g_autofree char *position =
		source_position_describe(function->source_file, function->source_line, 0);
	g_autofree char *place = g_strconcat(" ", position, NULL);
	char *start = g_strrstr(name->str, place);

	if (!start)
		return name;
	char *end = start + strlen(place);

	if (*end == ':')
		*column = strtoul(end + 1, &end, 10);
	return g_string_erase(name, start - name->str, end - start);
}

void v8_profile_begin_node(struct v8_profile *profile, struct output *output, unsigned number,
			   const char *remark)
{
	const struct trace_function *function = v8_profile_node(profile, number)->function;
	const char *path = function->source_file;
	unsigned line = path ? function->source_line : 0, column = line ? 1 : 0;
	g_autoptr(GString) name = name_without_place(function, &column);
	/* A name such as "node:fs" is no path, and stays as it is. */
	g_autofree char *url = path ? g_filename_to_uri(path, NULL, NULL) : NULL;
	uint64_t script_id = 0;

	/* DevTools tells functions apart by the script's id, and not by its URL. */
	if (path)
		assign_id(profile->script_ids, path, &script_id);
	if (remark)
		g_string_append_printf(name, " [%s]", remark);
	output_printf(output, "{\"id\":%u,\"callFrame\":{\"functionName\":", number);
	output_json_string(output, name->str);
	output_printf(output, ",\"scriptId\":\"%u\",\"url\":", (unsigned)script_id);
	output_json_string(output, url ?: path ?: "");
	/* These count from 0, and -1 is unknown. */
	output_printf(output, ",\"lineNumber\":%d,\"columnNumber\":%d}", (int)(line - 1),
		      (int)(column - 1));
}

static const struct v8_step *step_at(const struct v8_profile *profile, unsigned index)
{
	return &g_array_index(profile->steps, struct v8_step, index);
}

void v8_profile_write_samples(const struct v8_profile *profile, struct output *output,
			      unsigned first, unsigned end)
{
	for (unsigned i = first; i < end; i++) {
		output_char(output, i == first ? '[' : ',');
		output_decimal(output, step_at(profile, i)->node);
	}
	output_char(output, ']');
}

void v8_profile_write_deltas(const struct v8_profile *profile, struct output *output,
			     unsigned first, unsigned end)
{
	for (unsigned i = first; i < end; i++) {
		output_char(output, i == first ? '[' : ',');
		output_decimal(output, step_at(profile, i)->time_us -
					       step_at(profile, i ? i - 1 : 0)->time_us);
	}
	output_char(output, ']');
}
