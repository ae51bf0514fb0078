/*
 * The side file that holds samples: a header, then records in the trace's byte order. Definitions
 * come before the samples that use them, and a flight recorder never evicts them.
 */
#pragma once

#include "schema/trace_format.h"

#define SAMPLE_FILE "samples" SIDE_STREAM_SUFFIX
#define SAMPLE_MAGIC "BPUSAMP" /* in a struct side_header, whose record size is that of a head */

enum sample_kind {
	SAMPLE_ON_CPU,
	SAMPLE_OFF_CPU,	 /* blocked, until it was woken */
	SAMPLE_RUNNABLE, /* pre-empted or woken, until it had a CPU */
	/* Without --off-cpu: a sleep within a turn of an event loop. Only some have a sample. */
	SAMPLE_TURN_SLEEP,
};

/* The kinds that account for all of their time, and so have reports. */
#define SAMPLE_KINDS (SAMPLE_RUNNABLE + 1)

/* Readers skip records of other types, and what follows the fields that they know. */
enum sample_record_type {
	/* Definitions */
	SAMPLE_RECORD_TEXT = 1, /* the head, then the bytes without a terminator */
	SAMPLE_RECORD_SETTINGS,
	SAMPLE_RECORD_FRAME,
	SAMPLE_RECORD_PC_FRAME,
	SAMPLE_RECORD_STACK,
	SAMPLE_RECORD_CODE_ADDED,
	SAMPLE_RECORD_CODE_MOVED,
	SAMPLE_RECORD_CODE_REMOVED,
	/* Timed records */
	SAMPLE_RECORD_SAMPLE,
	SAMPLE_RECORD_LOST,
	SAMPLE_RECORD_TURN,
	SAMPLE_RECORD_SHORT_TURNS,
	/* A definition, which says that event loops were watched */
	SAMPLE_RECORD_WALL_CLOCK,
	/* More definitions */
	SAMPLE_RECORD_SITE_FRAME,
	SAMPLE_RECORD_INLINED,
};

/* The names shown for a frame with an empty name, in a script and elsewhere. */
#define SAMPLE_ANONYMOUS "(anonymous)"
#define SAMPLE_UNKNOWN "[unknown]"

#define SAMPLE_RECORD_BYTES_MAX (1 << 16)
#define SAMPLE_DEPTH_MAX 16384

/*
 * Texts, frames (of all kinds together) and stacks are each numbered from 1 in the order of their
 * records. A record refers only to earlier ones. Text 0 is empty.
 */
struct sample_record_head {
	uint32_t type;
	uint32_t size; /* with the head */
};

struct sample_settings_record {
	struct sample_record_head head;
	uint32_t cpu_text;
	uint32_t event_text;
	uint32_t frequency;
	uint32_t off_cpu;
	uint32_t flags; /* enum sample_settings_flag; version 1 ends before it */
	uint32_t padding;
};
_Static_assert(sizeof(struct sample_settings_record) == 32, "sample settings record");

enum sample_settings_flag {
	SAMPLED_BY_DEFAULT = 1 << 0, /* beside the calls, at a low rate, without being asked */
	SAMPLES_RUNNABLE = 1 << 1,   /* else off-CPU time goes on until the thread has a CPU */
	SAMPLED_IN_TURNS = 1 << 2,   /* only the long turns of event loops were sampled */
};

struct sample_frame_record {
	struct sample_record_head head;
	uint32_t symbol_text;
	uint32_t object_text;
	uint32_t script_text;
	uint32_t line;
	uint64_t offset; /* of a static function in its object, else 0; version 1 ends before it */
	uint32_t column; /* from 1, where it tells functions on one line apart; else 0 */
	uint32_t flags;	 /* enum sample_frame_flag */
};
_Static_assert(sizeof(struct sample_frame_record) == 40, "sample frame record");

enum sample_frame_flag {
	FRAME_INLINED = 1 << 0, /* the compiler put it into its caller, so it has no real frame */
};

