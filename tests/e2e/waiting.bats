#!/usr/bin/env bats
# Threads that wait for probes: how rarely, and that nothing keeps them there.

load common
load recording
load service
load kernels
load plans
load values

@test "in 200 rounds of killing and stopping the tracer, the target runs on or stops with its job" {
	build ever_growing.c
	build interrupter.c
	./interrupter "$BPUTRACE" 13 200
}

# Which of the calls of this function waited, as in "yes no".
waited_in() {
	"$BPUTRACE" replay --no-event -f wait -F "$1" -D 1 | awk '/\(\);/ { print /[0-9] [ mnu]s/ ? "yes" : "no" }' | xargs
}

@test "no thread waits for a direct callee, or for what another process has waited for" {
	build first_calls.c
	record_unharmed -F both -- ./first_calls
	same "$(count_calls both/direct/outer/inner/leaf) $(count_calls indirect/pointed_at/beneath_pointer/leaf)" "3 3"
	same "$(waited_in outer), $(waited_in indirect)$(remarks)" "no no no, yes no no"
}

@test "a program that execs itself has each event once" {
	build first_calls.c
	record_unharmed -F both -E first_calls:start -- ./first_calls
	same "$("$BPUTRACE" replay | grep -c first_calls:start) $(count_calls both/direct)$(remarks)" "2 3"
}

on_one_cpu() {
	taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" "$@"
}

@test "trees and values are exact when the tracer and its target share one CPU" {
	build call_shapes.c
	on_one_cpu "$BPUTRACE" record -F main ./call_shapes 2>summary
	same "$(tree)$(remarks)" "$(<"$PROGRAMS/call_shapes.tree")"
	build values.c -g
	"$BPUTRACE" record -a -F integers --no-libcall ./values
	unshared=$(calls)
	[[ $unshared == *'target(41) = 42;'* ]]
	on_one_cpu "$BPUTRACE" record -a -F integers --no-libcall ./values
	same "$(calls)" "$unshared"
}

@test "where a waiting thread would block a link, processes that wait at the same probes get theirs" {
	build siblings.c
	BPUTRACE_WITHOUT=lockless_uprobes record_siblings
	check_siblings
	build ever_growing.c
	build interrupter.c
	BPUTRACE_WITHOUT=lockless_uprobes ./interrupter "$BPUTRACE" 6 10
}

@test "a thread under a debugger's ptrace cannot be parked, and still gets its probes" {
	needs_command strace
	build first_calls.c
	mkfifo gate
	start "$BPUTRACE" record -F main --no-libcall ./first_calls gate 2>summary
	recording=$PID
	eventually trace_shows 'main() {'
	command=$(pgrep -P "$(pgrep -P "$recording")")
	start strace -o /dev/null -p "$command"
	eventually grep -qs "^TracerPid:.$PID" "/proc/$command/status"
	: >gate
	wait "$recording"
	same "$(count_calls indirect/pointed_at/beneath_pointer/leaf)$(remarks)" 1
}

is_stopped() {
	[[ $(ps -o state= -p "$1") == T ]]
}

has_said_twice() {
	(($(grep -c '^bputrace: recording' summary) == 2))
}

@test "suspending an attached bputrace takes its probes out, and the gap is marked" {
	start_service
	untouched=$(code_checksum "$SERVICE")
	for signal in TSTP TTOU STOP; do
		set -m
		attach -F serve -D 4
		set +m
		tell "work 2"
		run ! has_code "$SERVICE" "$untouched"
		kill "-$signal" "$TRACER"
		eventually is_stopped "$TRACER"
		eventually has_code "$SERVICE" "$untouched"
		tell "work 30"
		eventually is_stopped "$TRACER"
		kill -CONT "$TRACER"
		eventually has_said_twice
		tell "work 5"
		detach
		same "$(count_calls serve/handle/work/step) $(tree | grep -c ^serve)" "7 2"
		"$BPUTRACE" replay >replayed 2>/dev/null
		grep -q '} /\* serve \*/ /\* .*children unseen, end unseen' replayed
		grep -q bputrace:suspended replayed
		run -3 "$BPUTRACE" report --strict
	done
}

@test "under -t, a large program's busiest functions are muted, in its children too, unless asked not to" {
	build_both slow_among_short.c -O0
	record_unharmed -t 100ms --no-libcall -- ./slow_among_short-large
	same "$(count_calls main/slow)" 1
	grep -q 'the governor muted the busiest probes in brief;' summary
	"$BPUTRACE" replay 2>/dev/null | grep -q '} /\* main \*/ /\* .*muted'
	for unmuted in "./slow_among_short" "--max-overhead=off ./slow_among_short-large" \
		"-T brief@color=red ./slow_among_short-large"; do
		read -ra words <<<"$unmuted"
		"$BPUTRACE" record -t 100ms --no-libcall -T fork@finish "${words[@]}" >/dev/null 2>summary
		same "$(count_calls main/slow)$(remarks)" 1
	done
}
