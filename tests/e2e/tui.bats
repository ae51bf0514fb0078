#!/usr/bin/env bats
# The TUI, driven through tmux on a trace that uftrace recorded.

load common
load terminal

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -g -pg -pthread -o app "$ROOT/tests/programs/report_tasks.c"
	uftrace record --srcline -d plain ./app plain
	uftrace record -d browser ./app exec

	# Gives the two sessions Chromium's command lines, and adds a third that made no call.
	local flags="--enable-crash-reporter=,built-on-Debian --change-stack-guard-on-fork=enable"
	local ids
	mapfile -t ids < <(sed -n 's/^SESS.* sid=\([0-9a-f]*\) .*/\1/p' browser/task.txt)
	cp "browser/sid-${ids[1]}.map" browser/sid-00000000000000aa.map
	echo "SESS timestamp=99999999.000000000 pid=4194000 sid=00000000000000aa" \
		'exename="/usr/lib/chromium/chrome-headless-shell"' >>browser/task.txt
	cat >browser/bputrace.txt <<-EOF
		bputrace 1
		PROCESS ${ids[0]} /usr/lib/chromium/chromium --headless $flags
		PROCESS ${ids[1]} /proc/self/exe $flags --type=renderer
		PROCESS 00000000000000aa chrome-headless-shell $flags --type=gpu-process
	EOF
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	export LC_ALL=C.UTF-8
}

teardown() {
	close_terminal
}

start() {
	open_terminal tui "$@"
}

@test "tui: one session opens on its graph, with schedule nodes, and q quits" {
	start -d plain --no-sched-preempt -F main
	expect screen 'TOTAL TIME : FUNCTION.*\(1\) app.*\(1\) main.*├─\(1\) work'
	expect screen '└─\(1\) nap.*\(1\) usleep.*\(1\) linux:schedule'
	press q
	expect screen '^exit status 0'
}

@test "tui: what the trace lacks is on the first screen" {
	cp -r plain "$BATS_TEST_TMPDIR/noted"
	printf 'bputrace 1\nNOTE something is missing\n' >"$BATS_TEST_TMPDIR/noted/bputrace.txt"
	start -d "$BATS_TEST_TMPDIR/noted"
	expect screen 'TOTAL TIME : FUNCTION.*something is missing'
}

@test "tui: folding hides a subtree, and a search reaches into it" {
	start -d plain --no-sched -F main
	expect cursor '\(1\) app'
	press j j Enter
	expect cursor '├▶\(1\) work'
	[[ $(screen) != *usleep* ]]
	press / u s l e x BSpace e Enter
	expect cursor '\(1\) usleep'
	press Home C
	expect screen $'▶\\(1\\) main\n\n'
	press E / f i b Enter N N '<'
	expect cursor '\(2\) fib'
	press / n o s u c h Enter
	expect screen "no match for 'nosuch'"
}

@test "tui: keys move between relatives" {
	start -d plain --no-sched -F main
	expect cursor '\(1\) app'
	press l l
	expect cursor '\(1\) work'
	press n
	expect cursor '\(4\) strcmp'
	press k
	expect cursor '\(1\) usleep'
	press u p
	expect cursor '├─\(1\) fib'
}

@test "tui: the report has the figures of the report command, sorts, and leads to callers" {
	start -d plain --no-sched --report
	expect screen '\*TOTAL TIME +SELF TIME +CALLS +FUNCTION'
	expect screen 'report: plain \([0-9]+ functions\)'
	diff <(screen | sed '1d; $d; /^$/d') <("$BPUTRACE" report -d plain --no-sched | sed 1,2d)
	press s s
	expect screen '\*CALLS'
	expect cursor '14  fib'
	press g
	expect screen 'Back-trace.*\(1\) fib.*from work.*from main.*Call Graph.*\(2\) fib'
	press R End G j j j j r
	expect screen '\*CALLS'
	expect cursor '1  work'
}

@test "tui: f chooses columns, and info and help show" {
	start -d plain
	expect cursor '\(1\) app'
	press f j Space Enter
	expect screen 'TOTAL TIME +SELF TIME : FUNCTION'
	press I
	expect screen 'cmdline +: uftrace record --srcline -d plain'
	press h
	expect screen 'Fold or unfold.*Quit'
	press q
	expect screen 'info: plain'
}

@test "tui: Chromium's sessions differ within 80 columns, and one without calls is listed" {
	start -d browser
	expect screen '#1: \[[0-9]+\] app --headless'
	expect screen '#2: \[[0-9]+\] app --type=renderer'
	expect screen '#3: \[4194000\] chrome-headless --type=gpu-process'
	press j j Enter
	expect screen 'no calls in session #3'
	press S k Enter
	expect screen '\(1\) work.*graph: session #2'
	press S End Enter
	expect screen '^exit status 0'
}

@test "tui: it follows a resize, down to a single cell" {
	start -d plain --no-sched -F main
	expect cursor '\(1\) app'
	press End
	terminal resize-window -x 1 -y 1
	terminal resize-window -x 40 -y 5
	expect screen $'^  TOTAL TIME[^\n]*\n[^\n]*\n[^\n]*\n[^\n]*fib\ngraph: [^\n]*100%$'
	terminal resize-window -x 100 -y 40
	expect screen '\(1\) app.*\(1\) usleep'
}

@test "tui: O opens the editor at the function, and an ASCII locale gets ASCII" {
	export LC_ALL=C
	export EDITOR=$BATS_TEST_TMPDIR/editor
	printf '#!/bin/sh\necho "editing $*"\nread -r _\n' >"$EDITOR"
	chmod +x "$EDITOR"
	start -d plain --no-sched -F work
	expect cursor '\(1\) app'
	press j j Enter O
	expect screen 'editing \+[0-9]+ /.*\.c'
	press Enter
	expect cursor '\+>\(1\) fib'
}

@test "tui: without a terminal that can draw it says so" {
	run -1 "$BPUTRACE" tui -d plain
	[[ $output == "bputrace: tui needs a terminal; use graph or report"* ]]
	for type in dumb no-such-terminal; do
		run -1 env TERM=$type script -qec "$(printf '%q' "$BPUTRACE") tui -d plain" /dev/null
		[[ $output == *"tui cannot draw on a terminal of type '$type'"* ]]
	done
}
