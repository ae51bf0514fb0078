#include "user/record/uprobe/leftovers.h"

#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"

/* Each leftover probe adds a little to the hits at its site. */
#define MAX_PROBES_LEFT (1 << 18)
#define MAX_LINKS_LEFT 4096

void leftovers_add(struct leftovers *leftovers, int fd, unsigned probes)
{
	g_array_append_val(leftovers->links, fd);
	leftovers->probes += probes;
}

void leftovers_make_room(struct leftovers *leftovers)
{
	if (leftovers->probes > MAX_PROBES_LEFT ||
	    leftovers->links->len > MIN(MAX_LINKS_LEFT, file_limit_share()))
		leftovers_close(leftovers);
}

void leftovers_close(struct leftovers *leftovers)
{
	ARRAY_FOREACH (const int, fd, leftovers->links)
		close_later(*fd);
	g_array_set_size(leftovers->links, 0);
	leftovers->probes = 0;
}
