#!/usr/bin/env bats
# Code that a JIT lists in a perf map or a jitdump.

load common
load recording
load javascript

setup_file() {
	cd "$BATS_FILE_TMPDIR" && build toy_jit.c -O0 -fno-stack-protector
}

# start_jit STEP...: starts it as far as its "wait", and sets JIT and MAP.
start_jit() {
	rm -f go output
	start "$BATS_FILE_TMPDIR/toy_jit" "$@" >output
	JIT=$PID
	MAP=/tmp/perf-$JIT.map
	eventually grep -q waiting output
}

# Samples the rest of its steps. The files that it wrote are gone before the trace is read.
sample_jit() {
	rm -f summary
	start "$BPUTRACE" record -g -p "$JIT" 2>summary
	eventually grep -q recording summary
	touch go
	wait "$PID"
	rm -f "/tmp/perf-$JIT.map" jit-*.dump
}

# What ran in generated code under each caller, as CALLER;NAME.
names() {
	stacks | grep -vE 'nanoseconds|;run [0-9]+$' | sed -nE 's/.*;(r[a-z]+_[ab]);run(;.*) [0-9]+$/\1\2/p' |
		sort -u | paste -sd ' '
}

@test "a jitdump names a reused address as it was at the time, and follows a move" {
	start_jit dump stale@0 first@0 wait run_a second@0 rerun_a move run_b
	sample_jit
	same "$(names)" "rerun_a;second run_a;first run_b;second"
}

@test "a launched program's jitdump is found" {
	"$BPUTRACE" record -g -- "$BATS_FILE_TMPDIR/toy_jit" dump first@0 run_a move third@0 rerun_a
	same "$(names)" "rerun_a;third run_a;first"
}

@test "a perf map names a reused address as it was at the time, or not at all" {
	start_jit map stale@0 first@0 wait run_a second@0 rerun_a
	sample_jit
	same "$(names | sed -E 's/[a-z_]+;\[[a-z]+\] //g')" "rerun_a;second run_a;first"
}

@test "a line that is written late names the samples before it" {
	start_jit map wait run_b 'late, with spaces@1'
	sample_jit
	same "$(names)" "run_b;late, with spaces"
}

@test "code that is never sampled stays out of the trace" {
	start_jit map used@0 never_sampled@1 wait run_a
	sample_jit
	same "$(names)" "run_a;used"
	grep -q used bputrace.data/samples.side
	run ! grep never_sampled bputrace.data/samples.side
}

@test "a perf map is read in the target's namespaces, under its pid there" {
	cp "$BATS_FILE_TMPDIR/toy_jit" .
	start unshare --pid --fork --kill-child --mount \
		sh -c 'mount -t tmpfs none /tmp && exec ./toy_jit map contained@0 wait run_a' >output
	eventually grep -q waiting output
	JIT=$(pgrep --parent "$PID")
	[[ -s /proc/$JIT/root/tmp/perf-1.map ]]
	sample_jit
	same "$(names | sed 's/.*;//')" contained
}

@test "a perf map that is a link, a FIFO, another user's or left over is not read" {
	for trick in symlink hardlink fifo owner age; do
		start_jit map secret@0 wait run_a
		case $trick in
		symlink) mv "$MAP" private && ln -s "$PWD/private" "$MAP" ;;
		hardlink) ln "$MAP" "$MAP.other" ;;
		fifo) rm "$MAP" && mkfifo "$MAP" ;;
		owner) chown 12345 "$MAP" ;;
		age) touch --date yesterday "$MAP" ;;
		esac
		sample_jit
		rm -f "$MAP.other"
		same "$(names)" "run_a;[unknown]"
		[[ $trick == age ]] || grep -F "$MAP" summary
	done
}

@test "damage in a perf map costs only the damaged lines" {
	start_jit map $'bell\a@0' wait run_a
	line=$(<"$MAP")
	printf 'nonsense\n\nffffffffffffffff 10 wraps\n1 1 %05000d\n0x%s\r\n1 1 cut' 0 "$line" >"$MAP"
	sample_jit
	same "$(names)" 'run_a;bell\x07'
}
