/* Checks that a trace is complete, and adds each fault to files->damage. */
#pragma once

#include "user/trace/decode/catalog.h"

/*
 * Call it before anything else is read: if the recording ended in between, its manifest would make
 * a partial read look complete. Returns whether the trace has a manifest.
 */
bool integrity_check_manifest(struct trace_files *files);
/* Checks a trace that has no manifest. Call it once the catalog is read. */
void integrity_check_unlisted(struct catalog *catalog);
