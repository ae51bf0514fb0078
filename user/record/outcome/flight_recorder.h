/* Decides when the history that --ring keeps in memory goes to disk. */
#pragma once

#include "user/record/outcome/outcome.h"
#include "user/record/request/record_options.h"

#define STATUS_UNKNOWN (-1)

struct flight_recorder;

/* `actions` are those of all triggers, and `max_bytes` is --max-size. */
MUST_CHECK struct error *flight_recorder_check(const struct flight_options *options,
					       unsigned actions, uint64_t max_bytes);
/* NULL without --ring, which the functions below accept. The arguments must outlive it. */
struct flight_recorder *flight_recorder_new(const struct flight_options *options,
					    struct writer *writer, const char *directory);
void flight_recorder_free(struct flight_recorder *recorder);

/* Each of these asks for a snapshot, which is taken a moment later to show what followed too. */
void flight_recorder_slow_call(struct flight_recorder *recorder, int tid,
			       const struct function *function, uint64_t start, uint64_t end,
			       uint64_t duration_ns);
void flight_recorder_slow_span(struct flight_recorder *recorder, int tid,
			       const struct named_event *end, uint64_t time);
/* Returns false for any signal but SIGUSR2. */
bool flight_recorder_signal(struct flight_recorder *recorder, int signal);
/* Asks for one only if the wait status, which may be STATUS_UNKNOWN, is that of a crash. */
void flight_recorder_process_ended(struct flight_recorder *recorder, int pid, int status,
				   uint64_t time);

/* Takes a snapshot if one is due. The writer has every record up to `time`. */
MUST_CHECK struct error *flight_recorder_poll(struct flight_recorder *recorder, uint64_t time);
/* Saves the last history in the trace directory itself, and notes every snapshot. */
MUST_CHECK struct error *flight_recorder_finish(struct flight_recorder *recorder,
						struct outcome *outcome, bool target_ended);
