#!/usr/bin/env bats
# -E and --list-event: USDT probes, and V8's events.

load common
load recording
load values

SHOP=(-E 'shop:*' -E 'shop:sale@arg1/s,arg2,arg3' -E 'st.*:arrive')

records_audit() {
	echo >&4
	named_events | grep -q shop:audit
}

sees_semaphore() {
	echo >&4
	[[ $(tail -n 1 output) == "$1" ]]
}

@test "USDT probes are recorded with their arguments, in threads and children" {
	build usdt.c
	record_unharmed "${SHOP[@]}" -- ./usdt
	same "$(named_events)" "$(expected_usdt)"$'\n/* staff:arrive (2) */'
	grep -q 'cannot read the arguments of shop:weigh' summary
	same "$(calls -F sell)" 'sell() {
  /* shop:sale ("tea", -5, 7) */
} /* sell */'
	uftrace replay -d bputrace.data | grep -q shop:sale
}

@test "--no-event leaves out only the events that -E does not name" {
	build usdt.c
	record_unharmed --no-event "${SHOP[@]}" -- ./usdt
	same "$(named_events)" "$(expected_usdt)"$'\n/* staff:arrive (2) */'
	[[ $("$BPUTRACE" replay) != *linux:sched* ]]
	[[ $("$BPUTRACE" --no-event "${SHOP[@]}" ./usdt) == *shop:sale* ]]
}

@test "USDT probes in a library are recorded" {
	build exceptions.cc
	record_unharmed -E libstdcxx:throw -F main -D 1 -- ./exceptions
	named_events | grep -qF 'libstdcxx:throw (ADDRESS, '
}

@test "attaching raises a USDT probe's semaphore, and detaching lowers it" {
	local target

	build usdt.c
	mkfifo input
	exec 4<>input
	start sh -c 'exec ./usdt serve <input >output'
	target=$PID
	eventually sees_semaphore 0
	"$BPUTRACE" --list-event -p "$target" | grep -q '^shop:audit '
	start "$BPUTRACE" record -E shop:audit -F sell -p "$target"
	eventually sees_semaphore 1
	eventually records_audit
	kill -INT "$PID"
	wait "$PID"
	eventually sees_semaphore 0
	same "$(named_events | sort -u)" '/* shop:audit (42) */'
}

@test "the governor removes a USDT probe that costs too much, and keeps the others" {
	build usdt.c
	mkfifo input
	exec 4<>input
	start sh -c 'exec ./usdt serve tick <input >output 2>errors'
	eventually sees_semaphore 0
	start "$BPUTRACE" record -E clock:tick -E shop:audit -F sell -p "$PID" 2>summary
	eventually grep -q 'the ticks have ended' errors
	eventually records_audit
	kill -INT "$PID"
	wait "$PID"
	grep -q 'the governor muted the event clock:tick;' summary
	hits=$(sed -nE 's/.* in ([0-9]+) hits.*/\1/p' summary)
	((hits >= $(named_events | grep -c clock:tick)))
}

@test "live mode shows events that lie in no call, beside samples" {
	build usdt.c
	"$BPUTRACE" -g -E shop:open ./usdt >output
	same "$(grep -c '/\* shop:open \*/' output)" 1
}

@test "--list-event lists the probes of a program, and needs none" {
	build usdt.c
	same "$("$BPUTRACE" --list-event ./usdt | grep -v '^linux:\| in lib\| in ld' | tr -s ' ' | sort)" \
		'clock:tick USDT () in usdt
shop:audit USDT (i32) in usdt
shop:open USDT () in usdt
shop:sale USDT (u64, i32, i32) in usdt
shop:weigh USDT (f64) in usdt
staff:arrive USDT (i64) in usdt'
	[[ $("$BPUTRACE" record --list-event) == linux:schedule* && ! -e bputrace.data ]]
}

@test "linux:schedule is accepted, and a bad or unmatched event is named" {
	local event

	build usdt.c
	record_unharmed -E linux:schedule -F day -- ./usdt
	"$BPUTRACE" replay | grep -q 'day()'
	for event in '' shop v8:jit linux:irq 'shop:(' shop:sale@retval; do
		run "$BPUTRACE" record -E "$event" ./usdt
		[[ $status != 0 && ${#lines[@]} == 1 && $output == *"-E '$event': "*\;* ]]
	done
	record_unharmed -E shop:close -F sell -- ./usdt
	grep -qF "'shop:close' matched no event" summary
}

# Counts the spans and instants whose text matches.
count_events() {
	named_events | grep -v ' end \*/' | grep -cE "$1"
}

v8_events_match_its_own() {
	local node event

	node=$("$ROOT/scripts/fetch-node" "$1") || cannot_run "node $1 is not available"
	NODE_EXTRA_CA_CERTS='' "$BPUTRACE" record -E 'v8:*' -- "$node" --trace-gc --trace-deopt \
		--trace-event-categories v8,node.console "$PROGRAMS/node/v8_events.js" >log
	same "$(count_events 'v8:gc scavenge')" "$(grep -c Scavenge log)"
	same "$(count_events 'v8:deopt eager')" "$(grep -c 'bailout (kind: deopt-eager' log)"
	for event in 'gc scavenge' 'deopt eager' 'compile '{module,function,eval,optimise}; do
		count_events "v8:$event"
	done
	same "$(count_events 'v8:trace \[devtools.timeline,v8\] MinorGC')" \
		"$(jq '[.traceEvents[] | select(.name == "MinorGC" and .ph != "E")] | length' node_trace.1.log)"
	same "$(count_events 'v8:trace \[node,node.console\] time::filling')" 1
	# Nothing else of V8 is probed.
	same "$(tree | grep -c v8::)" 0
	"$BPUTRACE" dump --chrome | jq -e '.traceEvents | any(.name == "MinorGC" and .cat == "devtools.timeline,v8")'
}

@test "V8's events agree with its own logs on node 18" {
	v8_events_match_its_own 18
}

@test "V8's events agree with its own logs on node 20" {
	v8_events_match_its_own 20
}

@test "V8's events agree with its own logs on node 22" {
	v8_events_match_its_own 22
}

@test "V8's events agree with its own logs on node 24" {
	v8_events_match_its_own 24
}

@test "V8's collections need no flag" {
	needs_command node
	NODE_EXTRA_CA_CERTS='' "$BPUTRACE" record -E v8:gc -- node "$PROGRAMS/node/v8_events.js"
	"$BPUTRACE" replay | grep -qE '[0-9] [um]s .*v8:gc scavenge'
	same "$(named_events | grep -vc v8:gc)" 0
}
