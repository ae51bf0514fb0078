#!/usr/bin/env bats
# The trees on AArch64 and on 32-bit Arm are as exact as on x86-64.

load ../e2e/common
load guest
load ../e2e/plans

PROTECTED=-mbranch-protection=standard

# lines OUTLINE...: the tree that these outlines stand for, one after the other.
lines() {
	printf '%s\n' "$*" | tr ' ' '\n' | sed 's/\./  /g'
}

# cross_build_as NAME SOURCE [FLAG...]
cross_build_as() {
	cross_build "${@:2}"
	mv "${2%.*}" "$1"
}

# record_each [OPTION...] -- COMMAND...: one recording of all, since each costs seconds in a guest.
record_each() {
	local options=()

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	cross_build run_each.c
	guest record_unharmed "${options[@]}" -- ./run_each "${@:2}"
}

# shows COMMAND ROOT EXPECTED [MARKED]: ROOT's calls in that command, of which only MARKED are marked.
shows() {
	local view=(--tid "$(sed -n "s|^$1=||p" children)" -F "$2")

	echo "checking $2 in $1"
	same "$(tree "${view[@]}")" "$3"
	same "$("$BPUTRACE" replay "${view[@]}" -f none --no-event 2>/dev/null |
		sed -nE '/unseen|muted/s/^[ }/*]*([^ (]+).*/\1/p' | sort -u | paste -sd ' ')" "${4:-}"
}

# is_refused PATTERN ARGUMENT...
is_refused() {
	run -1 guest bputrace record "${@:2}"
	# shellcheck disable=SC2053
	[[ $output == $1 && ! -e bputrace.data ]]
}

# build_shapes LEVEL
build_shapes() {
	cross_build_as "calls$1" call_shapes.c "$1"
	cross_build_as "classes$1" class_shapes.cc "$1"
	cross_build_as "exceptions$1" exceptions.cc "$1"
	cross_build_as "flow$1" control_flow.c "$1" -U_FORTIFY_SOURCE
}

shows_calls() {
	local marked=

	# This callback jumps on into Thumb code, which returns to Thumb code.
	[[ $GUEST != armhf || $1 == *-O0 ]] || marked="compare_by_jump strcmp"
	shows "$1" main "$(<"$PROGRAMS/call_shapes.tree")" "$marked"
}

# shows_exceptions COMMAND RESUMING_FUNCTION
shows_exceptions() {
	local thrown="guarded .plain ..thrower ...__cxa_allocate_exception ...__cxa_throw .Guard::~Guard ..release .$2"

	shows "$1" guarded "$(lines "$thrown" guarded .plain ..thrower ..after .Guard::~Guard ..release "$thrown")"
}

# shows_signals COMMAND OUTLINE_OF_SETTING_A_HANDLER
shows_signals() {
	local round=".handle_on ..sigaltstack $2 $2 ..interrupted ...raise ....returning_handler .....before ...after"

	round+=" ..__sigsetjmp ..interrupted ...raise ....jumping_handler .....before .....siglongjmp ..after"
	shows "$1" run_signals "$(lines run_signals "$round" "$round")"
}

# bats test_tags=arm64
@test "whole AArch64 programs: calls, classes, exceptions, longjmp, signals and fibers, at -O0 and -O2" {
	local jumped="._setjmp .middle ..before ..jumper ...longjmp .after" level
	local started="fiber .before .yield ..swapcontext" resumed="fiber .yield ..swapcontext .after"

	build_shapes -O0
	build_shapes -O2
	cross_build_as large call_shapes.c "$PROGRAMS/text_padding.c"
	record_each -- ./{calls,classes,exceptions}-O{0,2} ./flow-O{0,2}" "{longjmp,signals,fibers} ./large
	for level in -O0 -O2; do
		shows_calls "./calls$level"
		shows "./classes$level" main "$(<"$PROGRAMS/class_shapes.tree")"
		shows_exceptions "./exceptions$level" _Unwind_Resume
		shows "./flow$level longjmp" run_longjmp "$(lines run_longjmp "$jumped" "$jumped")"
		shows_signals "./flow$level signals" ..sigaction
		shows "./flow$level fibers" fiber "$(lines "$started" "$started" "$resumed" "$resumed")"
	done
	shows_calls ./large
}

# This kernel takes its time over each probe, so there are fewer programs.
# bats test_tags=armhf
@test "whole ARM programs: calls, classes, exceptions and signals, by call sites and by entries" {
	build_shapes -O2
	cross_build_as calls-O0 call_shapes.c -O0
	cross_build_as large call_shapes.c "$PROGRAMS/text_padding.c"
	record_each -- ./calls-O0 ./classes-O2 ./exceptions-O2 "./flow-O2 signals" ./large
	shows_calls ./calls-O0
	shows ./classes-O2 main "$(<"$PROGRAMS/class_shapes.tree")"
	shows_exceptions ./exceptions-O2 __cxa_end_cleanup
	shows_signals "./flow-O2 signals" "..memset ..sigaction"
	shows_calls ./large
}

