#!/usr/bin/env bats
# --js traces a launched node's JavaScript call by call.

load common
load nodes
load recording

COUNTED=$PROGRAMS/node/counted_calls.js
ORDERS=$ROOT/examples/orders.js

# Turns replay text on stdin into one indented name for each call, without its script.
as_js_tree() {
	sed -nE 's/^[^|]*\[ *[0-9]+\] \| ( *[^ }/].*)(;| \{).*$/\1/p' | sed -E 's/ [^ ]+:[0-9]+//; s/\(\)$//'
}

js_tree() {
	"$BPUTRACE" replay --no-event --no-sample "$@" | as_js_tree
}

# The counts that the script printed, or those of the same names in the trace.
counted() {
	jq -S '.counts | with_entries(select(.value > 0))' output
}

traced() {
	"$BPUTRACE" report --format=json | jq -S --argjson counts "$(counted)" '
		map(select(.function | test("counted_calls.js")) |
			{ key: (.function | sub(" [^ ]+:[0-9]+"; "")), value: .calls } | select($counts[.key])) |
		reduce .[] as $row ({}; .[$row.key] += $row.value)'
}

counts_match_counters() {
	local status=0

	use_node "$1"
	"$BPUTRACE" record --js "$NODE" "$COUNTED" overflow >output 2>summary || status=$?
	cat summary
	same "$status" 3
	same "$(traced)" "$(counted)"
	jq -e '.counts.bottomless > 1000 and .counts.elsewhere == 10000 and .execArgv == []' output
	grep -q "turned V8's optimisers off" summary
	"$BPUTRACE" report --strict >/dev/null
	# An exception ends the calls that it drops, whether JavaScript or V8 catches it.
	same "$(js_tree -F catcher -H count -D 4 | head -n 6)" "catcher
  thrower
    thrower
      thrower
  afterCatch
catcher"
	same "$(js_tree -F executor -H count -D 2 | sort | uniq -c | xargs)" '100 thrower 100 executor'
	# node's native functions lie beneath their callers, and so does the sleep in one.
	"$BPUTRACE" replay -F execFileSync --no-sample | grep -A 1000 'SyncProcessRunner::Spawn() {' | grep linux:schedule
}

@test "--js counts equal the script's on node 20" {
	counts_match_counters 20
}

@test "--js counts equal the script's on node 22" {
	counts_match_counters 22
}

@test "--js counts equal the script's on node 24" {
	counts_match_counters 24
}

@test "--js counts equal the script's on node 26" {
	counts_match_counters 26
}

ORDERS_TREE="handler
  parse
handler (resumed)
  total
    withTax
    withTax
handler
  parse
handler (resumed)
  total
    withTax"

@test "--js takes the usual filters, when recording and in views" {
	use_node 22
	record_unharmed --js -d whole -- "$NODE" "$ORDERS"
	for filters in '-F handler -D 2 -N access' '-F total -F parse -H withTax' \
		'-F main -L orders.js -T handler@depth=1' '-F handler -C withTax'; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record --js $filters "$NODE" "$ORDERS"
		# shellcheck disable=SC2086
		same "$(js_tree)" "$(js_tree -d whole $filters)"
		[[ $(js_tree) == *@(total|handler)* ]]
	done
	same "$(js_tree -d whole -F handler -L orders.js)" "$ORDERS_TREE"
	same "$(js_tree -d whole -F "total $ORDERS:17" -D 1 | xargs)" 'total total'
	same "$(js_tree -d whole -F 'total [orders.js:17]' -D 1 | xargs)" 'total total'
	same "$("$BPUTRACE" --js -F handler -L orders.js "$NODE" "$ORDERS" | as_js_tree)" "$ORDERS_TREE"
}

@test "--js takes -t and triggers" {
	local script='function quick() {}
		function slow() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300); }
		function outer() { quick(); slow(); quick(); }
		outer();'

	use_node 22
	"$BPUTRACE" record --js -F outer -t 290ms "$NODE" -e "$script"
	same "$(js_tree)" $'outer\n  slow'
	"$BPUTRACE" record --js --disable -T slow@trace_on -F quick "$NODE" -e "$script"
	same "$(js_tree)" quick
	"$BPUTRACE" record --js -F slow@stack "$NODE" -e "$script"
	"$BPUTRACE" replay | grep -m 1 '/\* at ' | grep -F 'at outer [eval]:3'
	"$BPUTRACE" record --js --ring 1M -F outer -T slow@time=290ms,snapshot "$NODE" -e "$script" 2>summary
	grep -E 'snapshot-1: slow .* took' summary
}

