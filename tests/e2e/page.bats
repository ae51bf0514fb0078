#!/usr/bin/env bats
# dump's page, in headless Chromium and Firefox at 390, 1100 and 1920 px. Each test makes its pages
# from traces with fixed times, and plays a scenario of tests/browser/page on them.

load common
load export
load ../browser/browser

setup_file() {
	local geckodriver

	command -v chromedriver && command -v node && { command -v firefox-esr || command -v firefox; } || return 0
	geckodriver=$(command -v geckodriver || echo "$("$ROOT/scripts/fetch-conda" geckodriver 0.37)/bin/geckodriver")
	[[ -x $geckodriver ]] || return 0
	mkdir "$BATS_FILE_TMPDIR"/{chromium,firefox}
	browser_start "$BATS_FILE_TMPDIR/chromium"
	firefox_start "$BATS_FILE_TMPDIR/firefox" "$geckodriver"
}

teardown_file() {
	browser_stop
	firefox_stop
}

setup() {
	[[ ${FIREFOX_URL:-} ]] || cannot_run "it needs node, chromedriver, Firefox and geckodriver"
	cd "$BATS_TEST_TMPDIR" || return
}

# play SCENARIO [WIDTH...]
play() {
	node "$ROOT/tests/browser/page/run.js" "$@"
	diff /dev/null <(browser_errors)
}

# export_as NAME [OPTION...]: turns bputrace.data into NAME.html.
export_as() {
	dump -o "$1.html" "${@:2}"
	rm -r bputrace.data
}

# pages KIND...: of sample_trace.
pages() {
	local kind
	for kind; do
		sample "$kind"
		export_as "$kind"
	done
}

# scripted NAME SCRIPT [OPTION...]
scripted() {
	sampled "$2"
	export_as "$1" "${@:3}"
}

ROUTE='main@/usr/bin/node;Builtins_JSEntry@/usr/bin/node;route@/srv/node_modules/express/router.js:5;handle@/srv/app.js:20'
# An event loop with two stalls, and a native thread, in 100 ms.
SERVICE="sampled runnable off-cpu
	0 cpu 10 $ROUTE;list@/srv/app.js:8
	0 turn 10 0
	20 cpu 30 $ROUTE;hash@/srv/app.js:13;pbkdf2Sync@node:crypto:62;sha256@/usr/lib/libcrypto.so.3
	20 turn 30 0
	60 off 40 $ROUTE;load@/srv/app.js:17;readFileSync@node:fs:441;read@/lib/libc.so.6;[kernel]@[kernel];pipe_read@[kernel]
	60 turn 40 40
	thread 100 101 worker
	0 cpu 20 start;compress;memcpy@/lib/libc.so.6
	20 off 50 start;lock
	70 runnable 10 start;compress
	80 cpu 20 start;compress"

# 3,000 calls of 1 ms in 4 s. Two are named needle, and so is one that lies 60 calls deep.
needles() {
	scripted needles "$(awk 'BEGIN {
		print "0 enter 0 main"
		for (i = 1; i <= 3000; i++) print i, "call 1", i % 1000 == 1 && (i > 1) ? "needle" : "hay"
		for (i = 1; i < 60; i++) print 3400 + i, "enter 0 f" i
		print "3500 call 1 needle"
		for (i = 1; i <= 60; i++) print 3940 + i, "leave 0"
	}')"
}

@test "page: the timeline shows each call where it ran, and waits for the tracer are in no sum" {
	pages small waiting
	play calls
}

@test "page: it holds events, spans, values, stacks and wakers" {
	"$ROOT/build/detailed_trace" bputrace.data
	export_as detailed
	play details
}

@test "page: samples and stalls are on the timeline, with calls or without" {
	scripted service "$SERVICE"
	scripted beneath $'sampled default\n0 call 100 main\n20 cpu 60 main;inner'
	play samples
}

@test "page: the reader switches between CPU and blocked time, of samples and of calls" {
	scripted service "$SERVICE"
	pages small
	play kindsOfTime
}

@test "page: the reader picks threads" {
	scripted service "$SERVICE"
	play threads
}

@test "page: the flame graph, the table and the stalls follow a range that is dragged or typed" {
	scripted service "$SERVICE"
	pages small
	play range
}

@test "page: it opens on the longest stall, which leads to its flame graph" {
	scripted service "$SERVICE"
	play opensOnStalls
}

@test "page: without stalls it opens on the heaviest path, however deep" {
	local path
	path=$(seq -s ';' -f 'f%g' 0 79)
	scripted tall "sampled
		0 cpu 20 main;light
		20 cpu 10 $path;heavy
		30 cpu 20 $path;heavy;memcpy@/lib/libc.so.6"
	play opensOnHeaviestPath
}

@test "page: the user's code, libraries, the runtime and the kernel have their own colours" {
	scripted service "$SERVICE"
	play colors
}

