/* Keeps many growing texts in one unlinked temporary file, so that memory use stays flat. */
#pragma once

#include "user/view/output/output.h"

struct spool;
struct spool *spool_new(void);
void spool_free(struct spool *spool);
DEFINE_AUTO(spool)

/* Appends to the text numbered `index`. Numbers are dense from 0. */
MUST_CHECK struct error *spool_add(struct spool *spool, unsigned index, const GString *text);
MUST_CHECK struct error *spool_copy(struct spool *spool, unsigned index, struct output *output);
