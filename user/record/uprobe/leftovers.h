/*
 * The links of large processes that have ended. They do no harm in place, while removing their
 * probes takes seconds, under a lock that placing probes and every fork need too.
 */
#pragma once

#include <stdbool.h>

struct leftovers *leftovers_new(void);
/* Accepts NULL. With `may_linger` a helper process closes them; otherwise close_wait() does. */
void leftovers_free(struct leftovers *leftovers, bool may_linger);
/* Closes them in the background if they have piled up. */
void leftovers_make_room(struct leftovers *leftovers);
void leftovers_add(struct leftovers *leftovers, int fd, unsigned probes);
