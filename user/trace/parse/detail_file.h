/* Decodes the bodies in TID.details and the records of TID.wakeups. */
#pragma once

#include "user/binary/demangle.h"
#include "user/trace/parse/event_details.h"
#include "user/trace/parse/side_file.h"

/* These are false if the body makes no sense. */
bool detail_decode_stack(const struct trace_files *files, const uint8_t *body, size_t size,
			 enum demangle_mode mode, struct event_details *details);
bool detail_decode_event(const struct trace_files *files, const uint8_t *body, size_t size,
			 bool no_values, struct event_details *details);

/* New details with the wake-up of the switch-in at `time`, or NULL. Times must not go back. */
struct event_details *wakeup_file_find(struct side_file *file, uint64_t time);
