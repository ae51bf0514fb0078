#!/usr/bin/env bats
# The exports take the cost of tracing out of self time, and flag what is mostly that.

load common

# In this kept trace run_second takes 95 us, most of them for the probes on its 10 calls.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$ROOT/tests/traces/calls-v2" bputrace.data
	sed -i '1a COST 0 6149' bputrace.data/bputrace.txt
}

figure() {
	"$BPUTRACE" report --format=json 2>/dev/null | jq ".[] | select(.function == \"run_second\").$1"
}

@test "a flagged row is complete" {
	[[ $(figure mostly_overhead) == true && $(figure complete) == true ]]
	run -0 "$BPUTRACE" report -F run_second --strict
	[[ $output == *'us* '*run_second* ]]
}

@test "the timelines give the overhead of a flagged call" {
	"$BPUTRACE" dump --chrome |
		jq -e '[.traceEvents[] | select(.name == "run_second").args.mostly_overhead // empty] | length == 2'
	"$BPUTRACE" dump --chrome | jq -e 'all(.traceEvents[] | select(.name == "worker"); .args.mostly_overhead | not)'
	"$BPUTRACE" dump --cpuprofile | grep -qF '"run_second [mostly tracing overhead]"'
	"$BPUTRACE" dump --html | grep -qE 'mostly tracing overhead \([0-9.]+ us\)'
}

@test "flame graphs leave the overhead out" {
	"$BPUTRACE" dump --flame-graph --sample-time 1ns >folded
	(($(awk '/run_second/ { sum += $NF } END { print sum }' folded) == $(figure total_ns) - $(figure overhead_ns)))
	"$BPUTRACE" dump --svg | grep -qE '<title>run_second \(94.557 us, .*mostly tracing overhead\)'
}
