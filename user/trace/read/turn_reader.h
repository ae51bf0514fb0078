/* Reads the turns of event loops from a trace, with the samples that lie in them. */
#pragma once

#include "user/base/error.h"
#include "user/trace/common/sample_watcher.h"

/* Gives the watcher all but `lasting_turn` and `thread_end`. Its strings are printable. */
MUST_CHECK struct error *turns_read(const char *directory, const struct sample_watcher *watcher);
