/* How views write the name of a sampled frame. Each result is for g_free(), and not yet printable.
 */
#pragma once

#include "user/binary/demangle.h"
#include "user/trace/common/sample_watcher.h"

/* A script's function is one function whichever way it ran, so only compiled code counts here. */
bool frame_name_is_inlined_code(const struct sample_frame_name *name);
/* The function alone. */
char *frame_name_plain(const struct sample_frame_name *name, enum demangle_mode mode);
/* "/srv/app.js:1:230", "hash.c:12" for inlined code, or NULL. */
char *frame_name_source(const struct sample_frame_name *name);
/* Both of those, and a mark if it is inlined code. */
char *frame_name_whole(const struct sample_frame_name *name, enum demangle_mode mode);
