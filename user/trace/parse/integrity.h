/* Finds out whether a trace is whole. What is wrong goes to files->damage. */
#pragma once

#include "user/trace/parse/catalog.h"

/*
 * Call it before anything else is read, or a recording that ends meanwhile would vouch for a part.
 * Returns whether the trace has a manifest.
 */
bool integrity_check_manifest(struct trace_files *files);
/* For a trace without one, once its catalog is read. */
void integrity_check_unlisted(struct catalog *catalog);
