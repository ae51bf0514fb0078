/* What BPF sends for a USDT probe. */
#pragma once

#include "schema/ring.h"

#define MAX_USDT_ARGUMENTS 12

/* A cookie names the event, and has a bit for each argument that points to a string. */
#define USDT_COOKIE(event, strings) ((__u64)(event) << 16 | (strings))
#define USDT_COOKIE_EVENT(cookie) ((__u32)((cookie) >> 16))

/* Each string argument comes before this record, as a RING_VALUE with the argument's number. */
struct ring_usdt {
	struct ring_head head;
	__u32 space;
	__u32 event;
	__u64 available; /* a bit for each argument */
	__u64 arguments[MAX_USDT_ARGUMENTS];
};
_Static_assert(sizeof(struct ring_usdt) == 128, "ring usdt");
