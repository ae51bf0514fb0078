#include "user/runtime/jit/code_map.h"

#include <string.h>

#include "user/base/containers.h"

#define MAX_RANGES (1 << 22)

struct code {
	uint64_t start;
	uint64_t end;
	uint64_t since;
	char *name; /* NULL where code has been and is no more */
	bool is_written;
};

struct code_map {
	struct sample_writer *samples;
	int pid;
	uint64_t begin;
	GTree *ranges;	/* struct code, by start; none overlap */
	GTree *sampled; /* pcs */
	bool has_written;
};

static int compare_addresses(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return compare_leading_key(a, b);
}

static void code_free(struct code *code)
{
	g_free(code->name);
	g_free(code);
}
DEFINE_AUTO(code)

struct code_map *code_map_new(struct sample_writer *samples, int pid, uint64_t begin)
{
	struct code_map *map = g_new(struct code_map, 1);

	*map = (struct code_map){
		.samples = samples,
		.pid = pid,
		.begin = begin,
		.ranges = g_tree_new_full(compare_addresses, NULL, (GDestroyNotify)code_free, NULL),
		.sampled = g_tree_new_full(compare_addresses, NULL, g_free, NULL),
	};
	return map;
}

void code_map_free(struct code_map *map, uint64_t time)
{
	if (map->has_written)
		sample_writer_code_removed(map->samples, time, map->pid, 0, UINT64_MAX);
	g_tree_unref(map->ranges);
	g_tree_unref(map->sampled);
	g_free(map);
}

/* V8 writes "JS:*handler /srv/app.js:42:17". Taken apart, it equals the name from the heap. */
static uint32_t frame_for(struct code_map *map, const char *name)
{
	static GRegex *v8_function;
	g_autoptr(GMatchInfo) match = NULL;

	if (!v8_function)
		v8_function = g_regex_new("^(?:JS|LazyCompile|Function|Script|Eval):[~^+*]?'?"
					  "((?:[gs]et )?[^ ]*) (?:file://)?(.+?):(\\d+)(?::\\d+)?$",
					  G_REGEX_RAW, 0, NULL);
	if (!g_regex_match(v8_function, name, 0, &match))
		return sample_writer_frame(
			map->samples,
			&(struct sample_frame_name){ .symbol = name, .object = JIT_OBJECT });
	g_auto(GStrv) parts = g_match_info_fetch_all(match);

	return sample_writer_frame(
		map->samples,
		&(struct sample_frame_name){ .symbol = *parts[1] ? parts[1] : JS_ANONYMOUS,
					     .object = JS_OBJECT,
					     .script = parts[2],
					     .line = g_ascii_strtoull(parts[3], NULL, 10) });
}

static void write_code(struct code_map *map, struct code *code)
{
	if (!code->name || code->is_written)
		return;
	sample_writer_code_added(map->samples, code->since, map->pid, code->start,
				 code->end - code->start, frame_for(map, code->name));
	code->is_written = map->has_written = true;
}

/* The highest range that overlaps the one given, or NULL. */
static struct code *find_overlap(const struct code_map *map, uint64_t start, uint64_t end)
{
	GTreeNode *above = g_tree_lower_bound(map->ranges, &end);
	GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(map->ranges);
	struct code *code = node ? g_tree_node_key(node) : NULL;

	return code && code->end > start ? code : NULL;
}

static struct code *insert(struct code_map *map, struct code code)
{
	struct code *copy = g_memdup2(&code, sizeof(code));

	g_tree_insert(map->ranges, copy, copy);
	return copy;
}

/* Returns whether any code had ever been there. */
static bool clear(struct code_map *map, uint64_t start, uint64_t end, uint64_t time)
{
	bool was_used = false;

	for (struct code *found; (found = find_overlap(map, start, end)); was_used = true) {
		AUTO(code) struct code *old = found;

		g_tree_steal(map->ranges, old);
		/*
		 * A sample in the old code may still be in the ring, so the trace needs its name.
		 */
		if (old->name && time > old->since)
			write_code(map, old);
		if (old->is_written)
			sample_writer_code_removed(map->samples, MAX(time, old->since), map->pid,
						   old->start, old->end - old->start);
		if (old->start < start)
			insert(map, (struct code){ .start = old->start, .end = start });
		if (old->end > end)
			insert(map, (struct code){ .start = end, .end = old->end });
	}
	return was_used;
}

static void add(struct code_map *map, const struct jit_event *event, const char *name,
		uint64_t earliest, uint64_t latest)
{
	struct code code = { event->address, event->address + event->size, latest, NULL, false };
	const struct code *same = find_overlap(map, code.start, code.end);

	if (same && same->start == code.start && same->end == code.end &&
	    g_strcmp0(same->name, name) == 0)
		return;
	/*
	 * A runtime may list code long after it first ran. If no other was ever there, it counts
	 * from the start.
	 */
	if (!clear(map, code.start, code.end, earliest) && earliest != latest)
		code.since = map->begin;
	code.name = g_strdup(name);
	struct code *added = insert(map, code);
	GTreeNode *pc = g_tree_lower_bound(map->sampled, &code.start);

	if (pc && *(const uint64_t *)g_tree_node_key(pc) < code.end)
		write_code(map, added);
}

static void move(struct code_map *map, const struct jit_event *event, uint64_t earliest,
		 uint64_t latest)
{
	struct code *code = g_tree_lookup(map->ranges, &event->from);

	if (!code || !code->name || code->end - code->start > UINT64_MAX - event->address)
		return;
	struct code moved = *code;
	struct jit_event arrival = { .address = event->address, .size = code->end - code->start };

	if (earliest != latest || earliest <= code->since) {
		g_autofree char *name = g_strdup(code->name);

		clear(map, moved.start, moved.end, earliest);
		insert(map, (struct code){ .start = moved.start, .end = moved.end });
		add(map, &arrival, name, earliest, latest);
		return;
	}
	write_code(map, code);
	code->name = NULL;
	code->is_written = false;
	moved.start = arrival.address;
	moved.end = arrival.address + arrival.size;
	moved.since = latest;
	moved.is_written = true;
	clear(map, moved.start, moved.end, latest);
	sample_writer_code_moved(map->samples, latest, map->pid, event->from, moved.start);
	insert(map, moved);
}

bool code_map_apply(struct code_map *map, const struct jit_event *event, uint64_t earliest,
		    uint64_t latest)
{
	if (g_tree_nnodes(map->ranges) >= MAX_RANGES)
		return false;
	earliest = MAX(earliest, map->begin);
	latest = MAX(latest, earliest);
	if (event->is_move)
		move(map, event, earliest, latest);
	else
		add(map, event, event->name, earliest, latest);
	return true;
}

uint32_t code_map_frame(struct code_map *map, uint64_t pc, uint32_t fallback)
{
	if (!g_tree_lookup_node(map->sampled, &pc)) {
		struct code *code = find_overlap(map, pc, pc + 1);

		if (code)
			write_code(map, code);
		g_tree_insert(map->sampled, g_memdup2(&pc, sizeof(pc)), NULL);
	}
	return sample_writer_pc_frame(map->samples, pc, fallback);
}
