# shellcheck shell=bash
# For tests that record. Each runs in its own directory, and what it started is ended afterwards.

PROGRAMS=$ROOT/tests/programs
STARTED=()

needs_bpf() {
	local verdict=$BATS_SUITE_TMPDIR/doctor

	[[ -e $verdict ]] || "$BPUTRACE" doctor 2>"$verdict" >/dev/null || true
	[[ ! -s $verdict ]] || cannot_run "$(<"$verdict")"
}

needs_command() {
	command -v "$1" >/dev/null || cannot_run "$1 is not installed"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_bpf
}

teardown() {
	local pid

	for pid in "${STARTED[@]}"; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
		# A JIT writes its perf map to /tmp, whatever TMPDIR says.
		[[ ! -e /tmp/perf-$pid.map ]] || rm -f "/tmp/perf-$pid.map"
	done
}

# build SOURCE [FLAG...]: compiles tests/programs/SOURCE into this directory, without its extension.
# COMPILER overrides gcc or g++.
build() {
	local compiler=gcc

	[[ $1 == *.c ]] || compiler=g++
	"${COMPILER:-$compiler}" -O2 -pthread -Wall -Wextra -Werror "$PROGRAMS/$1" -o "$(basename "${1%.*}")" "${@:2}"
}

# Runs a command in the background and sets PID.
start() {
	"$@" 3>&- &
	PID=$!
	STARTED+=("$PID")
}

# Repeats a command until it succeeds, for up to PATIENCE seconds or a minute.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-60}))

	until "$@"; do
		((SECONDS < deadline)) || { echo "never came true: $*" >&2 && return 1; }
		sleep 0.05
	done
}

# Turns replay text on stdin into one indented name for each call.
as_tree() {
	sed -nE 's/^[^|]*\[ *[0-9]+\] \| ( *[^ }/].*)\(\)(;| \{).*$/\1/p'
}

# tree [REPLAY OPTION...]: the calls in bputrace.data.
tree() {
	"$BPUTRACE" replay --no-event "$@" 2>/dev/null | as_tree
}

# blank_side_files FILE...: zeroes their records. The trace lists its files' sizes, so those stay.
blank_side_files() {
	local file size

	for file; do
		[[ -e $file ]] || continue
		size=$(stat -c %s "$file")
		truncate -s 16 "$file"
		truncate -s "$size" "$file"
	done
}

# forget_costs DIRECTORY: leaves the cost of tracing in the trace's self times, and flags nothing.
forget_costs() {
	sed -i 's/^COST /NONE /' "$1/bputrace.txt"
	blank_side_files "$1"/*.costs
}

# count_calls PATH [REPLAY OPTION...]: how many calls have a path that ends in, say, main/work.
count_calls() {
	"$BPUTRACE" replay --no-event "${@:2}" 2>/dev/null | awk -v wanted="/$1" '
		match($0, /\[ *[0-9]+\] \| /) {
			tid = substr($0, RSTART, RLENGTH)
			call = substr($0, RSTART + RLENGTH)
			if (!sub(/\(\)(;| \{).*$/, "", call))
				next
			match(call, /^ */)
			path = paths[tid, RLENGTH / 2] = paths[tid, RLENGTH / 2 - 1] "/" substr(call, RLENGTH + 1)
			count += substr(path, length(path) - length(wanted) + 1) == wanted
		}
		END { print count + 0 }'
}

# same ACTUAL EXPECTED
same() {
	diff -u --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1")
}

# The summary, less what tracing cost and what was sampled, which depend on the machine and its load.
remarks() {
	sed '/threads waited/d; /tracing cost the target/d; /CPU time beneath the traced calls/d' summary
}

# Records a command, and checks that its output and exit status equal those of an untraced run.
# record_unharmed [OPTION...] -- COMMAND...
record_unharmed() {
	local options=() plain traced plain_status=0 traced_status=0

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	shift
	plain=$("$@") || plain_status=$?
	traced=$("$BPUTRACE" record "${options[@]}" -- "$@" 2>summary) || traced_status=$?
	cat summary >&2
	same "$traced_status: $traced" "$plain_status: $plain"
}
