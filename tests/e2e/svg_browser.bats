#!/usr/bin/env bats
# The SVG flame graph's search, reset and keys, in a headless browser.

load common
load export
load ../browser/browser

# WebDriver's codes for these keys.
ENTER=$'\xee\x80\x87' ESCAPE=$'\xee\x80\x8c' RIGHT=$'\xee\x80\x94' DOWN=$'\xee\x80\x95' UP=$'\xee\x80\x93'

setup_file() {
	! command -v chromedriver >/dev/null || browser_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
	browser_stop
}

setup() {
	needs chromedriver
	sampled "sampled
		0 cpu 600 main;serve;parse
		600 cpu 399 main;idle
		999 cpu 1 main;$(seq -s ';' -f 'level%g' 100);reparse"
	dump -o out.svg
	browser_open out.svg
}

teardown() {
	[[ ${BROWSER_URL:-} ]] || return 0
	diff /dev/null <(browser_errors)
}

# press KEYS: a key for each character.
press() {
	webdriver POST /actions "$(jq --null-input --arg keys "$1" '{actions: [{type: "key", id: "keys",
		actions: [$keys | split("")[] | {type: "keyDown", value: .}, {type: "keyUp", value: .}]}]}')"
}

# The name of the frame that shows at the middle of an element, or else the element's id.
seen() {
	browser_run "const box = document.querySelector('$1').getBoundingClientRect();
		const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
		return top.closest('.frame')?.lastChild.textContent ?? top.id"
}

# Of the frames that have a name of five letters, in percent.
widths() {
	browser_run 'return Array.from(document.querySelectorAll(".frame"))
		.filter(frame => frame.lastChild.textContent.length <= 5)
		.map(frame => Math.round(parseFloat(frame.getAttribute("width")))).join(" ")'
}

@test "svg: it opens on its frames, and search steps to a thin, deep hit and back" {
	seen '.frame:nth-child(3) rect' | is parse
	press /PARS
	browser_text '#count' | is '1 of 2 · 60.1% of the width'
	seen '.chosen rect' | is parse
	press "$ENTER"
	browser_text '#count' | is '2 of 2 · 60.1% of the width'
	browser_text '#pointed' | is 'reparse (1.000 ms, 0.10%, 1 sample)'
	seen '.chosen rect' | is reparse
	seen '#search' | is search
	browser_click '#next'
	seen '.chosen rect' | is parse
	browser_click '#previous'
	seen '.chosen rect' | is reparse
	browser_click '#reset'
	widths | is '100 60 60 40'
	browser_run 'return scrollY + document.querySelectorAll(".hit, .chosen").length' | is 0
	browser_click '#search'
	press nothing
	browser_text '#count' | is 'no match'
}

@test "svg: the keys choose a frame, zoom and reset" {
	press "$DOWN$DOWN$RIGHT"
	seen '.chosen rect' | is idle
	press "$ENTER"
	widths | is '100 0 0 100'
	press "$UP"
	seen '.chosen rect' | is main
	press "$ESCAPE"
	widths | is '100 60 60 40'
}

@test "svg: a diff has its legend in view" {
	dump --diff bputrace.data -o diff.svg
	browser_open diff.svg
	browser_text '#legend span' | is '+100% or new
+25%
within noise
-20%
-50%
only in the base, at its time there'
	seen '.frame rect' | is main
}
