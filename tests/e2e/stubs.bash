# shellcheck shell=bash
# For tests of stubs, which must not pass on the fallback to uprobes.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	[[ $(uname -m) == x86_64 ]] || skip "stubs exist only for x86-64"
	needs_bpf
}

# How many hits took no trap.
stub_hits() {
	"$BPUTRACE" info | awk '/^# hits / { print $4 }'
}

# with_stubs [OPTION...] -- COMMAND...: the command runs unharmed, and not on uprobes alone.
with_stubs() {
	echo "recording $*"
	record_unharmed "$@"
	(($(stub_hits) > 0))
}

# counts FUNCTION...: how many calls of each there are in the trace.
counts() {
	"$BPUTRACE" report --no-event -f call ${TID:+--tid "$TID"} 2>/dev/null | awk -v names="$*" '
		{ calls[$2] = $1 }
		END { for (i = 1; i <= split(names, name); i++) printf "%s%d", (i > 1 ? " " : ""), calls[name[i]] }'
}

# The calls with their marks and ends, and without times.
marked_tree() {
	"$BPUTRACE" replay --no-event -f none "$@" 2>/dev/null | sed '\|^ */\* ~|d; /^task: /d'
}
