/* Takes BPF's reports on event loops, and passes their turns to the trace and to a watcher. */
#pragma once

#include "schema/turns.h"
#include "user/record/kernel/tracer.h"
#include "user/record/outcome/outcome.h"
#include "user/trace/write/sample_writer.h"

struct turns_setup {
	struct tracer *tracer;
	struct sample_writer *samples;
	struct outcome *outcome;
	const struct sample_watcher *watcher; /* or NULL */
	/* Asks for the sample of a sleep that the thread is still in, up to `time`. */
	void (*cut_sleep)(void *context, int tid, uint64_t time);
	void *context;
};

struct turns;

/* Call it before the BPF programs are loaded. Without on_blocking, a stand-in is loaded. */
void turns_configure(struct tracer_bpf *bpf);
/* NULL without BTF, which the calls below accept. Nothing is watched until turns_start(). */
struct turns *turns_new(const struct turns_setup *setup);
void turns_free(struct turns *turns);
MUST_CHECK struct error *turns_start(struct turns *turns);

/* It must see every record of the ring. */
void turns_observe(struct turns *turns, const struct ring_head *record);
/* The thread has waited for the tracer, which its turn is not to count. */
void turns_add_wait(struct turns *turns, int tid, uint64_t ns);
/* Sets the sample's turn if that began before the recording, which BPF cannot know. */
void turns_place_sample(struct turns *turns, struct watched_sample *sample);
/* Call it when the ring has been drained up to `time`. The tracer was armed at `armed_at`. */
void turns_catch_up(struct turns *turns, uint64_t time, uint64_t armed_at);
/* The tracer is disarmed: reports the turns that are running, and forgets them. */
void turns_interrupt(struct turns *turns, uint64_t time);
