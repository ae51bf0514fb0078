#include "user/calls/parked.h"

#include "user/base/containers.h"

/* Frames that an exception dropped stay here too, so the table needs a bound. */
#define MAX_PARKED_FRAMES (1 << 18)

/* Each chain is filed under the address of its innermost frame and that of the frame's caller. */
struct parked {
	GHashTable *chains;
	size_t frame_count;
};

struct parked *parked_new(void)
{
	struct parked *parked = g_new0(struct parked, 1);

	parked->chains = table_new((GDestroyNotify)g_array_unref);
	return parked;
}

void parked_free(struct parked *parked)
{
	if (!parked)
		return;
	g_hash_table_unref(parked->chains);
	g_free(parked);
}

void parked_overwrite(struct parked *parked, uint64_t address)
{
	GArray *chain =
		parked->frame_count ? g_hash_table_lookup(parked->chains, KEY(address)) : NULL;

	if (!chain)
		return;
	struct frame innermost = *ARRAY_LAST(struct frame, chain);

	parked->frame_count -= chain->len;
	g_hash_table_remove(parked->chains, KEY(innermost.address));
	g_hash_table_remove(parked->chains, KEY(innermost.caller_address));
}

void parked_add(struct parked *parked, const struct frame *frames, unsigned count)
{
	const struct frame *innermost = &frames[count - 1];
	GArray *chain = g_array_append_vals(ARRAY_NEW(struct frame), frames, count);

	parked_overwrite(parked, innermost->address);
	parked_overwrite(parked, innermost->caller_address);
	if (parked->frame_count > MAX_PARKED_FRAMES) {
		g_hash_table_remove_all(parked->chains);
		parked->frame_count = 0;
	}
	parked->frame_count += count;
	g_hash_table_insert(parked->chains, KEY(innermost->address), chain);
	if (innermost->caller_address)
		g_hash_table_insert(parked->chains, KEY(innermost->caller_address),
				    g_array_ref(chain));
}

GArray *parked_take(struct parked *parked, const struct probe *probe, uint64_t address)
{
	GArray *chain =
		parked->frame_count ? g_hash_table_lookup(parked->chains, KEY(address)) : NULL;

	if (!chain)
		return NULL;
	const struct frame *innermost = ARRAY_LAST(struct frame, chain);
	bool continues = innermost->address == address ? frame_runs(innermost, probe->owner) &&
								 !(probe->roles & ROLE_ENTRY)
						       : innermost->exit == probe;

	if (!continues)
		return NULL;
	g_array_ref(chain);
	parked_overwrite(parked, address);
	return chain;
}
