/*
 * The links of large processes that have ended. They do no harm in place, while removing their
 * probes takes seconds, under a lock that placing probes and every fork need too.
 */
#pragma once

#include "user/base/containers.h"

struct leftovers {
	GArray *links; /* int: descriptors */
	unsigned probes;
};

/* Passes them to close_later(). */
void leftovers_close(struct leftovers *leftovers);
/* Closes them in the background if they have piled up. */
void leftovers_make_room(struct leftovers *leftovers);
void leftovers_add(struct leftovers *leftovers, int fd, unsigned probes);
