#include "user/record/kernel/single_probes.h"

#include "user/base/containers.h"
#include "user/base/progress.h"
#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"

#define PROGRESS_INTERVAL_US 10000

struct single_probes {
	unsigned limit;
	GArray *retired; /* int: descriptors */
};

struct single_probes *single_probes_new(void)
{
	struct single_probes *singles = g_new(struct single_probes, 1);

	/* The other descriptors are for retired probes, further processes and the trace. */
	singles->limit = MIN(file_limit_share(), MAX_SINGLE_PROBES);
	singles->retired = ARRAY_NEW(int);
	return singles;
}

void single_probes_close_retired(struct single_probes *singles)
{
	unsigned total = singles->retired->len;

	/* The latest first, since their process may still be running into them. */
	for (unsigned i = total; i > 0; i--)
		close_later(g_array_index(singles->retired, int, i - 1));
	g_array_set_size(singles->retired, 0);
	for (unsigned left; (left = close_pending()); g_usleep(PROGRESS_INTERVAL_US))
		progress_show("removing probes", total - MIN(left, total), total);
	progress_clear();
}

void single_probes_free(struct single_probes *singles)
{
	if (!singles)
		return;
	single_probes_close_retired(singles);
	g_array_unref(singles->retired);
	g_free(singles);
}

unsigned single_probes_limit(const struct single_probes *singles)
{
	return singles->limit;
}

void single_probes_retire(struct single_probes *singles, int fd)
{
	g_array_append_val(singles->retired, fd);
}

void single_probes_make_room(struct single_probes *singles)
{
	if (singles->retired->len > singles->limit)
		single_probes_close_retired(singles);
}
