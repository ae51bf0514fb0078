/* The binary layouts in a trace directory. docs/trace-format.md describes the whole. */
#pragma once

#include <stdint.h>

/* uftrace's files */

#define INFO_MAGIC "Ftrace!"
#define INFO_VERSION 4

struct info_header {
	char magic[8];
	uint32_t version;
	uint16_t header_size;
	uint8_t byte_order; /* ELFDATA2LSB or ELFDATA2MSB */
	uint8_t word_size;  /* ELFCLASS32 or ELFCLASS64 */
	uint64_t features;
	uint64_t sections;
	uint16_t max_stack;
	uint16_t padding[3];
};
_Static_assert(sizeof(struct info_header) == 40, "info header");

enum info_feature {
	FEATURE_LIBCALLS = 1 << 0,
	FEATURE_TASK_FILE = 1 << 1,
	FEATURE_KERNEL = 1 << 2,
	FEATURE_ARGUMENTS = 1 << 3,
	FEATURE_RETURN_VALUES = 1 << 4,
	FEATURE_RELATIVE_SYMBOLS = 1 << 5,
	FEATURE_MAX_STACK = 1 << 6,
	FEATURE_EVENTS = 1 << 7,
	FEATURE_PERF = 1 << 8,
	FEATURE_AUTO_ARGUMENTS = 1 << 9,
	FEATURE_DEBUG_INFO = 1 << 10,
	FEATURE_ESTIMATED_RETURNS = 1 << 11,
	FEATURE_SYMBOL_SIZES = 1 << 12,
};

/* The text sections follow the header in this order. */
enum info_section {
	SECTION_EXE_NAME = 1 << 0,
	SECTION_BUILD_ID = 1 << 1,
	SECTION_EXIT_STATUS = 1 << 2,
	SECTION_COMMAND_LINE = 1 << 3,
	SECTION_CPU = 1 << 4,
	SECTION_MEMORY = 1 << 5,
	SECTION_OS = 1 << 6,
	SECTION_TASKS = 1 << 7,
	SECTION_USAGE = 1 << 8,
	SECTION_LOAD = 1 << 9,
	SECTION_ARGUMENT_SPECS = 1 << 10,
	SECTION_RECORD_DATE = 1 << 11,
	SECTION_PATTERN_TYPE = 1 << 12,
	SECTION_VERSION = 1 << 13,
};

/* TID.dat */
struct call_record {
	uint64_t time;
	uint64_t word;
};
_Static_assert(sizeof(struct call_record) == 16, "call record");

enum call_record_type {
	CALL_RECORD_ENTRY,
	CALL_RECORD_EXIT,
	CALL_RECORD_LOST,
	CALL_RECORD_EVENT,
};

#define CALL_RECORD_TYPE_MASK 3U
#define CALL_RECORD_HAS_PAYLOAD 4U
#define CALL_RECORD_MAGIC 5U
#define CALL_RECORD_MAGIC_SHIFT 3
#define CALL_RECORD_DEPTH_SHIFT 6
#define CALL_RECORD_DEPTH_MASK 1023U
#define CALL_RECORD_ADDRESS_SHIFT 16

/* Event ids. Those of the scheduler are also the addresses of schedule events. */
enum {
	EVENT_ID_READ_STATM = 100001,
	EVENT_ID_READ_FAULTS,
	EVENT_ID_DIFF_STATM,
	EVENT_ID_DIFF_FAULTS,
	EVENT_ID_READ_CYCLES,
	EVENT_ID_DIFF_CYCLES,
	EVENT_ID_READ_CACHE,
	EVENT_ID_DIFF_CACHE,
	EVENT_ID_READ_BRANCHES,
	EVENT_ID_DIFF_BRANCHES,
	EVENT_ID_WATCH_CPU,
	EVENT_ID_WATCH_VARIABLE,
	EVENT_ID_SWITCH_IN = 200001,
	EVENT_ID_SWITCH_OUT = 200002,
	EVENT_ID_TASK_NEW = 200004,
	EVENT_ID_TASK_EXIT = 200005,
	EVENT_ID_TASK_NAME = 200006,
	EVENT_ID_PREEMPTED = 200007,
	EVENT_ID_FIRST_USER = 1000000,
};

