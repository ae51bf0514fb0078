#include "user/trace/common/sample_code_map.h"

#include "user/base/containers.h"

struct code {
	uint32_t pid;
	uint32_t frame;
	uint64_t first;
	uint64_t last; /* its last byte, so that no sum overflows */
	uint64_t since;
};

static int compare_places(const void *first, const void *second, G_GNUC_UNUSED void *context)
{
	const struct code *a = first, *b = second;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->first, b->first);
}

GTree *sample_code_map_new(void)
{
	return g_tree_new_full(compare_places, NULL, g_free, NULL);
}

/* Returns the code with the highest address that overlaps the range, or NULL. */
static const struct code *find_overlap(GTree *map, uint32_t pid, uint64_t first, uint64_t last)
{
	GTreeNode *above = g_tree_upper_bound(map, &(struct code){ pid, .first = last });
	GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(map);
	const struct code *code = node ? g_tree_node_key(node) : NULL;

	return code && code->pid == pid && code->last >= first ? code : NULL;
}

/* Removes the code that overlaps the range, and puts `frame` there unless it is 0. */
static void place(GTree *map, const struct sample_code_record *event, uint64_t address,
		  uint64_t size, uint32_t frame)
{
	if (!size)
		return;
	struct code code = { event->pid, frame, address,
			     address + MIN(size - 1, UINT64_MAX - address), event->time };

	for (const struct code *old; (old = find_overlap(map, code.pid, code.first, code.last));)
		g_tree_remove(map, old);
	if (frame)
		g_tree_insert(map, g_memdup2(&code, sizeof(code)), NULL);
}

static void move(GTree *map, const struct sample_code_record *event)
{
	const struct code *old = find_overlap(map, event->pid, event->address, event->address);

	if (!old || old->first != event->address)
		return;
	struct code code = *old;

	g_tree_remove(map, old);
	place(map, event, event->size_or_target, code.last - code.first + 1, code.frame);
}

void sample_code_map_apply(GTree *map, const struct sample_code_record *event)
{
	if (event->head.type == SAMPLE_RECORD_CODE_MOVED)
		move(map, event);
	else
		place(map, event, event->address, event->size_or_target,
		      event->head.type == SAMPLE_RECORD_CODE_ADDED ? event->frame : 0);
}

uint32_t sample_code_map_find(GTree *map, uint32_t pid, uint64_t pc, uint64_t time)
{
	const struct code *code = find_overlap(map, pid, pc, pc);

	return code && code->since <= time ? code->frame : 0;
}
