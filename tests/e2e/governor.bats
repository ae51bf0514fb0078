#!/usr/bin/env bats
# What the governor gives up, in which order, what it says, and what it takes back.

load common
load recording
load service

# start_program NAME [ARGUMENT]
start_program() {
	build "$1.c"
	start "./$1" "${@:2}" >program.out
	SERVICE=$PID
	eventually has_lines program.out 1
}

# Returns once the program has answered the signal.
ask() {
	local before

	before=$(wc -l <program.out)
	kill -"$1" "$SERVICE"
	eventually has_lines program.out $((before + 1))
}

says() {
	eventually grep -q -- "$1" summary
}

# row FUNCTION FILTER [REPORT OPTION...]: applies a jq filter to the function's row.
row() {
	"$BPUTRACE" report --format=json "${@:3}" 2>/dev/null | jq -r ".[] | select(.function == \"$1\") | $2"
}

@test "a rare root keeps every call and its duration, though its resume site is a hot callee's too" {
	start_program dispatcher
	attach -F rare -D 1
	for _ in {1..15}; do ask USR1; done
	detach
	same "$(row rare '[.calls, .total_min_ns >= 1e7] | @tsv')" $'15\ttrue'
	same "$(grep -c 'muted\|overhead' summary)" 0
}

@test "a hot root is watched in windows, with its coverage shown, and a rare one beside it stays whole" {
	start_program dispatcher
	attach -F rare -F hot -D 2
	says 'tracing hot only part of the time; all of it needs --max-overhead='
	for _ in {1..15}; do
		ask USR1
		sleep 0.1
	done
	detach
	same "$(row rare '[.calls, .watched_ns == .recorded_ns] | @tsv')" $'15\ttrue'
	same "$(row hot '.watched_ns > 0 and .watched_ns < .recorded_ns and (.complete | not)')" true
	same "$(row leaf '.watched_ns < .recorded_ns')" true
	"$BPUTRACE" report 2>/dev/null | grep -E '! hot \(watched [0-9.]+% of the time\)$'
	"$BPUTRACE" report --diff bputrace.data 2>/dev/null | grep -E ' hot \(watched ([0-9.]+%) and \1 of the time\)$'
	# Later windows hold calls too.
	(($(row hot .calls -r 1s~) > 0))
}

@test "the share of the time that was watched is the share of the calls that were seen" {
	build paced_calls.c
	"$BPUTRACE" record --max-overhead=1 -F paced -D 1 --no-sched ./paced_calls >made
	"$BPUTRACE" report 2>&1
	same "$(row paced "(.calls / $(<made)) as \$seen | (.watched_ns / .recorded_ns) as \$watched |
		\$watched < 0.9 and \$seen > \$watched / 1.5 and \$seen < \$watched * 1.5")" true
}

@test "top shows the coverage beside a root that is watched in windows" {
	start_program dispatcher
	"$BPUTRACE" top -p "$SERVICE" -F hot -D 1 --duration 2 >tables
	cat tables
	sed -n '/^# whole run/,$p' tables | grep -E ' hot \(watched [0-9]{1,2}(\.[0-9])?% of the time\)$'
}

@test "children go before the root, are named at once, and come back when the load falls" {
	start_program dispatcher
	attach -F main
	says "no longer tracing .*'s busiest calls"
	ask HUP
	says 'there is room again, so tracing '
	eventually has_recent_leaves
	detach
	same "$(row main '[.calls, .watched_ns == .recorded_ns] | @tsv')" $'1\ttrue'
	same "$(row leaf '.watched_ns < .recorded_ns')" true
}

# Whether a whole call has been recorded between two of the idle program's sleeps.
has_recent_leaves() {
	"$BPUTRACE" replay --no-event 2>/dev/null | tail -40 | as_tree | xargs | grep -q 'usleep dispatch hot leaf usleep'
}

@test "a trigger on a hot function catches every slow call, also one that begins between windows" {
	start_program dispatcher
	attach --ring 4M -F hot -D 1 -T hot@time=2s,snapshot
	says 'tracing hot only part of the time'
	for snapshot in 1 2 3; do
		ask USR2
		says "wrote bputrace.data/snapshot-$snapshot"
	done
	detach
	same "$(grep -c 'snapshot-[0-9]*: hot took' summary)" 3
}

@test "a trigger that cannot be watched is said at once, with what it needs, and fails the recording" {
	start_program dispatcher
	attach --ring 4M -F hot -D 1 -T hot@time=1ms,snapshot
	says 'the trigger on hot may miss calls, since watching them all does not fit in 5%; it needs --max-overhead='
	kill -INT "$TRACER"
	status=0
	wait "$TRACER" || status=$?
	same "$status" 1
	(($(row hot .calls -t 0) > 0))
}

@test "short-lived processes are left alone and counted, and one that stays is still traced" {
	start_program churn fork
	attach -F work -D 1
	eventually eval "ask USR1 && grep -q 'no longer tracing .*short-lived processes' summary"
	ask USR2
	eventually trace_shows 'work()'
	detach
	grep -qE '[0-9]+ short-lived processes were not traced' summary
	grep -q 'of that was following new processes and threads' summary
}

@test "a process that loads libraries all the time stops waiting for bputrace at each" {
	start_program churn dlopen
	attach -F work -D 1
	eventually eval "ask USR1 && grep -q 'no longer tracing the first calls into new libraries' summary"
	detach
}

@test "-p takes in the children that are already running, unless --no-follow" {
	start_program churn thread
	ask USR2
	attach -F work -D 1
	eventually trace_shows 'work()'
	detach
	grep -q '^bputrace: following 1 child process too; --no-follow leaves it out$' summary
	"$BPUTRACE" record -p "$SERVICE" -F work -D 1 --no-follow --duration 0.3
	same "$(count_calls work)" 0
}

@test "node's loop at 50 requests a second has nothing muted" {
	needs_command curl
	start node "$PROGRAMS/node/http_server.js" >port
	SERVICE=$PID
	eventually has_lines port 1
	attach -F uv_run -D 4
	curl -s --noproxy '*' --rate 50/s "http://127.0.0.1:$(<port)/[1-150]" >/dev/null
	detach
	same "$(grep -c 'muted\|overhead' summary)" 0
	(($(count_calls uv__stream_io) >= 100))
}
