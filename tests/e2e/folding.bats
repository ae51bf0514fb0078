#!/usr/bin/env bats
# How views show inlined frames and columns, and fold frames into their callers.

load common
load export

stacks() {
	"$BPUTRACE" dump --flame-graph "$@" | sort
}

INTO_JS='main;uv_run;Builtins_JSEntry;parse@node:http:7;list@/app.js:5'
SCRIPT="sampled
	0 cpu 1 $INTO_JS;sum@/app.js:3
	1 cpu 2 $INTO_JS;+sum@/app.js:3
	3 cpu 4 $INTO_JS;Builtins_CEntry;Stringify;+put@/src/text.h:9;[kernel]@[kernel]
	7 cpu 8 $INTO_JS;forEach@[js];@/app.js:5,30
	15 cpu 16 $INTO_JS;forEach@[js];@/app.js:5,70
	31 cpu 32 start;Sweep;+_ZN4heap4markEv@/src/heap.h:2"

@test "a script's function is one row however it ran, and columns keep functions apart" {
	sampled "$SCRIPT"
	"$BPUTRACE" report --no-children -s symbol --format=csv | cut -d , -f 3,4 | is 'samples,symbol
32,heap::mark heap.h:2 (inlined)
16,(anonymous) /app.js:5:70
8,(anonymous) /app.js:5:30
4,[kernel]
3,sum /app.js:3'
}

@test "an inlined function answers to its name and its file" {
	sampled "$SCRIPT"
	stacks -F heap::mark 2>/dev/null | is 'heap::mark heap.h:2 (inlined) 32'
	stacks -L src/heap.h 2>/dev/null | is 'heap::mark heap.h:2 (inlined) 32'
	stacks --symbols heap::mark 2>/dev/null | is 'start;Sweep;heap::mark heap.h:2 (inlined) 32'
	"$BPUTRACE" graph heap::mark | grep -F '(32) heap::mark heap.h:2 (inlined)'
}

@test "--fold-runtime leaves only a script's frames, in the stacks that have any" {
	local js='parse node:http:7;list /app.js:5'

	sampled "$SCRIPT"
	stacks --fold-runtime | is "$js 4
$js;(anonymous) /app.js:5:30 8
$js;(anonymous) /app.js:5:70 16
$js;sum /app.js:3 3
start;Sweep;heap::mark heap.h:2 (inlined) 32"
	for view in report graph 'dump --svg' 'dump --html' 'dump --graphviz'; do
		# shellcheck disable=SC2086
		"$BPUTRACE" $view | grep -c Stringify
		# shellcheck disable=SC2086
		"$BPUTRACE" $view --fold-runtime >folded
		grep -q 'list /app.js:5' folded
		run -1 grep -c Stringify folded
	done
}

@test "--no-inline folds only the frames that were inlined" {
	sampled "$SCRIPT"
	stacks --no-inline | sed 's/.*app.js:5;/;/' | grep -v forEach | is 'main;uv_run;Builtins_JSEntry;parse node:http:7;list /app.js:5 2
;Builtins_CEntry;Stringify;[kernel] 4
;sum /app.js:3 1
start;Sweep 32'
}

@test "beneath a call, the runtime folds too, and a system header is not one's own code" {
	sampled "sampled default
		0 enter 1 main
		1 cpu 10 main;list@/app.js:5;Builtins_CEntry;Stringify
		11 cpu 30 main;+order@/src/shop.h:4;+sort@/usr/include/algo.h:8;+swap@/usr/include/move.h:2"
	"$BPUTRACE" replay -f none | grep -o '~.*%.*[^ */]' | is '~25% list /app.js:5
~25% Stringify
~75% order shop.h:4 (inlined)
~75% sort algo.h:8 (inlined)'
	"$BPUTRACE" replay -f none --fold-runtime --no-inline | grep -o '~.*%.*[^ */]' | is '~25% list /app.js:5'
}
