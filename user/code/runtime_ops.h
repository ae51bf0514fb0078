/*
 * What the planner, the unwinder and the sampler must know about a language runtime. Each runtime
 * has a folder in user/runtime/ and a row in the table there. A member that is NULL or false means
 * that its code is like C's in that respect.
 */
#pragma once

#include "schema/goroutine.h"
#include "user/binary/symtab.h"

struct goroutine_access {
	struct go_layout layout; /* all 0 unless goroutines can be followed */
	uint8_t register_number; /* that holds the running one, as in pt_regs */
};

enum goroutine_change {
	GOROUTINE_STAYS,
	GOROUTINE_RUNS,
	GOROUTINE_PARKS,
	GOROUTINE_YIELDS, /* it could go on, but has to wait for a thread */
	GOROUTINE_ENDS,	  /* without returning from its calls */
};

/* A place in a runtime that its thread's current goroutine passes when it changes. */
struct scheduler_hook {
	const char *function;
	const char *callee; /* how the name of what it calls there starts; NULL for its entry */
	enum goroutine_change change;
};

/* What a function does to the stack, besides calling and returning. */
enum stack_use {
	STACK_PLAIN,
	STACK_SWITCHES,	  /* it saves a goroutine's registers, and goes to the system stack */
	STACK_BORROWS,	  /* it goes there and saves nothing, but keeps a frame pointer */
	STACK_INTERRUPTS, /* a signal handler has made up the call to it */
};

enum evaluator_part {
	EVALUATOR_NONE,
	EVALUATOR_LOOP,	  /* runs interpreted functions, whose frames take the place of its own */
	EVALUATOR_OPCODE, /* does one step of such a function */
};

struct runtime_ops {
	bool (*recognise)(const struct binary *binary, const struct symtab *symtab);
	/* Names the functions of a stripped file, if it is one of this runtime's. */
	void (*add_symbols)(struct symtab *symtab, const struct binary *binary);
	/* Follows a file's name in the refusal of uretprobes, as in "is a Go program". */
	const char *uretprobe_hazard;
	/* Ends the error about a pattern that matches nothing. */
	const char *pattern_advice;

	/* Whether the function is to its programs what the C library is to a C one. */
	bool (*is_library_function)(const char *name);
	/* Library functions that call the program's by paths that no probe follows. */
	const char *const *hiding_functions;
	/* Whether the runtime may copy this function, with any breakpoint that is in it. */
	bool (*may_copy)(const char *name, bool has_frame_info);
	/* The function that moves all of the file's code to anonymous memory. */
	const char *text_mover;
	/* Functions at which a stack starts, though their call frame information goes on. */
	const char *const *stack_starts;
	/* For an interpreter that keeps its frames off the native stack. */
	enum evaluator_part (*evaluator_part)(const char *name);
	enum stack_use (*stack_use_of)(const char *name);

	/* Returns false, with a warning, if this file's goroutines cannot be followed. */
	bool (*find_goroutines)(const struct binary *binary, struct goroutine_access *access);
	/* Ends with an empty one. That for GOROUTINE_RUNS comes before those that stop one. */
	const struct scheduler_hook *scheduler_hooks;

	/*
	 * Its stacks are small and side by side, so only a call site tells which one a call is on.
	 */
	bool has_small_stacks;
	/* Its code without call frame information may run in its caller's frame. */
	bool shares_frames;
	/* Its handler of faults serves only the code that it generates. */
	bool lets_native_faults_kill;
	/* Like node, it stops ignoring all but the real-time signals, and debugs on SIGUSR1. */
	bool resets_signals;
	/* A dot is part of a function's name, and does not start a suffix such as .isra.0. */
	bool has_dotted_names;
	/* Its programs do not start by handing main to the C library. */
	bool has_own_start;

	/* Names the frames of code that it generates or interprets. */
	const struct frame_namer_ops *namer;
};
