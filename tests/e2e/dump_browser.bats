#!/usr/bin/env bats
# dump's page and SVG flame graph, used with a mouse in headless Chromium.

load common
load export
load ../browser/browser

# The middle of the first rows of a chart, in pixels.
HEADING=34 ROW0=54 ROW1=74 ROW2=94
TIMELINE='#view-timeline canvas'

setup_file() {
	! command -v chromedriver >/dev/null || browser_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
	browser_stop
}

setup() {
	needs chromedriver
}

teardown() {
	[[ ${BROWSER_URL:-} ]] || return 0
	diff /dev/null <(browser_errors)
}

# show FILE [OPTION...]
show() {
	dump -o "$@"
	browser_open "$1"
}

# pointed_at SELECTOR X Y: the name in the tooltip.
pointed_at() {
	browser_mouse "$@"
	browser_text '#tooltip:not([hidden]) b'
}

@test "html: the timeline shows each call where it ran" {
	sample small
	show out.html
	browser_text '#title' | is 'app --serve'
	browser_text '#summary' | grep -F '1.000 ms · 8 calls · 2 threads'
	pointed_at "$TIMELINE" 15 $ROW1 | is parse
	browser_text '#tooltip div' | is $'total 100.000 µs · self 100.000 µs · at 100.000 µs\napp'
	pointed_at "$TIMELINE" 25 $ROW1 | is ''
	pointed_at "$TIMELINE" 43 $ROW2 | is 'linux:schedule (pre-empted)'
	pointed_at "$TIMELINE" 70 174 | is linux:schedule

	# The canvas is painted there too, and not between the calls.
	pixel="const canvas = document.querySelector('$TIMELINE');
		const at = x => canvas.getContext('2d').getImageData(canvas.width * x, $ROW1, 1, 1).data.join();"
	browser_run "$pixel return at(0.25)" | is 255,255,255,255
	[[ $(browser_run "$pixel return at(0.18)") != 255,255,255,255 ]]
}

@test "html: a wait for the tracer is on the timeline, and in no duration or count" {
	sample waiting
	show out.html
	browser_text '#summary' | grep -F '3 calls'
	pointed_at "$TIMELINE" 40 $ROW2 | is bputrace:wait
	browser_text '#tooltip div' | is '500.000 µs spent waiting for bputrace · at 160.000 µs'
	pointed_at "$TIMELINE" 40 $ROW1 | is quick
	browser_text '#tooltip div' | is 'total 20.000 µs · self 20.000 µs · at 150.000 µs
not counting 500.000 µs spent waiting for bputrace
app'
	browser_run "document.querySelector('#tab-functions').click(); return 0" >/dev/null
	browser_text '#rows td:first-child' | is $'main\nslow\nquick'
}

@test "html: the timeline zooms, pans, resets and collapses" {
	sample small
	show out.html
	browser_mouse "$TIMELINE" 15 $ROW1 wheel -1000
	pointed_at "$TIMELINE" 80 $ROW1 | is parse
	browser_click '#reset'
	pointed_at "$TIMELINE" 80 $ROW1 | is work
	browser_mouse "$TIMELINE" 53 $ROW2 double-click
	browser_text '#selection b' | is step
	pointed_at "$TIMELINE" 10 $ROW2 | is step
	browser_mouse "$TIMELINE" 20 $ROW0 drag 600
	pointed_at "$TIMELINE" 10 $ROW2 | is ''
	browser_type '#view-timeline' ssssssssssss
	pointed_at "$TIMELINE" 15 $ROW1 | is parse
	browser_mouse "$TIMELINE" 50 $HEADING click
	pointed_at "$TIMELINE" 70 $ROW1 | is work
	browser_text '#tooltip div' | grep -F 'total 200.000 µs'
}

@test "html: the flame graph merges calls, and the table sorts, filters and leads to a call" {
	sample small
	show out.html
	browser_click '#tab-flame'
	pointed_at '#view-flame canvas' 4 $ROW2 | is step
	browser_text '#tooltip div' | grep -F 'total 80.000 µs · self 80.000 µs · 2 calls · 6.7%'

	browser_click '#tab-functions'
	browser_text 'tbody tr:nth-child(2)' | tr '\t' '|' |
		is 'work|app|2|800.000 µs|570.000 µs|400.000 µs|200.000 µs|600.000 µs'
	browser_click 'th:nth-child(5)'
	browser_text 'td:nth-child(5)' | cut -d. -f1 | xargs | is '570 300 100 100 80 50'
	browser_click 'th:nth-child(5)'
	browser_text 'td:nth-child(5)' | cut -d. -f1 | xargs | is '50 80 100 100 300 570'
	browser_type '#search' STE
	browser_text 'td:first-child' | is step
	browser_text '#matches' | is '2 calls of 1 function'
	browser_click 'tbody tr'
	pointed_at "$TIMELINE" 10 $ROW2 | is step
	browser_text '#tooltip div' | grep -F 'total 60.000 µs'
}

