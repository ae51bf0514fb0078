/* Places the probes at which an event's hook fires and its spans end. */
#pragma once

#include "user/events/events.h"
#include "user/plan/place/probes.h"

/* Makes `probe` the hook's own. Returns false if it is NULL, as does the next. */
bool hook_begins_at(struct plan *plan, const struct event_hook *hook, struct probe *probe);
bool hook_ends_at(const struct event_hook *hook, struct probe *probe);

/* Both return whether the hook is in place. The second ends its spans where the function returns.
 */
bool hook_at_entry(struct plan *plan, const struct event_hook *hook, struct function *function);
bool hook_around(struct plan *plan, const struct event_hook *hook, struct function *function);
