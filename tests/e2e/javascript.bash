# shellcheck shell=bash
# For tests of how generated code is named. They read the samples in bputrace.data.

export SCRIPTS=$ROOT/tests/programs/node

use_node() {
	echo "node $1"
	NODE=$("$ROOT/scripts/fetch-node" "$1") || cannot_run "node $1 could not be fetched"
}

sample_node() {
	"$BPUTRACE" record -g -- "$NODE" "$@" 2>summary
}

# Each distinct stack, outermost frame first, and its count. Time in the kernel goes to its caller.
stacks() {
	"$BPUTRACE" dump --flame-graph 2>/dev/null | sed -E "s|$SCRIPTS/||g; s|/[^; ]*/(tiny_calls.js)|\1|g; s/;\[kernel\]( [0-9]+)$/\1/"
}

# samples_matching REGEX: how many samples have such a stack.
samples_matching() {
	stacks | WANTED=$1 awk '{ count = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["WANTED"] { total += count } END { print total + 0 }'
}

# share_is PART WHOLE LOWEST HIGHEST, in percent.
share_is() {
	echo "$1 of $2 samples: $(($1 * 1000 / $2)) per mille"
	(($2 >= 100 && $1 * 100 >= $3 * $2 && $1 * 100 <= $4 * $2))
}

# lacks_frames FRAME...: prints those that are in no stack.
lacks_frames() {
	stacks | sed -E 's/ [0-9]+$//' | tr ';' '\n' | sort -u >frames
	printf '%s\n' "$@" | grep -vxFf frames || true
}

# What the comments in names.js promise.
commented_names() {
	grep -n '// is ' "$SCRIPTS/names.js" | sed -E 's|^([0-9]+):.*// is (.*)|\2 names.js:\1|'
}

check_names() {
	local names part=-a-long-enough-part

	mapfile -t names < <(commented_names)
	same "$(lacks_frames "${names[@]}" "cons /cons$part$part-é世.js:1" "sliced /sliced$part.js:2" \
		"thin /thin$part.js:1" "external /external.js:2000001" "large /large.js:100001" \
		"endings /endings.js:6" "shifted /shifted.js:41" "crowded /crowded.js:1" \
		"evaluated <eval>:2" "labelled label.js:1" forEach)" ""
}

# In tiny_calls.js, no sample may skip a function or show one twice.
check_tiny_calls() {
	local outer='outer tiny_calls.js:17' caller='caller tiny_calls.js:10' callee='callee tiny_calls.js:5'
	local in_callee

	in_callee=$(samples_matching "$callee")
	share_is "$in_callee" "$(samples_matching "$outer")" 20 100
	same "$(samples_matching "$outer;$caller;$callee")" "$in_callee"
	same "$(samples_matching "$callee;call|$caller;$caller")" 0
	share_is "$(samples_matching "$outer;.*\[js\]")" "$(samples_matching "$outer")" 0 2
}
