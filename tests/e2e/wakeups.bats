#!/usr/bin/env bats
# Who ended each sleep.

load common
load recording
load service

# waker_in FUNCTION: what the replay says of the last sleep within it.
waker_in() {
	"$BPUTRACE" replay --wakeups -F "$1" | sed -nE 's/.*linux:schedule \*\/ \/\* woken by (.*), then .* for a CPU.*/\1/p' | tail -n 1
}

@test "a contended mutex is resolved to the thread that held it" {
	build contended.c
	holder=$("$BPUTRACE" record -F main ./contended)
	same "$(waker_in take_lock)" "[$holder] holder"
	"$BPUTRACE" dump --chrome 2>/dev/null | jq -e --argjson holder "$holder" \
		'any(.traceEvents[]; .ph == "s" and .tid == $holder)'
}

@test "a timer is not blamed on the task that it happened to interrupt" {
	build contended.c
	start taskset -c 0 sh -c 'while :; do :; done'
	"$BPUTRACE" record -F main taskset -c 0 ./contended
	same "$(waker_in nap)" "an interrupt"
}

@test "a waker need not be traced" {
	build call_loop.c
	mkfifo orders
	exec {orders}<>orders
	start "$BPUTRACE" record -F main -D 2 sh -c 'exec ./call_loop <orders >answers'
	eventually trace_shows fgets
	eventually grep -q '^State:.S' "/proc/$(pgrep -P "$(pgrep -P "$PID")")/status"
	writer=$BASHPID
	echo 1 >&"$orders"
	eventually test -s answers
	kill "$PID"
	wait "$PID" || true
	"$BPUTRACE" replay --wakeups -F fgets | grep -F "woken by [$writer] "
}
