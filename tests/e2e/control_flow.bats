#!/usr/bin/env bats
# Programs that leave functions other than by returning run as they do untraced, and the tree is right.

load common
load recording
load plans

# lines OUTLINE...: the tree that these outlines stand for, one after the other.
lines() {
	printf '%s\n' "$*" | tr ' ' '\n' | sed 's/\./  /g'
}

# Prints each distinct mark in the trace.
marks() {
	"$BPUTRACE" replay --no-event 2>/dev/null | grep -oE 'suspended|resumed|end unseen|children unseen' | sort -u | paste -sd ' '
}

@test "exceptions pass destructors, are rethrown and are caught" {
	local thrown="catcher .rethrower ..guarded ...plain ....thrower ...Guard::~Guard ....release ..handled .handled .after"
	local calm="catcher .rethrower ..guarded ...plain ....thrower ....after ...Guard::~Guard ....release .after"

	for compiler in g++ clang++; do
		for level in -O0 -O2; do
			COMPILER=$compiler build_both exceptions.cc "$level"
			for plan in "-F catcher -- ./exceptions" "-- ./exceptions" "-- ./exceptions-large"; do
				# shellcheck disable=SC2086
				expect_tree catcher "$(lines "$thrown" "$calm" "$thrown")" --no-libcall $plan
			done
		done
	done
}

@test "an exception that is caught outside the -F function ends it" {
	local thrown="guarded .plain ..thrower ...__cxa_allocate_exception ...__cxa_throw .Guard::~Guard ..release ._Unwind_Resume"

	build_both exceptions.cc
	in_each_plan guarded "$(lines "$thrown" guarded .plain ..thrower ..after .Guard::~Guard ..release "$thrown")" exceptions
	expect_tree plain "$(lines plain .thrower plain .thrower .after plain .thrower)" -F plain -D 2 -- ./exceptions
}

@test "Rust panics unwind, and Rust names are matched demangled" {
	local failed="attempt .guarded ..fail ..release .after"

	needs_command rustc
	rustc -O -D warnings "$PROGRAMS/panics.rs"
	for selection in "-F panics::steps::attempt" "-F panics::steps::attempt -D 4" ""; do
		# shellcheck disable=SC2086
		record_unharmed $selection -- ./panics
		same "$(tree | awk '
			{ match($0, /^ */); while (depth && levels[depth] >= RLENGTH) depth-- }
			sub(/panics::steps::/, "") { printf "%*s%s\n", 2 * depth, "", $1; levels[++depth] = RLENGTH }')" \
			"$(lines "$failed" attempt .guarded ..fail ..after ..release .after "$failed")"
		[[ $(marks) != *"end unseen"* ]]
	done
}

@test "longjmp ends the frames that it drops, also out of the -F function" {
	local round="._setjmp .middle ..before ..jumper ...longjmp .after"

	for level in -O0 -O2; do
		build_both control_flow.c "$level" -U_FORTIFY_SOURCE
		in_each_plan run_longjmp "$(lines run_longjmp "$round" "$round")" control_flow longjmp
		expect_tree middle "$(lines middle .before .jumper middle .before .jumper)" -F middle -D 2 -- ./control_flow longjmp
	done
}

@test "signal handlers on a stack of their own return, or leave by siglongjmp" {
	local round=".handle_on ..sigaltstack ..sigaction ..sigaction ..interrupted ...raise ....returning_handler .....before ...after"

	round+=" ..__sigsetjmp ..interrupted ...raise ....jumping_handler .....before .....siglongjmp ..after"
	for level in -O0 -O2; do
		build_both control_flow.c "$level" -U_FORTIFY_SOURCE
		in_each_plan run_signals "$(lines run_signals "$round" "$round")" control_flow signals
	done
}

@test "fibers are suspended and resumed, on adjacent stacks and on stacks inside the thread's own" {
	local started="fiber .before .yield ..swapcontext" resumed="fiber .yield ..swapcontext .after"
	local turn="schedule .resume ..swapcontext .resume ..swapcontext"

	build_both control_flow.c
	for stacks in fibers nested_fibers; do
		export SUMMARY="bputrace: * calls are marked because the thread changed stacks: *"
		in_each_plan fiber "$(lines "$started" "$started" "$resumed" "$resumed")" control_flow "$stacks"
		same "$(marks)" "resumed suspended"
		in_each_plan schedule "$(lines schedule .prepare ..getcontext ..makecontext .prepare ..getcontext ..makecontext \
			.resume ..swapcontext "$turn" "$turn" "$turn" schedule .resume ..swapcontext .after)" control_flow "$stacks"
	done
}

@test "a cancelled thread runs its clean-up" {
	local cancelled=".cancelled ..pthread_self ..pthread_cancel ..pthread_testcancel .clean_up ..puts"

	build_both control_flow.c
	in_each_plan worker "$(lines worker .__sigsetjmp .__pthread_register_cancel "$cancelled" .__pthread_unwind_next)" control_flow cancel
	build_both control_flow.c -fexceptions
	in_each_plan worker "$(lines worker "$cancelled" ._Unwind_Resume)" control_flow cancel
}

@test "backtrace sees the true return addresses" {
	build_both control_flow.c
	for plan in "-F run_backtrace -- ./control_flow" "-- ./control_flow" "-- ./control_flow-large"; do
		# shellcheck disable=SC2086
		expect_tree run_backtrace "$(lines run_backtrace .look_back .after)" --no-libcall $plan backtrace
	done
	(($(./control_flow backtrace | wc -l) > 4))
}

@test "exit from deep inside keeps its status and its handlers, and leaves the calls open" {
	build_both control_flow.c
	in_each_plan run_exit "$(lines run_exit .atexit ..__cxa_atexit .descend ..descend ...descend ....exit .....farewell ......puts)" control_flow exit
	"$BPUTRACE" replay | grep -A 12 "remaining functions" | grep -qx '\[5\] exit'
	run -7 "$BPUTRACE" record ./control_flow exit
}

@test "a program confined to write and exit by seccomp is not killed" {
	build_both control_flow.c
	in_each_plan confined "$(lines confined .before .write ._exit)" control_flow seccomp
	run -9 "$BPUTRACE" record ./control_flow seccomp
}

@test "a Go program whose stacks grow runs unharmed, and each call counts once" {
	needs_command go
	GOCACHE=${GOCACHE:-$BATS_SUITE_TMPDIR/go} go build "$PROGRAMS/growing_stacks.go"
	for selection in "-F main.descend" ""; do
		# shellcheck disable=SC2086
		record_unharmed $selection -- ./growing_stacks
		# A call that finds its stack too small starts again on a larger one.
		same "$(count_calls main.descend)" 400
		[[ $(marks) != *suspended* ]]
	done
}
