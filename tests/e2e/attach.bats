#!/usr/bin/env bats
# Attaching with -p.

load common
load recording
load service

@test "the live stack is rebuilt with the functions that left by tail jumps" {
	start_service
	attach -F main
	detach
	same "$(tree)" "main
  start
    serve
      next_command
        epoll_wait"
	run "$BPUTRACE" replay
	[[ $output == *"remaining functions"* ]]
}

@test "calls after the attach hang from the rebuilt stack, with depth counted from the root" {
	start_service
	attach -F serve -D 3 --no-libcall
	tell "work 2"
	tell nap
	echo quit >service.in
	wait "$TRACER"
	same "$(tree)" "serve
  next_command
  handle
    work
  next_command
  handle
    nap
  next_command"
}

@test "a whole program can be attached to" {
	start_service
	attach
	tell "work 40"
	detach
	same "$(count_calls main/start/serve/handle/work/step)" 40
	same "$(count_calls serve/next_command/epoll_wait)" 2
}

@test "a sleep shows as a schedule event inside the call that slept" {
	start_service
	attach -F serve
	tell nap
	detach
	run -0 "$BPUTRACE" replay -F nap -t 40ms -f none
	[[ $output == *"nap() {
  usleep() {
    /* linux:schedule */
  } /* usleep */"* ]]
}

@test "a thread that never leaves the CPU gets its stack too" {
	start_service
	tell spin
	attach -F spin
	tell stop
	detach
	same "$(tree)" "spin
  spin_inner
  rare"
}

@test "live output comes while the target runs, and Ctrl-C ends it cleanly" {
	start_service
	start "$BPUTRACE" -p "$SERVICE" -F serve -D 3 >live
	eventually grep -q 'next_command() {' live
	tell "work 1"
	eventually grep -q 'work()' live
	kill -INT "$PID"
	wait "$PID"
	grep -q '^\[0\] serve' live
}

@test "live output ends when its reader goes away" {
	start_service
	start bash -c 'while echo nap >service.in; do sleep 0.1; done'
	run -0 timeout 60 bash -o pipefail -c "'$BPUTRACE' -p $SERVICE -F serve -D 2 | head -n 2"
	[[ $output == *"serve() {"* ]]
}

@test "SIGTERM and --duration end a recording and restore the code" {
	start_service
	before=$(code_checksum "$SERVICE")
	attach
	run ! has_code "$SERVICE" "$before"
	detach TERM
	has_code "$SERVICE" "$before"
	"$BPUTRACE" record -p "$SERVICE" --duration 0.3
	has_code "$SERVICE" "$before"
	# It exits if epoll_wait was ever interrupted.
	tell nap
}

@test "when nothing happens within -D, the summary says where to look" {
	start_service
	attach -F main -D 2
	detach
	grep -q "the process was in start > serve > next_command > epoll_wait, so try: bputrace -p $SERVICE -F 'serve' -D 3" summary
	attach -F serve -D 3
	detach
	grep -q "epoll_wait; if its children do the work, give -p their ids (pgrep -P $SERVICE)" summary
}

@test "-p takes several processes and leaves others that run the same file alone" {
	start_service one
	one=$SERVICE
	start_service other
	other=$SERVICE untouched=$(code_checksum "$SERVICE")
	start_service two
	attach -p "$one" -F serve
	tell "work 3" one
	tell "work 5" two
	tell "work 7" other
	has_code "$other" "$untouched"
	detach
	same "$(count_calls work/step --tid "$one") $(count_calls work/step)" "3 8"
}

@test "a new child is followed, and its code is restored too" {
	start_service
	before=$(code_checksum "$SERVICE")
	attach -F serve
	tell fork
	child=$(pgrep -P "$SERVICE")
	STARTED+=("$child")
	eventually trace_shows 'step()' --tid "$child"
	detach
	(($(count_calls serve/handle/child_loop/step --tid "$child") > 0))
	has_code "$child" "$before"
}

@test "an exec of the target is followed" {
	start_service
	attach -F serve
	tell exec
	eventually bash -c "[[ \$('$BPUTRACE' replay 2>/dev/null | grep -c 'serve() {') == 2 ]]"
	tell "work 6"
	detach
	same "$(count_calls serve/handle/work/step)" 6
}

@test "two recordings share a target, and one outlasts the other" {
	start_service
	start "$BPUTRACE" record -p "$SERVICE" -F serve -d longer
	longer=$PID
	eventually trace_shows epoll_wait -d longer
	attach
	tell "work 10"
	detach
	tell "work 5"
	kill -INT "$longer"
	wait "$longer"
	same "$(count_calls work/step) $(count_calls work/step -d longer)" "10 15"
}

@test "kill -9 leaves the target running, its code restored and the trace readable" {
	start_service
	before=$(code_checksum "$SERVICE")
	attach
	tell "work 25"
	eventually trace_shows '} /\* handle'
	tell churn
	kill -KILL "$TRACER"
	eventually has_code "$SERVICE" "$before"
	tell stop
	same "$(count_calls work/step)" 25
}

@test "a stopped bputrace does not stop its target, and marks what it could not plan in time" {
	start_service
	attach -F handle -D 3 --no-libcall
	kill -STOP "$TRACER"
	tell "work 2"
	tell indirect
	tell indirect
	kill -CONT "$TRACER"
	eventually trace_shows callback
	tell indirect
	detach
	# Direct calls and the way back to serve were planned ahead.
	same "$(tree | xargs)" "handle work step step handle callback handle callback handle callback rare"
	same "$(grep marked summary)" "bputrace: 2 calls are marked because some calls beneath were not seen: callback"
}
