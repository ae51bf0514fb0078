/* The USDT probes that a file declares. */
#pragma once

#include "user/binary/binary.h"

/* Its strings point into the file. */
struct usdt_note {
	const char *provider;
	const char *name;
	const char *arguments; /* "-4@%edi 8@%rsi" */
	uint64_t address;
	uint64_t semaphore; /* its address, or 0 */
};

/* struct usdt_note, one for each place. */
GArray *usdt_notes_read(const struct binary *binary);
/* Returns the types of the arguments, such as "i32" or "u64", followed by a NULL. */
GPtrArray *usdt_note_types(const struct usdt_note *note);
