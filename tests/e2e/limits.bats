#!/usr/bin/env bats
# The governor, a full buffer and a full disk.

load common
load recording
load service

lost_calls() {
	"$BPUTRACE" replay 2>/dev/null | awk '/LOST [0-9]+ records/ { sub(/.*LOST /, ""); sum += $1 } END { print sum / 2 }'
}

@test "the governor mutes a hot site, keeps the others, marks the calls and names the flag" {
	start_service
	attach
	tell churn
	# Unmuted, the million steps before each of these would fill the buffer.
	eventually trace_shows 'rare()' -F rare
	tell stop
	tell "work 0"
	detach
	grep -q 'the governor muted the busiest probes in .*churn.*; --max-overhead=off would keep them' summary
	trace_shows '} /\* churn \*/ /\*.*muted'
	same "$(count_calls serve/handle/work)" 1
	"$BPUTRACE" info | grep -q 'the governor muted'
}

@test "replacing a link neither drops nor doubles the calls that stay" {
	build hot_and_cold.c
	record_unharmed --max-overhead=40 -- ./hot_and_cold
	grep -q 'the governor muted' summary
	same "$(count_calls steady/tick)" 2000
}

@test "a launched command is not governed, and neither is --max-overhead=off" {
	build service.c
	"$BPUTRACE" record -b 64M ./service < <(echo "work 200000")
	same "$(count_calls work/step)" 200000
	start_service
	attach --max-overhead=off -b 64M
	tell "work 200000"
	detach
	same "$(count_calls work/step)" 200000
}

overflow() {
	start_service
	attach --max-overhead=off -b 8K --no-libcall "$@"
	tell "work 1"
	# The first hit brings the thread's stack, which can fill so small a buffer until it is read.
	eventually trace_shows 'serve()'
	kill -STOP "$TRACER"
	tell "work 5000"
	kill -CONT "$TRACER"
}

# A loss is reported with the first hit that fits again. Counts its commands in NUDGES.
nudge_shows_loss() {
	tell "work 0"
	NUDGES=$((NUDGES + 1))
	trace_shows LOST
}

# After the overflow the service makes two calls of its own for each command.
check_accounts() {
	local recorded

	recorded=$(tree -F serve | grep -cE '^ +(next_command|handle|work|step|nap)$')
	(($(lost_calls) > 4000))
	same "$((recorded + $(lost_calls)))" "$1"
	grep -q "^bputrace: $(lost_calls) calls were lost because the buffer was full" summary
}

@test "recorded plus lost calls equal what happened, and later durations are right" {
	for filter in --no-event -Fserve; do
		mkdir -- "case$filter" && cd -- "case$filter"
		overflow "$filter"
		NUDGES=0
		eventually nudge_shows_loss
		tell nap
		detach
		# next_command four times, handle three, work twice, nap once, the steps, and the nudges.
		check_accounts $((4 + 3 + 2 + 1 + 5001 + 3 * NUDGES))
		same "$(count_calls serve/handle/nap -t 50ms)" 1
		cd ..
	done
}

@test "calls lost at the very end are counted too" {
	overflow
	detach
	check_accounts $((3 + 2 + 2 + 5001))
}

@test "a recording whose calls were all lost does not blame the filters" {
	start_service
	attach --max-overhead=off -b 8K -F step -t 10s
	kill -STOP "$TRACER"
	tell "work 5000"
	kill -CONT "$TRACER"
	detach
	grep -q 'calls were lost because the buffer was full' summary
	same "$(grep -cE 'no (new )?call' summary)" 0
}

@test "--max-size ends the recording, and the command runs on" {
	build service.c
	run -0 --separate-stderr "$BPUTRACE" record --max-size 100K ./service < <(printf 'work 50000\nnap\n')
	same "$output" $'ready\ndone\ndone'
	# shellcheck disable=SC2154
	[[ $stderr == *"the recording ended early, at --max-size"* ]]
	size=$(cat bputrace.data/* | wc -c)
	((size > 90000 && size <= 102400))
	(($(count_calls handle/work/step) > 2500))
}

@test "a full disk ends the recording with an error, and what was written opens" {
	build service.c
	mkdir small
	unshare --mount true || cannot_run "cannot make a mount namespace"
	# shellcheck disable=SC2016
	run -0 --separate-stderr unshare --mount bash -c '
		mount -t tmpfs -o size=1M none small
		{ echo work 20; sleep 0.5; echo work 100000; echo nap; } | "$BPUTRACE" record -d small/trace ./service
		echo "status $?"
		cp -r small/trace bputrace.data'
	same "$output" $'ready\ndone\ndone\ndone\nstatus 1'
	[[ $stderr == *"No space left on device; make room"* ]]
	(($(count_calls handle/work/step) >= 20))
	"$BPUTRACE" info | grep -q 'the recording ended early'
}

@test "no descriptor is closed twice, which could close another in its place" {
	build call_shapes.c -g
	strace -Z -e trace=close -e signal=none -qq -o failed "$BPUTRACE" record -g -F main ./call_shapes
	same "$(grep -v '^close(-1)' failed)" ""
}