/* perf-cpuN.dat: a header, a body that depends on the type, and a trailer. */
struct perf_record_header {
	uint32_t type;
	uint16_t flags;
	uint16_t size;
};

struct perf_record_trailer {
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
};

struct perf_name_body {
	uint32_t pid;
	uint32_t tid;
	char name[16]; /* uftrace cuts this to 8 bytes for a short name */
};

struct perf_task_body {
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t tid;
	uint32_t parent_tid;
	uint64_t time;
};

enum perf_record_type {
	PERF_TYPE_NAME = 3,
	PERF_TYPE_EXIT = 4,
	PERF_TYPE_FORK = 7,
	PERF_TYPE_SWITCH = 14,
};

#define PERF_FLAG_SWITCH_OUT 0x2000
#define PERF_FLAG_PREEMPTED 0x4000
#define PERF_FLAG_NAME_FROM_EXEC 0x2000
/* Ours: -E named this start, rename or exit, so it is shown outside calls too. */
#define PERF_FLAG_ASKED_FOR 0x0100

/* In a .sym file, the type of a variable. */
#define SYMBOL_TYPE_DATA 'D'

/* In a .sym file, a comment that names the library which the next line's library call reached. */
#define SYMBOL_LIBRARY_TAG "# library: "

/* In a .dbg file, an enum whose name starts so has no flags: a value without a name is a number. */
#define CHOICE_ENUM_PREFIX "one_of_"
/* An enum of this name has no definition, and is octal. uftrace 0.13 stops at the format "o". */
#define OCTAL_ENUM "bputrace_octal"

/* The base name of the module of system calls and page faults, and the object of kernel frames. */
#define KERNEL_MODULE "[kernel]"

/* Side files, which uftrace ignores */

/* Version 2 added waits, without which durations are too long, and the manifest. */
#define SIDE_FILE_VERSION 2
#define FIRST_VERSION_WITH_MANIFEST 2

/*
 * Text. The first line is "bputrace VERSION". The others are "PROCESS SID COMMAND LINE" (a
 * session's last one counts), "NOTE TEXT" for what the trace lacks, "INFO TEXT" for other remarks,
 * or "COST TOTAL_NS NS_PER_CALL" (the last one counts). Readers skip lines of other kinds.
 */
#define SIDE_TEXT_FILE "bputrace.txt"

/*
 * Text, written last, so a trace that has it was closed. It has a line "SIZE NAME" for each of the
 * other files, and then MANIFEST_END.
 */
#define MANIFEST_FILE "manifest.txt"
#define MANIFEST_END "end"

/* Starts each of a thread's side files, which exist only if they have records. */
struct side_header {
	char magic[8];
	uint32_t version;
	uint32_t record_size;
};
_Static_assert(sizeof(struct side_header) == 16, "side header");

/* TID.marks: mark records by index. */
#define MARKS_MAGIC "BPUMARK"

struct mark_record {
	uint64_t index; /* of the entry or exit in TID.dat, counting every record from 0 */
	uint32_t marks; /* enum call_mark */
	uint32_t padding;
};
_Static_assert(sizeof(struct mark_record) == 16, "mark record");

/* The ways in which a recorded call is incomplete. It has the marks of its entry and its exit. */
enum call_mark {
	MARK_ENTERED_EARLIER = 1 << 0, /* it began before the attach or the fork */
	MARK_CHILDREN_UNSEEN = 1 << 1, /* it may have made calls that are not shown */
	MARK_END_UNSEEN = 1 << 2,      /* its return was not seen, so the duration is a guess */
	MARK_MUTED = 1 << 3,	       /* the governor removed probes beneath it */
	MARK_SUSPENDED = 1 << 4,       /* it did not return here: the thread changed stacks */
	MARK_RESUMED = 1 << 5,	       /* it continues a suspended call */
};

/* TID.details: detail records by index, each followed by its body. Readers skip unknown kinds. */
#define DETAILS_MAGIC "BPUDETL"
#define MAX_DETAIL_BYTES (1 << 20)

