/* Writes samples and JIT code events into a trace. */
#pragma once

#include <stddef.h>

#include "user/trace/common/sample_watcher.h"
#include "user/trace/write/writer.h"

struct sample_writer;

/* One for a trace. It stores nothing until it is used. `writer` flushes it and must outlive it. */
struct sample_writer *sample_writer_new(struct writer *writer);
void sample_writer_free(struct sample_writer *samples);
DEFINE_AUTO(sample_writer)

struct sample_settings {
	const char *cpu;    /* "x86_64" */
	const char *event;  /* "cpu-clock" */
	unsigned frequency; /* Hz */
	bool off_cpu;	    /* blocked time is recorded too */
	unsigned flags;	    /* enum sample_settings_flag */
};

/* Says that the trace is sampled, even if no sample follows. */
void sample_writer_begin(struct sample_writer *samples, const struct sample_settings *settings);

/* Frames are interned: equal ones get one id, which is never 0. */
uint32_t sample_writer_frame(struct sample_writer *samples, const struct sample_frame_name *name);
/*
 * A frame in JIT code. The reader names it after the code that lay at `pc` in the sample's process
 * at the sample's time, or else after the frame `fallback`. For a caller, pass the return address
 * less one.
 */
uint32_t sample_writer_pc_frame(struct sample_writer *samples, uint64_t pc, uint32_t fallback);
/* A new frame that stands for `frame`, and for the frames that sample_writer_inlined() may add. */
uint32_t sample_writer_site_frame(struct sample_writer *samples, uint32_t frame);
/* `frames` are from sample_writer_frame(), innermost first, and at most SAMPLE_INLINED_MAX. */
void sample_writer_inlined(struct sample_writer *samples, uint32_t site_frame,
			   const uint32_t *frames, size_t count);

/* A pc is named after the code events written so far. The strings live as long as `samples`. */
struct sample_frame_name sample_writer_name(const struct sample_writer *samples, uint32_t frame,
					    int pid, uint64_t time);
/* The same, for the stack at a traced call. */
struct stack_frame sample_writer_describe(const struct sample_writer *samples, uint32_t frame,
					  int pid, uint64_t time);

struct new_sample {
	enum sample_kind kind;
	uint64_t time; /* off the CPU: when that began */
	uint64_t weight_ns;
	int pid;
	int tid;
	const char *thread_name;
	const uint32_t *frames; /* innermost first */
	size_t frame_count;	/* at least 1; past SAMPLE_DEPTH_MAX the outer ones go */
	bool broken;		/* the stack does not reach the thread's outermost frame */
};

/* Samples may come in any order. */
void sample_writer_add(struct sample_writer *samples, const struct new_sample *sample);
void sample_writer_lost(struct sample_writer *samples, uint64_t time, uint64_t count);

/* For the turns of event loops. These fill in the records' heads. */
void sample_writer_wall_clock(struct sample_writer *samples, struct sample_wall_clock_record clock);
void sample_writer_turn(struct sample_writer *samples, struct sample_turn_record turn);
void sample_writer_short_turns(struct sample_writer *samples,
			       struct sample_short_turns_record turns,
			       const struct turn_count *counts, size_t length);

/*
 * Code events may be written in any order, and after the samples that they name. Those of one time
 * apply in the order written. Time 0 is for code that was there before the recording.
 */

/* It replaces all code that it overlaps. `frame` is from sample_writer_frame(). */
void sample_writer_code_added(struct sample_writer *samples, uint64_t time, int pid,
			      uint64_t address, uint64_t size, uint32_t frame);
/* The code that starts at `from` keeps its name and size. Unknown code is ignored. */
void sample_writer_code_moved(struct sample_writer *samples, uint64_t time, int pid, uint64_t from,
			      uint64_t to);
/* All code that overlaps the range. After an exec, pass 0 and UINT64_MAX. */
void sample_writer_code_removed(struct sample_writer *samples, uint64_t time, int pid,
				uint64_t address, uint64_t size);