struct sample_pc_frame_record {
	struct sample_record_head head;
	uint64_t pc;
	uint32_t fallback_frame;
	uint32_t padding;
};
_Static_assert(sizeof(struct sample_pc_frame_record) == 24, "sample pc frame record");

/* A place in a native function, whose inlined frames were not known yet. */
struct sample_site_frame_record {
	struct sample_record_head head;
	uint32_t frame;	 /* of the function */
	uint32_t number; /* tells it from the others */
};
_Static_assert(sizeof(struct sample_site_frame_record) == 16, "sample site frame record");

#define SAMPLE_INLINED_MAX 64

/*
 * The rest of the record is the 32-bit ids of the frames that are inlined at a site, innermost
 * first. It applies to earlier samples too. A site without such a record has none.
 */
struct sample_inlined_record {
	struct sample_record_head head;
	uint32_t site_frame;
};
_Static_assert(sizeof(struct sample_inlined_record) == 12, "sample inlined record");

struct sample_stack_record {
	struct sample_record_head head;
	uint32_t caller_stack; /* 0 for an outermost frame */
	uint32_t frame;
};
_Static_assert(sizeof(struct sample_stack_record) == 16, "sample stack record");

struct sample_code_record {
	struct sample_record_head head;
	uint64_t time;
	uint64_t address;
	uint64_t size_or_target; /* the new address of code that moved */
	uint32_t pid;
	uint32_t frame; /* of code that was added */
};
_Static_assert(sizeof(struct sample_code_record) == 40, "sample code record");

/*
 * With stack 0, the rest of the record is the stack: the 32-bit ids of its frames, innermost first.
 * A flight recorder writes that form, so that a stack is evicted with its sample. Every stack
 * record of the file comes before such a sample.
 */
struct sample_taken_record {
	struct sample_record_head head;
	uint64_t time;
	uint64_t weight_ns;
	uint32_t pid;
	uint32_t tid;
	uint32_t thread_name_text;
	uint32_t stack;
	uint32_t kind; /* enum sample_kind */
	uint32_t broken;
};
_Static_assert(sizeof(struct sample_taken_record) == 48, "sample record");

struct sample_lost_record {
	struct sample_record_head head;
	uint64_t time;
	uint64_t count;
};
_Static_assert(sizeof(struct sample_lost_record) == 24, "sample lost record");

enum turn_flag {
	TURN_BEGAN_EARLIER = 1 << 0, /* its start is that of the recording */
	TURN_UNFINISHED = 1 << 1,    /* it was still running */
};

/* A turn of an event loop that lasted a millisecond or more. */
struct sample_turn_record {
	struct sample_record_head head;
	uint64_t start;
	uint64_t end;
	uint64_t waited_ns; /* for the tracer, which is no part of its duration */
	uint64_t blocked_ns;
	uint64_t runnable_ns;
	uint32_t pid;
	uint32_t tid;
	uint32_t flags; /* enum turn_flag */
	uint32_t padding;
	char thread_name[16];
};
_Static_assert(sizeof(struct sample_turn_record) == 80, "sample turn record");

/* A loop's other turns since its last such record. The rest of it is struct turn_count. */
struct sample_short_turns_record {
	struct sample_record_head head;
	uint64_t time;
	uint64_t longest_ns;
	uint32_t pid;
	uint32_t tid;
	char thread_name[16];
};
_Static_assert(sizeof(struct sample_short_turns_record) == 48, "sample short turns record");

struct turn_count {
	uint32_t duration_ns; /* within 1/64 */
	uint32_t count;
};

/* One moment by the trace's clock, and in nanoseconds since 1970. */
struct sample_wall_clock_record {
	struct sample_record_head head;
	uint64_t time;
	uint64_t wall_time;
};
_Static_assert(sizeof(struct sample_wall_clock_record) == 24, "sample wall clock record");