# bats test_tags=arm64,armhf
@test "-F and -D: a root ends when an exception or a longjmp leaves it" {
	cross_build call_shapes.c
	cross_build exceptions.cc
	cross_build control_flow.c -U_FORTIFY_SOURCE
	record_each -F tails -F plain -F middle -D 2 -- ./call_shapes ./exceptions "./control_flow longjmp"
	shows ./call_shapes tails "$(lines tails .tail_conditional .tail_conditional .tail_indirect \
		.tail_library .tail_indirect_library .ping .again)"
	shows ./exceptions plain "$(lines plain .thrower plain .thrower .after plain .thrower)"
	shows "./control_flow longjmp" middle "$(lines middle .before .jumper middle .before .jumper)"
}

# bats test_tags=arm64
@test "AArch64 with PAC and BTI, from gcc and from clang, and calls that only assembly makes" {
	cross_build_as signed call_shapes.c "$PROTECTED" -march=armv8.3-a
	COMPILER=clang build call_shapes.c --target="$TRIPLE" "$PROTECTED" -fno-plt
	"$TRIPLE-gcc" "$PROGRAMS/aarch64_shapes.S" -Wl,--section-start=.far=0x10000000 -o assembly
	record_each -F main -- ./signed ./call_shapes ./assembly
	shows_calls ./signed
	shows_calls ./call_shapes
	shows ./assembly main "$(lines main .choose ..is_zero .choose ..has_bit_40 .choose ..low_half_is_zero \
		.choose ..lacks_bit_0 .choose ..is_below_5 .choose ..is_large \
		.keeps_link_in_register ..leaf ..leaf .reuses_link ..leaf .returns_authenticated ..leaf \
		.exchanges ..leaf .far_away ..leaf)"
}

attach_to_service() {
	start_service
	attach -F main
	tell "work 1"
	detach
}

# bats test_tags=arm64
@test "AArch64: attaching rebuilds a stack of signed return addresses" {
	cross_build service.c "$PROTECTED"
	guest attach_to_service
	same "$(outline -D 5 | cut -d ' ' -f 1-5)" "main .start ..serve ...next_command ....epoll_wait"
	same "$(count_calls main/start/serve/handle/work/step)" 1
}

# bats test_tags=arm64
@test "Debian's arm64 node is traced with -F main -D 3" {
	run -0 guest bputrace record -F main -D 3 node -p 6*7
	[[ $output == 42* ]]
	same "$(outline -D 2)" "main .node::Start"
	same "$(count_calls main/node::Start/node::LoadSnapshotDataAndRun)" 1
	same "$(count_calls main/node::Start/uv_setup_args)" 1
}

attach_to_refused() {
	start_service
	"$BPUTRACE" record -p "$SERVICE" 2>refusal && return 1
	tell "work 1"
}

# bats test_tags=arm64
@test "an arm64 kernel cannot probe 32-bit tasks, which is said" {
	local reason="is a 32-bit program, which an arm64 kernel cannot probe"

	COMPILER=arm-linux-gnueabihf-gcc build service.c -marm -static
	COMPILER=arm-linux-gnueabihf-gcc build call_shapes.c -marm -static
	is_refused "bputrace: call_shapes $reason; *record -g*" ./call_shapes
	guest attach_to_refused
	grep -q "service $reason" refusal
	record_each -- ./call_shapes
	grep -q "not traced: call_shapes $reason" summary
}

# bats test_tags=armhf
@test "ARM code: conditional calls and returns, literal pools, and Thumb code in between" {
	cross_build_as thumb call_shapes.c -mthumb
	cross_build call_shapes.c
	"$TRIPLE-gcc" "$PROGRAMS/arm_shapes.S" -o assembly
	record_each -F main -F called_from_thumb -- ./call_shapes ./assembly ./thumb
	# qsort is Thumb code too, so beneath a root it may have unseen callbacks.
	shows ./call_shapes main "$(<"$PROGRAMS/call_shapes.tree")" "compare_by_jump qsort strcmp"
	shows ./assembly main "$(lines main .returns_early .returns_early .returns_early ..leaf \
		.calls_if_set .calls_if_set ..leaf .jumps_if_set ..returns_early .jumps_if_set ..leaf \
		.recurses ..recurses ...recurses .in_thumb ..called_from_thumb ...leaf \
		.jumps_to_thumb ..in_thumb ...called_from_thumb ....leaf .checks_pool)" in_thumb
	shows ./thumb main ""
	grep -q "not traced: thumb is Thumb code" summary
}

# bats test_tags=armhf
@test "Thumb code gets no probes, and neither does code that may be Thumb" {
	cross_build service.c -mthumb
	cross_build_as stripped call_shapes.c -s
	cross_build call_shapes.c -mthumb
	is_refused "bputrace: call_shapes is Thumb code, *; *record -g*" -F main ./call_shapes
	is_refused "bputrace: stripped is stripped, so it may be Thumb code, *; *record -g*" ./stripped
	guest attach_to_refused
	grep -q "service is Thumb code" refusal
}
