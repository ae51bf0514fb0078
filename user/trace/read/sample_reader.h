/*
 * Reads a trace's samples, with each frame in JIT code named as it was at the time. Every string is
 * printable and lives as long as the reader, as do frames and stacks.
 */
#pragma once

#include "schema/sample_format.h"
#include "user/base/error.h"
#include "user/trace/read/sample_stack.h"

struct sample {
	uint64_t time;
	uint64_t weight_ns;
	const struct sample_stack *stack;
	const char *thread_name; /* equal names are one string */
	int pid;
	int tid;
	enum sample_kind kind;
	bool broken; /* the stack lacks its outer frames */
};

struct sample_loss {
	uint64_t time;
	uint64_t count;
};

struct sample_recording {
	bool sampled; /* else the rest is empty */
	bool off_cpu;
	bool is_truncated;
	const char *cpu;
	const char *event;
	unsigned frequency;
	unsigned flags;	     /* enum sample_settings_flag */
	GArray *samples;     /* struct sample, by time */
	GArray *turn_sleeps; /* the same, of the kind SAMPLE_TURN_SLEEP, which `samples` lacks */
	GArray *losses;	     /* struct sample_loss */
};

struct sampling_mode {
	bool sampled;
	bool off_cpu;
	unsigned frequency;
	unsigned flags; /* enum sample_settings_flag */
};

/* These read no samples. A file that exists may hold only JIT code, or be damaged. */
bool sample_file_exists(const char *directory);
struct sampling_mode sample_file_mode(const char *directory);
/* Lets the selector's patterns match the trace's sampled functions, if it has any. */
void sample_file_match(const char *directory, enum demangle_mode demangle,
		       struct selector *selector);

struct sample_reader;
/* A trace without a sample file has no samples. */
MUST_CHECK struct error *sample_reader_new(const char *directory, enum demangle_mode demangle,
					   struct sample_reader **out);
/* The same for a trace that may be growing. It reads nothing before sample_reader_update(). */
MUST_CHECK struct error *sample_reader_follow(const char *directory, enum demangle_mode demangle,
					      struct sample_reader **out);
/*
 * Forgets the first `used` samples and all turn sleeps and losses, and reads what the file has
 * gained. After an error, the samples before it are there, and no more can be read.
 */
MUST_CHECK struct error *sample_reader_update(struct sample_reader *reader, unsigned used);
/* Folds the stacks of the samples that have been read. */
void sample_reader_fold(struct sample_reader *reader, struct folding folding);
void sample_reader_free(struct sample_reader *reader);
DEFINE_AUTO(sample_reader)

const struct sample_recording *sample_reader_recording(const struct sample_reader *reader);
/* The frame whose function has this index, or NULL past the last. */
const struct sample_frame *sample_reader_frame(const struct sample_reader *reader, unsigned index);
