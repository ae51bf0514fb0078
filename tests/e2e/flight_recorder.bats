#!/usr/bin/env bats
# --ring and its snapshots.

load common
load recording

SLOW='stall@time=50ms,snapshot'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_bpf
	build rare_stall.c
}

snapshots() {
	find "${1:-bputrace.data}" -name 'snapshot-*' -printf '%f\n' | sort | xargs
}

@test "a slow call is caught with the fast ones around it, and the rest is dropped" {
	needs_command uftrace
	record_unharmed --ring 64K -T "$SLOW" -- ./rare_stall 20000 20000
	same "$(snapshots)" snapshot-1
	grep -E '^bputrace: bputrace.data/snapshot-1: stall took [0-9.]+ ms in thread' summary
	grep -E '^bputrace: bputrace.data: the last history, .* exited with code 0' summary

	same "$(tree -d bputrace.data/snapshot-1 --no-libcall | uniq | head -5)" 'main
  serve
    request
      stall
    request'
	(($(count_calls main/serve/request -d bputrace.data/snapshot-1) <= 1024))
	same "$(uftrace replay -d bputrace.data/snapshot-1 --no-event | as_tree)" \
		"$(tree -d bputrace.data/snapshot-1)"
	"$BPUTRACE" info -d bputrace.data/snapshot-1 | grep 'taken because stall took'

	(($(count_calls main/serve/request) > 100 && $(count_calls stall) == 0))
	"$BPUTRACE" replay | grep -F '} /* main */ /* began earlier */'
	"$BPUTRACE" info | grep 'exited with code: 0'
}

@test "a call that is fast enough causes no snapshot" {
	record_unharmed --ring 1M -T 'request@snapshot,time=60s' -- ./rare_stall 100 100
	same "$(snapshots)" ""
	same "$(count_calls main/serve/request)" 100
}

@test "--snapshots bounds them, and the summary counts what it left out" {
	record_unharmed --ring 16K --snapshots 2 -T "$SLOW" -- ./rare_stall 5000 1000
	same "$(snapshots)" "snapshot-1 snapshot-2"
	grep '3 later triggers got no snapshot' summary
}

@test "threads that have gone from the history are gone from the snapshot" {
	record_unharmed --ring 16K -T "$SLOW" -- ./rare_stall 1000 1000 threads
	same "$(count_calls request_on_thread/request/stall -d bputrace.data/snapshot-1)" 1
	(($(grep -c TASK bputrace.data/snapshot-1/task.txt) < 100))
	"$BPUTRACE" replay -d bputrace.data/snapshot-1 | grep -F 'serve() {'
}

@test "SIGUSR2 takes a snapshot of an attached process and leaves it alone" {
	mkfifo input
	exec 4<>input
	start sh -c 'exec ./rare_stall 1 0 wait <input >output'
	local target=$PID
	eventually grep -qs waiting output
	start sh -c "exec '$BPUTRACE' record --ring 1M -F main -p $target 2>summary"
	eventually grep -qs '^bputrace: recording' summary
	kill -USR2 "$PID"
	eventually grep -q 'wrote bputrace.data/snapshot-1' summary
	same "$(count_calls main/wait_for_input -d bputrace.data/snapshot-1)" 1
	kill -INT "$PID"
	wait "$PID"
	grep 'snapshot-1: SIGUSR2' summary
	grep 'the last history, from when the recording ended' summary
	echo >&4
	wait "$target"
}

@test "a crash leaves the history with the calls that were open" {
	ulimit -c 0
	record_unharmed --ring 16K -- ./rare_stall 2000 0 crash
	grep 'bputrace.data: the last history, .* killed by signal 11' summary
	same "$(snapshots)" ""
	same "$("$BPUTRACE" replay | tail -4 | xargs)" '[2] raise [1] crash [0] main'
}

@test "without BTF a crash is not taken for a clean exit" {
	ulimit -c 0
	BPUTRACE_WITHOUT=btf record_unharmed --ring 16K -- ./rare_stall 1 0 crash
	grep -E 'the last history, from when process [0-9]+ ended$' summary
}

@test "a child's crash gets a snapshot while the recording goes on" {
	ulimit -c 0
	mkfifo input
	exec 4<>input
	start sh -c "exec '$BPUTRACE' record --ring 1M ./rare_stall 1 0 child-crash <input 2>summary"
	eventually grep -qs 'wrote bputrace.data/snapshot-1' summary
	echo >&4
	wait "$PID"
	grep 'snapshot-1: process .* killed by signal 11' summary
	same "$(count_calls main/crash/raise -d bputrace.data/snapshot-1)" 1
}

@test "earlier snapshots move to .old with their trace, unless they hold other files" {
	for _ in 1 2 3; do
		"$BPUTRACE" record --ring 16K -T main@snapshot ./rare_stall 1 0
	done
	same "$(snapshots) $(snapshots bputrace.data.old)" "snapshot-1 snapshot-1"
	echo mine >bputrace.data.old/snapshot-1/notes.md
	run -1 "$BPUTRACE" record --ring 16K ./rare_stall 1 0
	[[ $output == *"bputrace.data.old exists and is not a trace, or holds other files too"* ]]
	[[ -e bputrace.data.old/snapshot-1/notes.md && -e bputrace.data/snapshot-1/info ]]
}

@test "options that make no sense are refused before anything is written" {
	refused() {
		run ! "$BPUTRACE" record "${@:2}" ./rare_stall 1 0
		[[ $output == *"$1"* && ${#lines[@]} == 1 && ! -e bputrace.data ]]
	}
	refused "the snapshot trigger needs the flight recorder" -T "$SLOW"
	refused "--snapshots needs the flight recorder" --snapshots 3
	refused "--max-size would cut off" --ring 1M --max-size 1M
	refused "no history fits" --ring 10
	refused "no memory" --ring 1000000G
}
