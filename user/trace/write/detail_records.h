/* Lays out details as the records of TID.details, with no index yet. Each appends to `body`. */
#pragma once

#include "user/trace/write/writer.h"

void details_encode_call(GString *body, const struct call_details *details);
void details_encode_event(GString *body, const struct named_event *event);
