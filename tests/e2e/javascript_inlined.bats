#!/usr/bin/env bats
# The frames of JavaScript functions that V8 inlined.

load common
load recording
load javascript

SERVE='serve inlined.js:38'
ROUTE='route inlined.js:29'

# Compiling on the main thread makes the code ready at once, however busy the machine is.
EAGER=(--no-concurrent-recompilation --no-use-osr)

# check_shares PERCENT: the three loops must have at least this much of serve's time.
check_shares() {
	local mix stir look_up

	mix=$(samples_matching "$SERVE;$ROUTE;mix inlined.js:9\$")
	stir=$(samples_matching "$SERVE;$ROUTE;stir inlined.js:15\$")
	look_up=$(samples_matching "$SERVE;$ROUTE;lookUp inlined.js:21")
	share_is $((mix + stir + look_up)) "$(samples_matching "$SERVE")" "$1" 100
	share_is "$mix" $((mix + stir)) 65 85
	run ! grep 'count as their callers' summary
}

@test "functions that TurboFan inlined have their frames and their shares, on node 18 to 26" {
	for version in 18 20 22 24 26; do
		use_node "$version"
		sample_node "${EAGER[@]}" --trace-turbo-inlining "$SCRIPTS/inlined.js" 700 >log
		grep -E 'Inlining .*SharedFunctionInfo mix>.* into ' log
		check_shares 90
		# A builtin without a frame hides where its caller is, except for the return address.
		same "$(samples_matching "$SERVE;.*Builtins_FindOrderedHashMapEntry")" \
			"$(samples_matching "$ROUTE;lookUp inlined.js:21;.*Builtins_FindOrderedHashMapEntry")"
	done
}

@test "functions that Maglev inlined have their frames and their shares" {
	use_node 26
	sample_node "${EAGER[@]}" --no-turbofan --trace-maglev-inlining "$SCRIPTS/inlined.js" 700 >log
	grep 'Inlining .*SharedFunctionInfo mix>' log
	check_shares 85
}

@test "the stack at a traced call has the inlined callers, under either compiler" {
	use_node 24
	for compiler in --no-maglev --no-turbofan; do
		"$BPUTRACE" record --no-sample -F 'node::Uptime' -D 1 -T 'node::Uptime@stack' -- \
			"$NODE" "${EAGER[@]}" "$compiler" "$SCRIPTS/inlined.js" 300
		"$BPUTRACE" replay >calls
		(($(grep -c 'Uptime(' calls) > 100))
		same "$(grep -c 'at audit .*inlined.js:34' calls)" "$(grep -c 'Uptime(' calls)"
	done
}

@test "a stall shows the inlined functions that it was spent in" {
	use_node 20
	"$BPUTRACE" stalls -t 500ms --format=json -- "$NODE" "${EAGER[@]}" "$SCRIPTS/inlined.js" 600 >stalls.out
	cat stalls.out
	jq -se 'any(.. | objects | select(.function == "route") | .children[]; .function == "mix")' stalls.out
}