struct detail_record {
	uint64_t index; /* as in a mark record */
	uint32_t kind;	/* enum detail_kind */
	uint32_t size;	/* of the body, which is not padded */
};
_Static_assert(sizeof(struct detail_record) == 16, "detail record");

enum detail_kind {
	DETAIL_VALUES = 1, /* a 64-bit mask of the unavailable values, then the payload */
	DETAIL_STACK,  /* innermost first: a 32-bit line, a name and a place, with terminators */
	DETAIL_EVENT,  /* struct event_body; name, title, category, arguments, with terminators */
	DETAIL_SPAN,   /* struct span_body; it follows a DETAIL_EVENT */
	DETAIL_FRAMES, /* struct frame_body for the first frames of the DETAIL_STACK before it */
	DETAIL_CALL_SITE, /* a 32-bit line and offset; the caller and the file, with terminators */
};

struct frame_body {
	uint32_t column; /* from 1, where it tells functions on one line apart; else 0 */
	uint32_t flags;	 /* enum stack_frame_flag */
};

enum stack_frame_flag {
	STACK_FRAME_INLINED = 1 << 0,
	STACK_FRAME_COMPILED = 1 << 1, /* its place is a source file, and yet no script */
	STACK_FRAME_UNREAD = 1 << 2,   /* the functions inlined in it were not known in time */
};

enum span_ending {
	SPAN_ENDED,
	SPAN_STILL_OPEN, /* when its thread or the recording ended */
	SPAN_END_UNSEEN, /* so it has no duration */
};

/* An end with a begin_time is a whole span, whose begin has no record. */
struct span_body {
	uint64_t flow; /* shared by the events of one request, or 0 */
	uint64_t begin_time;
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t fresh_ns; /* the part that no span of the same name and title within it covers */
	uint32_t ending;   /* enum span_ending */
	uint32_t padding;
};
_Static_assert(sizeof(struct span_body) == 48, "span body");

struct event_body {
	uint64_t id;
	uint32_t phase; /* enum event_phase */
	uint32_t padding;
};
_Static_assert(sizeof(struct event_body) == 16, "event body");

enum event_phase {
	EVENT_PHASE_INSTANT,
	EVENT_PHASE_BEGIN,
	EVENT_PHASE_END,
	EVENT_PHASE_ASYNC_BEGIN,
	EVENT_PHASE_ASYNC_END,
};

/* TID.wakeups: wake-up records by time. */
#define WAKEUPS_MAGIC "BPUWAKE"

struct wakeup_record {
	uint64_t switch_in_time;
	uint64_t time;
	uint32_t waker; /* enum waker_kind */
	uint32_t tid;
	uint32_t pid;
	uint32_t padding;
	char name[16];
};
_Static_assert(sizeof(struct wakeup_record) == 48, "wake-up record");

enum waker_kind {
	WAKER_THREAD,
	WAKER_INTERRUPT,
	WAKER_TIMER,
	WAKER_IDLE_CPU, /* an interrupt of some kind, on a CPU that ran nothing */
};

/* TID.waits: the thread's waits for the tracer, by time. Waits do not overlap. */
#define WAITS_MAGIC "BPUWAIT"

struct wait_record {
	uint64_t start;
	uint64_t end;
};
_Static_assert(sizeof(struct wait_record) == 16, "wait record");

/*
 * TID.costs: what tracing cost the thread between two of its entries or exits, by the index in
 * TID.dat of the later one. Without a record that is half of the trace's cost of a call, or nothing
 * if both have the same time.
 */
#define COSTS_MAGIC "BPUCOST"

struct cost_record {
	uint64_t index;
	uint64_t cost_ns;
};
_Static_assert(sizeof(struct cost_record) == 16, "cost record");

/* Ends the name of a side file whose layout is defined elsewhere. */
#define SIDE_STREAM_SUFFIX ".side"

/* This and a number name each snapshot that the flight recorder saves inside its trace. */
#define SNAPSHOT_PREFIX "snapshot-"
