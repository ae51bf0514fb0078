# shellcheck shell=bash
# Reads the samples in bputrace.data.

# A thread blocks only in the kernel, but it can be pre-empted anywhere.
export NAPPING='nap(;usleep;.*;\[kernel\]|(;.*)?;\[waiting for a CPU\])$'

# stacks [DUMP OPTION...]: a line for each stack, outermost frame first, and its weight.
# The functions beneath [kernel] differ from kernel to kernel, and are left out.
stacks() {
	"$BPUTRACE" dump --flame-graph --samples "$@" 2>/dev/null |
		sed -E 's/(\[kernel\]);[^ ]*(;\[waiting for a CPU\])? ([0-9]+)$/\1\2 \3/'
}

# share WHOLE PART [DUMP OPTION...]: of the stacks that match WHOLE, the percentage that match PART.
share() {
	stacks "${@:3}" | WHOLE=$1 PART=$2 awk '
		{ weight = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["WHOLE"] { whole += weight; part += $0 ~ ENVIRON["PART"] ? weight : 0 }
		END { print whole ? int(100 * part / whole) : -1 }'
}

# at_least PERCENT WHOLE PART [DUMP OPTION...]
at_least() {
	local found

	found=$(share "${@:2}")
	((found >= $1)) && return
	echo "$found% of the stacks with '$2' match '$3', not $1%:" >&2
	stacks "${@:4}" | grep -E -- "$2" | cut -c -400 | head -n 40 >&2
	return 1
}

# heading NAME [REPORT OPTION...]: the first number after "NAME:" in the report.
heading() {
	"$BPUTRACE" report --samples "${@:2}" 2>/dev/null | sed -nE "s/^$1: ([0-9]+).*/\\1/p" | head -n 1
}

# The stacks that tests/programs/sampled.c makes on any CPU, recorded with these modes.
export SHAPES=edges,vdso,kernel,signal,sparse,realigned,generated

check_shapes() {
	local start='^_start;__libc_start_main[^;]*;[^;]*;main;repeat'
	local entering='^\[broken call chain\];handler;\[kernel\]'

	at_least 100 ';tiny(;|$)' "$start;edges;tiny(;getpagesize@plt|;_*getpagesize)?(;\\[kernel\\])?\$"
	at_least 100 ';read_clock' "$start;read_clock"
	at_least 30 ';read_clock' ';read_clock;[^;]*clock_gettime[^;]*;[^;]*(vdso|clock_gettime)'
	at_least 10 ';call_kernel' "$start;call_kernel;syscall;\\[kernel\\]\$"
	at_least 100 ';handler(;burn|$)' "$start;interrupted;.*;\\[signal\\];handler"
	# The kernel enters a handler one register at a time, and a sample in between has no stack.
	at_least 100 ';handler' "$start;interrupted;.*;\\[signal\\];handler|$entering"
	at_least 100 ';realigned' "$start;realigned"
	at_least 100 ';call_generated' "$start;call_generated"
	at_least 20 ';call_generated' ';call_generated;[^;]+$'
	# The first samples are taken before the collector has learnt where the stack ends.
	at_least 1 'sparse' "$start;sparse;burn;spin\$"
	at_least 100 'sparse' "$start;sparse|^\\[broken call chain\\];sparse"
	same "$(stacks | grep -E '(edges|tiny|@plt|clock|handler|burn|spin|generated)' |
		grep -vE "^_start;|sparse|$entering")" ""
}
