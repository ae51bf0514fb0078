# shellcheck shell=bash
# For tests that must hold under each of the three kinds of plan.

# build_both SOURCE [FLAG...]: builds NAME, and NAME-large with so much code that it is planned by
# entries and returns.
build_both() {
	local name=${1%.*} padding=$BATS_SUITE_TMPDIR/text_padding.o

	[[ -e $padding ]] || gcc -fcf-protection -c "$PROGRAMS/text_padding.c" -o "$padding"
	build "$@" "$padding"
	mv "$name" "$name-large"
	build "$@"
}

# expect_tree ROOT EXPECTED [OPTION...] -- COMMAND...
# The command runs unharmed, and ROOT's calls are as expected. The summary must match SUMMARY, and
# be empty without it.
expect_tree() {
	echo "recording ${*:3}"
	record_unharmed "${@:3}"
	same "$(tree -F "$1")" "$2"
	# shellcheck disable=SC2053
	[[ $(remarks) == ${SUMMARY:-} ]]
}

# in_each_plan ROOT EXPECTED PROGRAM [ARGUMENT...]
in_each_plan() {
	expect_tree "$1" "$2" -F "$1" -- "./$3" "${@:4}"
	expect_tree "$1" "$2" -- "./$3" "${@:4}"
	expect_tree "$1" "$2" -- "./$3-large" "${@:4}"
}

# The trace on one line, with a dot for each level: "main .child ..grandchild".
# shellcheck disable=SC2120
outline() {
	tree "$@" | sed 's/  /./g' | paste -sd ' '
}

# recorded OUTLINE ARGUMENT...: recording with these arguments gives this outline and no summary.
recorded() {
	echo "recording ${*:2}"
	"$BPUTRACE" record "${@:2}" >/dev/null 2>summary || { cat summary && return 1; }
	same "$(outline)$(remarks)" "$1"
}

# Attaches to a command that makes a round of calls for each line of input, and records one round.
# record_round [OPTION...] -- COMMAND...
record_round() {
	local options=() target

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	rm -f input output summary
	mkfifo input
	# shellcheck disable=SC2016
	start bash -c 'exec "$@" <input >output' - "${@:2}"
	target=$PID
	exec 8>input
	echo >&8
	eventually test -s output
	start "$BPUTRACE" record -p "$target" --max-overhead=off "${options[@]}" 2>summary 8>&-
	eventually grep -q 'recording 1 thread' summary
	echo >&8
	exec 8>&-
	wait "$PID"
}
