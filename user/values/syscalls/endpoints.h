/* Texts for what a descriptor stands for, and for a socket address. They may hold any byte but 0.
 */
#pragma once

#include <glib.h>

#include "schema/kernel_calls.h"

/* Appends "app.log", "pipe", "tcp 127.0.0.1:80", or for a socket with no peer "tcp :8080". */
void descriptor_describe(GString *text, const struct ring_descriptor *descriptor);
/* Appends "127.0.0.1:80", "[::1]:80", or a path. The bytes are the target's. */
void socket_address_describe(GString *text, const void *bytes, size_t size);
