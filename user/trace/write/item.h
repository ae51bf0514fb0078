/* An item is one thing to write. It goes to the trace output at once, or through the history. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "schema/trace_format.h"

#define THREAD_NAME_SIZE 16

enum item_kind {
	/* The body of these four is a run of detail records. */
	ITEM_ENTRY = CALL_RECORD_ENTRY, /* value: the address */
	ITEM_EXIT = CALL_RECORD_EXIT,
	ITEM_LOST = CALL_RECORD_LOST,	/* value: a count */
	ITEM_EVENT = CALL_RECORD_EVENT, /* value: the id */
	ITEM_SWITCH_OUT,		/* value: the CPU, as in the next five */
	ITEM_PREEMPTION,
	ITEM_SWITCH_IN,
	/* The marks of these three are the flags of their perf records. */
	ITEM_THREAD_BIRTH, /* body: struct task_birth */
	ITEM_NAME,	   /* body: THREAD_NAME_SIZE bytes */
	ITEM_THREAD_EXIT,
	ITEM_THREAD_START, /* value: the pid */
	ITEM_WAKEUP,	   /* body: struct wakeup_record */
	ITEM_WAIT,	   /* body: struct wait_record */
	ITEM_COST,	   /* value: nanoseconds; the entry or exit that it belongs to comes next */
	ITEM_STREAM,	   /* it belongs to a stream rather than a thread; body: its bytes */
};

struct item {
	uint64_t time;
	uint64_t value;
	uint32_t size; /* of the body */
	uint16_t marks;
	uint16_t kind;
};

/* Who started a thread or a process. */
struct task_birth {
	int parent_pid;
	int parent_tid;
};

/* Balanced entries and exits, with neither marks nor details. */
struct call_run {
	const struct call_record *records;
	size_t count;
	struct cost_record *costs; /* their indexes count from the first record, and are changed */
	size_t cost_count;
	unsigned height; /* how deep they nest */
};

/* The first member of a struct thread_files, or in the history of a struct thread_past. */
struct writer_thread {
	struct writer *writer;
	bool is_in_history;
};
