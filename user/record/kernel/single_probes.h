/*
 * Life without uprobe_multi, where each probe is a link. The kernel removes those one at a time,
 * tens of milliseconds each, under a lock that placing a probe needs too.
 */
#pragma once

/* The most that a plan may have. Removing them takes a minute or two. */
#define MAX_SINGLE_PROBES 2000

struct single_probes;

struct single_probes *single_probes_new(void);
/* Removes the retired probes first. Accepts NULL. */
void single_probes_free(struct single_probes *singles);

/* How many probes a plan may have. */
unsigned single_probes_limit(const struct single_probes *singles);
/* Takes a link that does no harm in place, to close it when that holds nobody up. */
void single_probes_retire(struct single_probes *singles, int fd);
/* That takes long, and waiting threads go on without an answer meanwhile. */
void single_probes_close_retired(struct single_probes *singles);
/* The same, if they have piled up. */
void single_probes_make_room(struct single_probes *singles);
