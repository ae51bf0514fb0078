#!/usr/bin/env bats
# Python frames in the stacks of a CPython that was given no flag for it.

load common
load recording
load service
load python

SHAPES=$PYTHON_PROGRAMS/shapes.py
SERVER=$PYTHON_PROGRAMS/http_server.py

# use_python debian|libpython|VERSION: sets PYTHON.
use_python() {
	echo "python: $1"
	case $1 in
	debian) PYTHON=/usr/bin/python3 ;;
	libpython)
		# shellcheck disable=SC2046
		build python/embedded.c $(pkg-config --libs python3-embed)
		PYTHON=$PWD/embedded
		export PYTHONHOME=/usr
		;;
	*)
		# Only optional modules need its dependencies, which take most of the time to install.
		PYTHON=$("$ROOT/scripts/fetch-conda" python "$1" --no-deps)/bin/python3 ||
			cannot_run "python $1 could not be fetched"
		;;
	esac
}

check_build() {
	use_python "$1"
	"$BPUTRACE" record -g -- "$PYTHON" "$SHAPES" kinds generated forked threads deep 2>summary
	cat summary
	check_kinds
	same "$(grep -oE ';made_[0-9]+ made_[0-9]+.py:1;spin' stacks | sort -u)" \
		"$(for number in {10..19}; do echo ";made_$number made_$number.py:1;spin"; done)"
	for name in first_worker second_worker; do
		same "$(callers_of "$name" | sed 's/ \*//g')" '* Thread._bootstrap Thread._bootstrap_inner Thread.run'
	done
	same "$(callers_of in_child)" '* <module> main forked'
	same "$(callers_of spin | grep descend)" "* [python]$(printf ' descend%.0s' {1..254})"
	same "$(grep -c 'Python functions' summary)" 0
	# What runs after asyncio.run() is in no turn of its loop.
	same "$("$BPUTRACE" stalls | grep -oE ' (leaf_task|generated|forked) ' | sort -u)" ' leaf_task '
}

@test "Debian's python3: every kind of frame has its name, file, line and callers" {
	check_build debian
}

@test "so has a program that links to libpython" {
	check_build libpython
}

@test "so has conda-forge's 3.12" {
	check_build 3.12
}

@test "so has conda-forge's 3.13" {
	check_build 3.13
}

@test "so has conda-forge's 3.14, without the GIL" {
	check_build '3.14.*=*_cp314t'
}

@test "so has conda-forge's 3.15" {
	check_build 3.15
}

has_seen_service() {
	all_stacks >stacks
	grep -q first_worker stacks && grep -q second_worker stacks && all_stacks --off-cpu | grep -q ';nap '
}

child_of() {
	SERVICE=$(pgrep -P "$1")
}

@test "an attach names running and sleeping threads, also in a pid namespace" {
	use_python debian
	start unshare --pid --fork --kill-child "$PYTHON" "$SHAPES" serve >output
	eventually grep -q ready output
	child_of "$PID"
	attach -g --off-cpu
	eventually has_seen_service
	detach
	all_stacks --off-cpu >stacks
	same "$(callers_of nap)" '* <module> main serve'
	# That thread has not run since before the attach.
	outline <stacks | grep -E ' Thread.run( \*)? stuck Event.wait Condition.wait \*$'
}

@test "the stack of a traced call has its Python callers" {
	use_python debian
	"$BPUTRACE" record -F getppid -T getppid@stack -- "$PYTHON" "$SHAPES" ask
	same "$("$BPUTRACE" replay | grep -oE 'at \S+ \S+\.py:[0-9]+')" "at ask $(place shapes.py ask)
at main $(place shapes.py main)
at <module> $SHAPES:1"
}

@test "a trace of calls has Python's samples beneath them without being asked" {
	use_python debian
	"$BPUTRACE" record -F Py_RunMain -D 1 -- "$PYTHON" "$SHAPES" long_spin
	"$BPUTRACE" replay --no-event | grep -E "~[0-9]+% long_spin $(place shapes.py long_spin) "
}

stall() {
	local before

	before=$(wc -l <stalls.out)
	curl -s --noproxy '*' "http://127.0.0.1:$(<port)/$1" >/dev/null
	eventually has_lines stalls.out $((before + 1))
}

@test "a stall of asyncio is blamed on the user's own function, not on a library's" {
	use_python debian
	mkdir site-packages
	printf '%s\n' 'import time' 'def crunch(seconds):' '  end = time.thread_time() + seconds' \
		'  while time.thread_time() < end: sum(range(1000))' >site-packages/slow_package.py
	PYTHONPATH=$PWD/site-packages start "$PYTHON" "$SERVER" >port
	SERVICE=$PID
	eventually has_lines port 1
	start "$BPUTRACE" stalls -p "$SERVICE" -t 300ms --format=json >stalls.out 2>summary
	# shellcheck disable=SC2034 # detach reads it.
	TRACER=$PID
	eventually grep -qs '^bputrace: recording' summary
	for route in render load_page compare use_package leave_to_package; do
		stall "$route"
	done
	detach
	same "$(jq -r '.cause + " " + .place' stalls.out)" "spin $(place http_server.py spin)
load_page $(place http_server.py load_page)
compare $(place http_server.py compare)
use_package $(place http_server.py use_package)
crunch $PWD/site-packages/slow_package.py:2"
	same "$(jq -rs '.[1].tree[0] | [recurse(.children[0] // empty).function] | .[:3] + .[-1:] |
		join(" ")' stalls.out)" 'handle load_page clock_nanosleep linux:schedule'
}

# doctor SYMBOL OFFSET BYTE: makes ./python a copy of $PYTHON with that byte in that variable.
doctor() {
	local address offset start size

	cp "$PYTHON" python
	address=0x$(nm --dynamic python | awk -v name="$1" '$3 == name { print $1 }')
	while read -r _ offset start _ size _; do
		((address < start || address >= start + size)) || break
	done < <(readelf --segments --wide python | grep LOAD)
	printf '%b' "\\x$3" | dd of=python bs=1 seek=$((address + $2 - start + offset)) conv=notrunc status=none
}

check_refusal() {
	PYTHONHOME=${PYTHON%/bin/*} "$BPUTRACE" record -g -- ./python "$SHAPES" 2>summary
	grep -F "$PWD/python $1; its stacks show _PyEval_EvalFrameDefault in place of Python functions" summary
	all_stacks >stacks
	grep -q _PyEval_EvalFrameDefault stacks
	same "$(grep -cE '\.py:|\[python\]' stacks)" 0
}

@test "an unknown version or build is said so, and no function gets a name" {
	use_python debian
	doctor Py_Version 2 10
	check_refusal 'is CPython 3.16, and bputrace knows 3.11 to 3.15'
	# The size of a string object.
	doctor PyUnicode_Type 32 60
	check_refusal "is a build of CPython $("$PYTHON" -V | grep -oE '3\.[0-9]+') with an unknown layout"
	use_python 3.13
	# The table's offset of a thread's current frame.
	doctor _PyRuntime $((23 * 8)) 49
	check_refusal 'is a build of CPython 3.13 with an unknown layout'
}
