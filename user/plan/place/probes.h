/* Adds probes to the plan, and changes what they do. */
#pragma once

#include "user/plan/sites/body.h"

/*
 * Adds a role to the probe at `point`, or makes one. Returns NULL if the kernel would refuse it, if
 * it could not tell its frame, or if the plan is full.
 */
struct probe *place_probe(struct plan *plan, struct function *owner, struct probe_point point,
			  enum probe_role role);
/*
 * The same in a V8 builtin that has set its frame pointer. The caller must see to it that the probe
 * is out before V8 copies the builtin.
 */
struct probe *place_builtin_probe(struct plan *plan, struct function *owner,
				  struct probe_point point, enum probe_role role);
/* A second probe at a function's start, which fires when it returns. NULL if the plan is full. */
struct probe *place_return_probe(struct plan *plan, struct function *owner,
				 struct probe_point start);
void probe_set_flags(struct plan *plan, struct probe *probe, unsigned set, unsigned cleared);
/* Makes threads wait at `probe` until the callee is planned for `depth_left` levels. */
void hold_for_callee(struct plan *plan, struct probe *probe, unsigned depth_left);