@test "--js calls are in every view and export, under the names of their samples" {
	use_node 22
	"$BPUTRACE" record --js -F handler "$NODE" "$ORDERS"
	for view in report graph 'graph total' dump 'dump --chrome' 'dump --flame-graph' 'dump --graphviz' \
		'dump --mermaid' 'report --hist withTax'; do
		# shellcheck disable=SC2086
		"$BPUTRACE" $view | grep -F withTax
	done
	for suffix in pftrace html; do
		"$BPUTRACE" dump -o "out.$suffix"
		grep -aqF "withTax $ORDERS:10" "out.$suffix"
	done
	"$BPUTRACE" dump --cpuprofile | jq -e 'any(.nodes[].callFrame;
		(.functionName | test("^withTax( \\[|$)")) and (.url | test("^file:///.*js$")) and .lineNumber == 9)'
	uftrace report -d bputrace.data | grep -E " 3 +withTax $ORDERS:10"
	"$BPUTRACE" record --js -g -F spin "$NODE" -e 'function spin() { for (let i = 0; i < 1e7; i++); } spin()'
	"$BPUTRACE" report --samples | grep -F 'spin [eval]:1'
	same "$("$BPUTRACE" report --no-event --format=json | jq -r '.[].function')" 'spin [eval]:1'
}

@test "--js chooses and names functions by a source map" {
	use_node 22
	printf 'function a() {}\na();\n' >bundle.js
	# The declaration and its identifier come from line 3 of cart.ts.
	echo '{"version": 3, "sources": ["cart.ts"], "names": ["checkOut"], "mappings": "AAEA,SAASA"}' >bundle.js.map
	"$BPUTRACE" record --js -F checkOut "$NODE" bundle.js
	same "$("$BPUTRACE" report --no-event --format=json | jq -r '.[] | "\(.calls) \(.function)"')" \
		"1 checkOut $PWD/cart.ts:3"
}

@test "--js nests JavaScript and native roots, which need their file's name" {
	use_node 22
	"$BPUTRACE" record --js -F load -F uv_fs_open@lib -D 3 "$NODE" -e \
		'const { openSync } = fs; function load() { openSync("/dev/null"); } load()'
	same "$(js_tree -F load | grep -i 'load\|open$\|openSync' | head -n 4)" \
		$'load\n  openSync\n    node::fs::Open\n      uv_fs_open'
	"$BPUTRACE" record --js -k -F load "$NODE" -e \
		'const { openSync } = fs; function load() { openSync("/dev/null"); } load()'
	"$BPUTRACE" replay --no-event --no-sample | sed -n '/node::fs::Open() {/,/} .. node::fs::Open/p' | grep 'open.*/dev/null'
	"$BPUTRACE" record --js -F main -F uv_run -F mian "$NODE" -e 'function main() {} main()' 2>summary
	same "$(js_tree)" main
	grep -F -- '-F uv_run matches no JavaScript function that was called; for a native one, write uv_run@libnode' summary
	grep -F -- '-F mian matches no JavaScript function that was called; did you mean main' summary
}

@test "--js follows a #! line, and marks a trace whose JavaScript left the interpreter" {
	use_node 20
	printf '#!/usr/bin/env node\nfunction first() {}\nfirst();\n' >tool
	chmod +x tool
	PATH=${NODE%/*}:$PATH "$BPUTRACE" record --js --strict -F first ./tool
	same "$(js_tree)" first
	for flag in --always-turbofan --interpreted-frames-native-stack; do
		run ! "$BPUTRACE" record --js --strict -F first "$NODE" "$flag" tool
		[[ $output == *"calls are missing where JavaScript ran outside V8's interpreter"* ]]
	done
}

@test "--js leaves a node unharmed that starts a worker after its file was deleted" {
	use_private_node
	timeout 45 "$BPUTRACE" record --js -F first "$NODE" -e 'function first() {}
		first();
		fs.rmSync(process.argv[1]);
		new worker_threads.Worker("console.log(42)", { eval: true })' "$V8_FILE" >output 2>summary
	same "$(<output)" 42
	same "$(js_tree)" first
	grep -q "copied V8's builtins" summary
}

@test "--js refuses a running process, another program and a stripped node" {
	start sleep 60
	run ! "$BPUTRACE" --js -p "$PID"
	[[ $output == *'cannot trace a running node'*'sample it with -g -p PID'* ]]
	printf '#!/bin/sh\ntouch ran\n' >script
	chmod +x script
	for command in './script' 'touch ran'; do
		# shellcheck disable=SC2086
		run ! "$BPUTRACE" --js $command
		[[ $output == *'is not node; give node and its script as the command'* && ! -e ran ]]
	done
	use_node 18
	run ! "$BPUTRACE" --js "$NODE" -e 1
	[[ $output == *"has no symbols for V8's builtins; use an x86-64 build of node 20 to 26"* ]]
	run ! "$BPUTRACE" --js --max-overhead 5 "$NODE" -e 1
	[[ $output == *'--max-overhead cannot limit --js'* ]]
}
