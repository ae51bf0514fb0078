/*
 * Life without uprobe_multi, where each probe is a link. The kernel removes those one at a time,
 * tens of milliseconds each, under a lock that placing a probe needs too. And it can neither place
 * nor remove one while a thread of any process waits at the same instruction.
 */
#pragma once

#include "user/record/uprobes.h"

struct single_probes;
struct tracer_bpf;

struct single_probes *single_probes_new(struct tracer_bpf *bpf);
/* Removes the retired probes first. Accepts NULL. */
void single_probes_free(struct single_probes *singles);

/* How many probes a plan may have. */
unsigned single_probes_limit(const struct single_probes *singles);
/*
 * As uprobes_link_one(), but -EBUSY while a thread waits there. With `insist`, waiting threads are
 * sent on their way instead, and their calls are marked.
 */
int single_probes_link(struct single_probes *singles, const struct bpf_program *program,
		       const struct link_request *request, bool insist);
/* Takes a link that does no harm in place, to close it when that holds nobody up. */
void single_probes_retire(struct single_probes *singles, int fd);
/* Closes those links if they have piled up. That takes long, and no thread can wait meanwhile. */
void single_probes_make_room(struct single_probes *singles);
