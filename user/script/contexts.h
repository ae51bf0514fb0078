/* Turns the reader's events into the contexts that uftrace gives to a script's hooks. */
#pragma once

#include "user/script/script.h"
#include "user/trace/read/reader.h"

struct contexts;
/* The reader must give typed values. */
struct contexts *contexts_new(struct script *script, const struct reader *reader);
void contexts_free(struct contexts *contexts);
DEFINE_AUTO(contexts)

/*
 * These return false once the script has ended. Contexts are sent in batches.
 * `gaps` is a set of enum gap, for a call to have beside its own marks.
 */
bool contexts_add(struct contexts *contexts, const struct event *event, unsigned gaps);
bool contexts_flush(struct contexts *contexts);
