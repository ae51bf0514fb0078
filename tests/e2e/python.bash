# shellcheck shell=bash
# For tests of how Python functions are named. They read the samples in bputrace.data.

export PYTHON_PROGRAMS=$ROOT/tests/programs/python
export PYTHONDONTWRITEBYTECODE=1

# place FILE FUNCTION: where it is defined.
place() {
	echo "$PYTHON_PROGRAMS/$1:$(grep -nE "def $2\\(" "$PYTHON_PROGRAMS/$1" | cut -d : -f 1)"
}

# all_stacks [DUMP OPTION...]: a line for each stack, outermost frame first, and its weight.
# shellcheck disable=SC2120 # The tests pass options.
all_stacks() {
	"$BPUTRACE" dump --flame-graph --samples "$@" 2>/dev/null
}

# Reduces stacks to their Python functions' names. A * stands for the native frames between them.
outline() {
	awk -F ';' '{
		sub(/ [0-9]+$/, "")
		line = last = ""
		for (i = 1; i <= NF; i++) {
			name = $i == "[python]" || sub(/ .*:[0-9]+$/, "", $i) ? $i : "*"
			if (name != "*" || last != "*")
				line = line (i > 1 ? " " : "") name
			last = name
		}
		print line
	}'
}

# callers_of FUNCTION: the different outlines that lead to it, of the stacks in the file "stacks".
callers_of() {
	outline <stacks | grep -F " $1" | sed -E "s/ $1( .*)?\$//" | LC_ALL=C sort -u
}

# For a recording of "shapes.py kinds". Only 3.11 enters the evaluator anew for a generator.
check_kinds() {
	local name top='* <module> main kinds'

	all_stacks >stacks
	same "$(callers_of spin | grep -F kinds | sed -E 's/ \* (Cart.__init__|produce)/ \1/
		s/ run .* Handle._run \* root_task( \*)?/ ... root_task/' | LC_ALL=C sort)" "$top * sort_key
$top ... root_task leaf_task
$top Cart.__init__
$top Cart.total Cart.total.<locals>.inner
$top café
$top produce
$top 世界
$top 𠀀"
	for name in kinds spin sort_key produce leaf_task; do
		grep -qF ";$name $(place shapes.py "$name");" stacks
	done
	grep -qE '^_start;.*;Py_(Bytes|Run)Main;.*;PyEval_EvalCode;(.*;)?<module> [^;]*/shapes.py:1;main ' stacks
	grep -qE ';run /[^;]*/asyncio/runners.py:[0-9]+;' stacks
}
