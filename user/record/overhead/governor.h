/* Keeps the time that targets spend in traps under a limit, by muting the probes that cost most. */
#pragma once

#include "user/record/recording.h"
#include "user/record/uprobe/links.h"

/* NULL if the recording is not to be governed, which the calls below accept. */
struct governor *governor_new(const struct recording *recording);
enum muting governor_muting(const struct governor *governor);
void governor_free(struct governor *governor);
/* Call it every few dozen milliseconds, and not from within dispatch_drain(). */
void governor_check(struct recording *recording);
/* Growing the plan costs the target too: its thread waits, and its memory map is locked. */
void governor_charge_growth(struct recording *recording, uint64_t ns);
