# shellcheck shell=bash
# Copies of tests/programs/call_loop.c that take turns, each under a tracer of its own.
# shellcheck source=common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

declare -A WORKER ORDERS ANSWERS TRACER

# Usage: start_worker NAME THREADS FLAG... Each has its own file, so that no probe is shared.
start_worker() {
	local name=$1 threads=$2 orders answers

	shift 2
	cc -o "$name" "$ROOT/tests/programs/call_loop.c" -pthread "$@"
	rm -f "$name".{in,out}
	mkfifo "$name".{in,out}
	"./$name" "$threads" <"$name.in" >"$name.out" &
	WORKER[$name]=$!
	STARTED+=($!)
	exec {orders}>"$name.in" {answers}<"$name.out"
	ORDERS[$name]=$orders
	ANSWERS[$name]=$answers
	work "$name" 1 >/dev/null
}

# Prints the nanoseconds of CPU that a worker takes for so many rounds.
work() {
	echo "$2" >&"${ORDERS[$1]}"
	head -n 1 <&"${ANSWERS[$1]}"
}

# Usage: start_tracer NAME READY COMMAND... Returns once the command has printed READY.
start_tracer() {
	local name=$1 ready=$2

	shift 2
	: >"$name.log"
	"$@" <&0 >>"$name.log" 2>&1 &
	TRACER[$name]=$!
	STARTED+=($!)
	until grep -q "$ready" "$name.log"; do
		kill -0 "${TRACER[$name]}" || { cat "$name.log" >&2 && exit 1; }
		sleep 0.01
	done
}

start_bputrace() {
	start_tracer "$1" 'Ctrl-C stops' "$BPUTRACE" record -d "$1.data" --max-overhead=off \
		-p "${WORKER[$1]}" "${@:2}"
}

# Usage: start_bpftrace NAME FUNCTION... It counts their entries and returns.
start_bpftrace() {
	local name=$1 entries returns

	shift
	entries=$(printf ",uprobe:$PWD/$name:%s" "$@")
	returns=${entries//uprobe/uretprobe}
	start_tracer "$name" attached bpftrace -B none -p "${WORKER[$name]}" -e \
		"${entries#,} { @in = count(); } ${returns#,} { @out = count(); }
		interval:ms:10 /!@told/ { @told = 1; printf(\"attached\\n\"); }"
}

tracer_cpu_ns() {
	cat /proc/"${TRACER[$1]}"/task/*/schedstat | awk '{ ns += $1 } END { printf "%.0f", ns }'
}

stop_tracer() {
	local program

	program=$(<"/proc/${TRACER[$1]}/comm")
	kill "${TRACER[$1]}"
	# bpftrace 0.17 misses a signal unless it interrupts its epoll_wait().
	while [[ $program == bpftrace ]] && kill "${TRACER[$1]}" 2>/dev/null; do
		sleep 0.1
	done
	wait "${TRACER[$1]}" || true
}

stop_worker() {
	kill "${WORKER[$1]}"
	wait "${WORKER[$1]}" || true
}

# Prints the file offsets of the addresses on its input, which lie in the code of this file.
file_offsets() {
	local offset start address

	read -r offset start < <(readelf -lW "$1" | awk '$1 == "LOAD" && / E / { print $2, $3; exit }')
	while read -r address; do
		echo $((address - start + offset))
	done
}
