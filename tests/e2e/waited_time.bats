#!/usr/bin/env bats
# The time that a thread waits for the tracer is in no duration, and is a slice on timelines.

load common
load recording
load waits

# nanoseconds FUNCTION: its duration in the flat replay on stdin.
nanoseconds() {
	sed -nE "s/.*<== .*ip \($1\), time \([0-9]+:([0-9]+)\)/\1/p"
}

# The nanoseconds of bputrace:wait inside a function's slice of the Chrome export.
waited_in() {
	"$BPUTRACE" dump --chrome -F "$1" | jq '[.traceEvents[] | select(.name == "bputrace:wait") |
		(.ts * 1000 | round) * (if .ph == "B" then -1 else 1 end)] | add'
}

@test "a call's duration is its length less the waits that the timeline shows" {
	local own whole waited

	needs_command jq
	build quick_and_slow.c
	"$BPUTRACE" record -F request --no-libcall ./quick_and_slow
	own=$("$BPUTRACE" replay --flat | nanoseconds quick)
	whole=$(replay_with_waits --flat | nanoseconds quick)
	waited=$(waited_in quick)
	((waited > 0))
	same "$own" "$((whole - waited))"
	"$BPUTRACE" replay -f duration,wait | grep -E '^ +[0-9.]+ .s\*? *[0-9.]+ .s \| +\} /\* quick'
	same "$(tree -t "${own}ns" -D 2)" $'request\n  quick\n  slow'
	[[ $(tree -t "$((own + 1))ns" -D 2) != *quick* ]]
	for view in replay report graph "dump --flame-graph"; do
		# shellcheck disable=SC2086
		[[ $("$BPUTRACE" $view) != *bputrace:wait* ]]
	done
}

@test "the flight recorder's snapshots hold the waits, and give a duration without them" {
	local own

	needs_command jq
	build quick_and_slow.c
	"$BPUTRACE" record --ring 1M -F request -T request@snapshot ./quick_and_slow 2>summary
	(($(waited_in quick) > 0))
	own=$("$BPUTRACE" replay --flat | nanoseconds request)
	same "$("$BPUTRACE" replay -d bputrace.data/snapshot-1 --flat | nanoseconds request)" "$own"
	grep -F "$(awk -v ns="$own" 'BEGIN { printf "request took %.3f ms", ns / 1e6 }')" summary
}
