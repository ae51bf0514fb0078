/* Encodes details as records of TID.details, with the index left at 0. Each appends to `body`. */
#pragma once

#include "user/trace/common/details.h"

void detail_records_add_call(GString *body, const struct call_details *details);
void detail_records_add_event(GString *body, const struct named_event *event);
