#!/usr/bin/env bats
# trace_on, trace_off and --disable keep each call beneath its real callers.

load common
load recording
load plans

SWITCHES=(-T stop@trace_off -T start@trace_on)

# One thread after the other.
replayed() {
	local tid

	for tid in $(sed -nE 's/^TASK.* tid=([0-9]+) .*/\1/p' bputrace.data/task.txt | uniq); do
		"$BPUTRACE" replay --no-event -f none --tid "$tid" 2>/dev/null
	done
}

# The paths of the calls, with how often each was called.
paths() {
	"$BPUTRACE" dump --mermaid --no-event "$@" 2>/dev/null |
		sed -nE 's/ *([0-9]+)_[0-9]+\["(.*)"\] .*\|([0-9]+)\| .*\["(.*)"\];/\1 \2 \4 \3/p' | sort
}

@test "trace_on shows the calls that every thread is in, and trace_off marks those it cuts" {
	build_both switches.c -O0
	for selection in ./switches ./switches-large "-F main -F worker ./switches"; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record --no-libcall "${SWITCHES[@]}" $selection
		same "$(replayed)" 'main() {
  first(); /* children unseen */
  second() {
    inner() {
      start();
      leaf();
    } /* inner */ /* began earlier */
    leaf();
  } /* second */ /* began earlier */
} /* main */ /* children unseen */
worker() {
  idle() {
    leaf();
  } /* idle */ /* began earlier */
} /* worker */ /* began earlier */'
	done
}

@test "switches select the same calls when recording and when reading" {
	build switches.c -O0
	"$BPUTRACE" record -d whole --no-libcall ./switches
	for options in "${SWITCHES[*]}" "--disable -T start@trace_on" "-T stop@trace_off" \
		"--disable -T stop@trace_on -T start@trace_off" "-F leaf --disable -T start@trace_on" \
		"-D 2 ${SWITCHES[*]}" "-H inner ${SWITCHES[*]}" "-N second ${SWITCHES[*]}"; do
		echo "with $options"
		read -ra words <<<"$options"
		"$BPUTRACE" record --no-libcall "${words[@]}" ./switches
		[[ $(paths) ]]
		same "$(paths)" "$(paths -d whole "${words[@]}")"
	done
}

@test "reading with switches marks the calls that are timed from trace_on, and no others" {
	needs_command jq
	build switches.c -O0
	"$BPUTRACE" record --no-libcall --no-event ./switches
	same "$("$BPUTRACE" dump --chrome "${SWITCHES[@]}" |
		jq -r '.traceEvents[] | select(.ph == "E" and (.args.marks or .args.exit)) |
			"\(.name): \(.args.exit // .args.marks)"' | sort)" 'idle: began earlier
inner: began earlier
second: began earlier
worker: began earlier'
}

@test "--trace=off starts stopped, and a later --trace=on or clear takes an option back" {
	build switches.c -O0
	"$BPUTRACE" record --no-libcall -F second --trace=off -T start@trace_on ./switches
	same "$(outline)" 'second .inner ..start ..leaf .leaf'
	same "$(outline --trace=off -T leaf@trace_on)" '..leaf .leaf'
	same "$(outline --trace off --trace=on -N inner -N inner@clear)" "$(outline)"
	"$BPUTRACE" --no-libcall --no-event -F second -T inner@time=1h -T inner@clear=time ./switches | grep -F 'inner() {'
}
