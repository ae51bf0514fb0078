#!/usr/bin/env bats
# dump's SVG flame graph, used with a mouse in headless Chromium. page.bats has the page.

load common
load export
load ../browser/browser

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

@test "svg: calls nested 100,000 deep, and none at all" {
	sample deep 100000
	show out.svg
	browser_run 'return document.querySelector("tspan").textContent' | grep -F '10000 widest of 100000'
	show empty.svg -t 1s
	browser_run 'return document.querySelectorAll("parsererror, .frame").length' | is 0
}

@test "svg: awkward names and command lines stay text" {
	awkward_sample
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
