#!/usr/bin/env bats
# A view refuses what it cannot show, and says so when an option has no effect.

load common
load shop

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$ROOT/tests/traces/calls-v1" calls
	cp -r "$ROOT/tests/traces/samples-v1" samples
}

# refused MESSAGE ARGUMENT...
refused() {
	fails_with "$1" "$BPUTRACE" "${@:2}"
}

# noted MESSAGE ARGUMENT...: the command succeeds, and that is among its notices.
noted() {
	"$BPUTRACE" "${@:2}" >printed 2>said
	cat said
	grep -qF "bputrace: $1" said
}

@test "views: a bad range, task, directory or format" {
	refused "*the time range '2ms~1ms' ends before it starts; *" replay -d calls -r 2ms~1ms
	refused '--tid names no task; *' replay -d calls --tid ,
	refused '*missing is not a directory; *' replay -d calls --with-syms missing
	refused "--format: 'json' is not a known value; use one of normal, html" replay -d calls --format json
	refused "unexpected argument 'now'; leave it out" doctor now
}

@test "views: a function or location that the trace lacks" {
	refused "calls shows no call to 'zzz'; give a name as *" graph -d calls zzz
	refused "-L 'main.c' matches nothing in calls; record with --srcline*" replay -d calls -L main.c
	refused '*a location takes no action but hide; *' replay -d calls -L main.c@depth=1
	noted "-N 'zzz' matches nothing in calls" replay -d calls -N zzz
	noted 'calls shows no calls' graph -d calls -t 100s
}

@test "views: options that exclude each other" {
	refused "--task shows no single function; leave out --task or 'main'" graph -d calls --task main
	refused 'graph --task shows no samples; *' graph -d samples --task --samples
	refused 'JSON and CSV have no room for the trees of -g; *' report -d samples -g --csv
	refused '-g draws a tree for each symbol, *; add symbol to *' report -d samples -g --sort dso
}

@test "views: a list of samples' names that is empty, or partly wrong" {
	refused "--dsos names nothing; give a list with ',' between its items" report -d samples --dsos ' , '
	refused '*it needs a value; write --symbols *' report -d samples --symbols
	noted "--comms: the samples of samples have no thread named 'zzz'" report -d samples --comms node,zzz
	grep -q ' uv_run$' printed
}

@test "views: an option without effect is named" {
	noted '-t, -Z and -C have no effect on samples' report -d samples -t 1ms
	noted '--avg-total and --avg-self have no effect with -f' report -d calls --avg-self -f call
	noted '--sample-time has an effect only on --flame-graph' dump -d calls --chrome --sample-time 1ms
	noted '--libname has an effect only on replay and live' report -d calls --libname
	noted 'this format leaves out the samples in samples' dump -d samples
	noted 'samples has samples and no calls; bputrace report -g shows them' replay -d samples
	echo '-D 1' >calls/default.opts
	noted 'ignoring -D in calls/default.opts' replay -d calls
}

@test "views: a file that cannot be read or written" {
	refused 'cannot write missing/out.json: No such file or directory; *' dump -d calls -o missing/out.json
	rm calls/task.txt
	ln -s task.txt calls/task.txt
	refused 'cannot read calls/task.txt: Too many levels of symbolic links; *' replay -d calls
}