@test "html: marks, losses and open calls are shown" {
	sample incomplete
	show out.html
	browser_text '#notices li' | grep -c -e '7 records were lost' -e 'still open' | is 2
	pointed_at "$TIMELINE" 50 $HEADING | is 'LOST 7 records'
	browser_mouse "$TIMELINE" 25 $ROW1
	browser_text '#tooltip .warning' | is 'children unseen'
	browser_mouse "$TIMELINE" 25 $ROW0
	browser_text '#tooltip .warning' | is 'still open'
}

@test "html: past 200,000 calls the shortest are folded, and still counted" {
	sample busy 400000
	show out.html
	browser_text '#notices li' | grep -F '200000 longest of 400000 calls'
	browser_run 'return trace.functions.reduce((sum, f) => sum + f.calls, 0)' | is 400000

	# They are the longest, and each lies inside its caller.
	dump --chrome | awk -F'[:,]' '/"ph":"B"/ { start[depth++] = $2 }
		/"ph":"E"/ { printf "%.0f\n", ($2 - start[--depth]) * 1000 }' | sort -rn |
		awk 'NR <= 200000 { sum += $1 } END { printf "%.0f\n", sum }' |
		is "$(browser_run 'return trace.calls.reduce((sum, call) => sum + call[4], 0)')"
	browser_run 'const ends = [];
		return trace.calls.filter(([, depth, , start, total]) => {
			ends[depth] = start + total;
			return depth === 0 || ends[depth] <= ends[depth - 1];
		}).length' | is 200000
}

@test "html: a caller's tooltip counts the calls folded into it" {
	sample brief 200005
	show out.html
	pointed_at "$TIMELINE" 50 $ROW0 | is main
	browser_text '#tooltip .warning' | is '6 short calls folded into it'
}

@test "html and svg: calls nested 100,000 deep, and none at all" {
	sample deep 100000
	show out.html
	browser_run 'document.getElementById("view-timeline").scrollTop = 99999 * 20 - 2000'
	pointed_at "$TIMELINE" 50 $ROW0 | is recurse
	browser_text '#tooltip div' | grep -F 'total 202.000 µs'
	show out.svg
	browser_run 'return document.querySelector("tspan").textContent' | grep -F '10000 widest of 100000'
	show empty.html -t 1s
	browser_text '#summary' | grep -F '0 calls'
	show empty.svg -t 1s
	browser_run 'return document.querySelectorAll("parsererror, .frame").length' | is 0
}

@test "html and svg: awkward names and command lines stay text" {
	awkward_sample
	show out.html
	browser_run 'return document.title' | is "$AWKWARD_COMMAND_LINE · bputrace"
	browser_click '#tab-functions'
	browser_text 'td:first-child' | is "$(awkward_names)"
	show out.svg
	browser_run 'return Array.from(document.querySelectorAll(".frame text"), e => e.textContent).join("\n")' |
		is "$(awkward_names)"

	sample named <<<$'not\xef\xbf\xbfxml'
	show other.svg
	browser_run 'return document.querySelector(".frame text").textContent' | is 'not\xef\xbf\xbfxml'
}

@test "svg: frames are as wide as their time, and a click zooms" {
	sample small
	show out.svg
	frames='return Array.from(document.querySelectorAll(".frame"), frame =>
		frame.firstChild.textContent + " " + ["x", "width"].map(name =>
			Math.round(parseFloat(frame.getAttribute(name)))).join(" ")).join("\n")'
	browser_run "$frames" | is 'main (1.000 ms, 83.33%, 1 call) 0 83
work (600.000 us, 50.00%, 1 call) 0 50
step (80.000 us, 6.67%, 2 calls) 0 7
linux:schedule (pre-empted) (50.000 us, 4.17%, 1 call) 7 4
parse (100.000 us, 8.33%, 1 call) 50 8
work (200.000 us, 16.67%, 1 call) 83 17
linux:schedule (100.000 us, 8.33%, 1 call) 83 8'
	browser_click '.frame:nth-child(6) rect'
	browser_run "$frames" | awk '{ print $NF }' | xargs | is '0 0 0 0 0 100 50'
}

@test "html: samples open on the flame graph, and the table leads to a function's widest frame" {
	sampled
	show out.html
	browser_text '#summary' | grep -F '20.000 ms of CPU time · 20 samples · 2 threads'
	browser_text '[role=tab]' | is $'Flame graph\nFunctions'
	pointed_at '#view-flame canvas' 20 $ROW2 | is 'handler /srv/app.js:42'
	browser_text '#tooltip div' | is $'total 8.000 ms · self 2.000 ms · 8 samples · 40.0%\n[js]'
	browser_click '#tab-functions'
	browser_text '#columns button' | is $'Function\nModule\nSamples\nTotal\nSelf'
	browser_click '#rows tr'
	browser_text '#selection' | grep -F '13 samples · 65.0%'
}

@test "html: a sampled frame is on the timeline as an estimate, and not in the table" {
	sampled $'sampled default\n0 call 100 main\n20 cpu 60 main;inner'
	show out.html
	pointed_at "$TIMELINE" 50 $ROW1 | is '~ inner'
	browser_text '#tooltip div' | is $'estimated from samples · at 19.500 ms\napp'
	browser_text '#summary' | grep -F '100.000 ms · 1 call · 1 thread'
	browser_run 'showView("functions")'
	browser_text '#rows td:first-child' | is main
}