@test "page: the runtime folds, and the flame graph inverts" {
	scripted service "$SERVICE"
	play foldAndInvert
}

@test "page: the table sorts, and leads to callers, callees and the longest call" {
	pages small
	play table
}

@test "page: a search steps through its hits by button and key, and scrolls to each" {
	needles
	play searchSteps
}

@test "page: a search covers modules and marks" {
	scripted service "$SERVICE"
	pages incomplete
	play searchScope
}

@test "page: pointing at a thin hit picks it and not its neighbours" {
	needles
	play thinHit
}

@test "page: the timeline zooms and pans, and the tooltip follows" {
	pages small
	play zoom
}

@test "page: Reset returns to the overview" {
	needles
	pages small
	play reset
}

@test "page: everything works by keyboard, and the keys are listed" {
	scripted service "$SERVICE"
	play keyboard
}

@test "page: no number or control is cut, in any view" {
	scripted service "$SERVICE"
	scripted wide "0 enter 2 $(printf 'a_very_long_name_%.0s' {1..20})
		1 call 999 short
		1000 call 88888888 long
		98765432 leave 0"
	play layout
}

@test "page: marks show in every view, and in a legend that stays" {
	pages incomplete
	play marks
}

# keep_caveats NAME [OPTION]: what report says of bputrace.data goes to NAME.caveats, without its advice.
keep_caveats() {
	{
		"$BPUTRACE" report "${@:2}" 2>&1 >/dev/null | sed -E 's/^bputrace: (bputrace.data: )?//
			s/; (replay shows|-f \+overhead|this is CPU).*//; /^this is CPU time/d
			/^figures with/ { s/.*\((.*)\)/\1/; s/, /\n/g }'
		"$BPUTRACE" report 2>/dev/null | sed -n 's/^# times with \* are //p; s/^# INCOMPLETE: //p'
	} >"$1.caveats"
	export_as "$1"
}

@test "page: it carries every caveat that report gives" {
	sample incomplete
	keep_caveats incomplete
	sample small
	truncate -s 40 bputrace.data/100.dat
	keep_caveats damaged
	sample costly
	keep_caveats costly
	sampled
	keep_caveats broken --format=csv
	tail -n +1 ./*.caveats
	grep -q 'took most of the CPU time of main' costly.caveats
	play reportCaveats
}

@test "page: time off the CPU stays visible when zoomed out" {
	scripted sleepy "$(awk 'BEGIN {
		print "0 enter 0 main"
		for (i = 0; i < 8000; i += 4) print i + 1, "sleep 3"
		print "16000 leave 0"
	}')"
	play sleepsZoomedOut
}

@test "page: an export with --tid or -r says that it is a part, and keeps the trace's clock" {
	pages small
	sample small
	export_as part --tid 101 -r 620us~1ms
	scripted sampled_part "$SERVICE" --tid 100 -r 55ms~
	play part
}

@test "page: awkward names and command lines stay text" {
	awkward_sample
	export_as awkward
	{ echo "$AWKWARD_COMMAND_LINE" && awkward_names; } >expected
	play awkwardText 1100
}

@test "page: past 200,000 calls the shortest are folded, and still counted or marked" {
	sample brief 200005
	export_as brief
	play folded 1100
}

@test "page: the calls that it keeps are the longest, and each lies inside its caller" {
	sample busy 400000
	dump --html | page_data | sed -n '/^"calls":/,/^"paths":/ { s/^\[//p }' >calls
	dump --chrome | awk -F'[:,]' '/"ph":"B"/ { start[depth++] = $2 }
		/"ph":"E"/ { printf "%.0f\n", ($2 - start[--depth]) * 1000 }' | sort -rn |
		awk 'NR <= 200000 { sum += $1 } END { printf "%.0f\n", sum }' |
		is "$(awk -F, '{ sum += $5 } END { printf "%.0f\n", sum }' calls)"
	awk -F, '{ ends[$2] = $4 + $5 } !$2 || ends[$2] <= ends[$2 - 1]' calls | wc -l | is 200000
}

@test "page: past 200,000 samples, neighbours are merged and each stack keeps its sum" {
	sampled $'sampled\n0 cpu 250000 main;first\n250000 cpu 3 main;brief\n250003 cpu 200000 main;last'
	dump --html 2>err | page_data >data
	grep -F 'samples of one stack are merged within steps of 4.096 ms' err
	jq -r '. as {$functions, $stacks} | .samples | group_by(.[5])[] |
		"\($functions[$stacks[.[0][5]][1]].name) \(map(.[6]) | add) \(map(.[4]) | add / 1e6)"' data |
		is $'first 250000 250000\nbrief 3 3\nlast 200000 200000'
}

@test "page: calls nested 100,000 deep, and none at all" {
	sample deep 100000
	dump -o deep.html
	export_as empty -t 1s
	play deepAndEmpty 1100
}
