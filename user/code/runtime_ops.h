/*
 * What the planner, the unwinder and the sampler must know about a language runtime. Each runtime
 * has a folder in user/runtime/ and a row in the table there. A member that is NULL or false means
 * that its code is like C's in that respect.
 */
#pragma once

#include "user/binary/symtab.h"

enum evaluator_part {
	EVALUATOR_NONE,
	EVALUATOR_LOOP,	  /* runs interpreted functions, whose frames take the place of its own */
	EVALUATOR_OPCODE, /* does one step of such a function */
};

struct runtime_ops {
	bool (*recognise)(const struct binary *binary, const struct symtab *symtab);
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

	/*
	 * Its stacks are small and side by side, so only a call site tells which one a call is on.
	 */
	bool has_small_stacks;
	/* Its code without call frame information may run in its caller's frame. */
	bool shares_frames;
	/* Its handler of faults serves only the code that it generates. */
	bool lets_native_faults_kill;
	/* A dot is part of a function's name, and does not start a suffix such as .isra.0. */
	bool has_dotted_names;
	/* Its programs do not start by handing main to the C library. */
	bool has_own_start;

	/* Names the frames of code that it generates or interprets. */
	const struct frame_namer_ops *namer;
};
