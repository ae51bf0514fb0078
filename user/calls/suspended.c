#include "user/calls/suspended.h"

#include "user/base/containers.h"

/* Frames that an exception dropped stay here too, so the table needs a bound. */
#define MAX_SUSPENDED_FRAMES (1 << 18)

/* Each chain is filed under the address of its innermost frame and that of the frame's caller. */
struct suspended {
	GHashTable *chains;
	size_t frame_count;
};

struct suspended *suspended_new(void)
{
	struct suspended *suspended = g_new0(struct suspended, 1);

	suspended->chains = table_new((GDestroyNotify)g_array_unref);
	return suspended;
}

void suspended_free(struct suspended *suspended)
{
	if (!suspended)
		return;
	g_hash_table_unref(suspended->chains);
	g_free(suspended);
}

bool suspended_is_empty(const struct suspended *suspended)
{
	return !suspended->frame_count;
}

void suspended_overwrite(struct suspended *suspended, uint64_t address)
{
	GArray *chain = suspended->frame_count
				? g_hash_table_lookup(suspended->chains, KEY(address))
				: NULL;

	if (!chain)
		return;
	struct frame innermost = *ARRAY_LAST(struct frame, chain);

	suspended->frame_count -= chain->len;
	g_hash_table_remove(suspended->chains, KEY(innermost.address));
	g_hash_table_remove(suspended->chains, KEY(innermost.caller_address));
}

void suspended_add(struct suspended *suspended, const struct frame *frames, unsigned count)
{
	const struct frame *innermost = &frames[count - 1];
	GArray *chain = g_array_append_vals(ARRAY_NEW(struct frame), frames, count);

	suspended_overwrite(suspended, innermost->address);
	suspended_overwrite(suspended, innermost->caller_address);
	if (suspended->frame_count > MAX_SUSPENDED_FRAMES) {
		g_hash_table_remove_all(suspended->chains);
		suspended->frame_count = 0;
	}
	suspended->frame_count += count;
	g_hash_table_insert(suspended->chains, KEY(innermost->address), chain);
	if (innermost->caller_address)
		g_hash_table_insert(suspended->chains, KEY(innermost->caller_address),
				    g_array_ref(chain));
}

GArray *suspended_take(struct suspended *suspended, const struct probe *probe, uint64_t address)
{
	GArray *chain = suspended->frame_count
				? g_hash_table_lookup(suspended->chains, KEY(address))
				: NULL;

	if (!chain)
		return NULL;
	const struct frame *innermost = ARRAY_LAST(struct frame, chain);
	bool continues = innermost->address == address ? frame_runs(innermost, probe->owner) &&
								 !(probe->roles & ROLE_ENTRY)
						       : innermost->exit == probe;

	if (!continues)
		return NULL;
	g_array_ref(chain);
	suspended_overwrite(suspended, address);
	return chain;
}
