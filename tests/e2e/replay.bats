#!/usr/bin/env bats
# replay and info on traces that uftrace recorded, against uftrace's own output.

load common

setup_file() {
	command -v uftrace >/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	cc -pg -g -pthread -o family "$ROOT/tests/programs/pg_family.c" -ldl
	cc -pg -g -shared -fPIC -o libfamily.so "$ROOT/tests/programs/pg_family.c"
	c++ -pg -g -o values "$ROOT/tests/programs/pg_values.cc"
	uftrace record --srcline -d threads ./family threads
	# Where a pre-emption falls differs from run to run, and uftrace misplaces some.
	for mode in plain fork exec jump library; do
		uftrace record --srcline --no-event -d "$mode" ./family "$mode" ./libfamily.so
	done
	uftrace record --no-event -d names ./values
	uftrace record --no-event -a -d automatic ./values
	uftrace record --no-sched -d arguments -A 'numbers@arg1,arg2/u,arg3/x8,arg4/i16' -A atoi \
		-A 'te.t@arg1/s,arg2/c' -A reals@fparg1/32,fparg2 -A paint@arg2/p -R text@retval/s \
		-R reals@retval/f -T twice@read=proc/statm -T fail@read=page-fault ./values
	# Reading needs no binary.
	rm family libfamily.so values
}

setup() {
	command -v uftrace >/dev/null || cannot_run "uftrace is not installed"
	cd "$BATS_FILE_TMPDIR" || return
}

same_as_uftrace() {
	local theirs ours
	theirs=$(uftrace "$@")
	ours=$("$BPUTRACE" "$1" --demangle=uftrace "${@:2}")
	[[ $theirs == *$'\n'* ]]
	diff <(echo "$theirs") <(echo "$ours") || {
		echo "differs: $*"
		return 1
	}
}

fails_with() {
	local message=$1
	shift
	run ! "$BPUTRACE" "$@"
	[[ $output == bputrace:*"$message"* && ${#lines[@]} == 1 ]]
}

# Runs a command line with a terminal for its output.
on_terminal() {
	env -u NO_COLOR TERM=xterm script -qec "$1" /dev/null </dev/null
}

@test "replay equals uftrace's for threads, fork, exec, dlopen, C++ and values" {
	for trace in plain threads fork exec library names automatic arguments; do
		same_as_uftrace replay -d "$trace"
	done
	run -0 "$BPUTRACE" replay -d threads
	[[ $output == *linux:sched* ]]
	run -0 "$BPUTRACE" replay -d automatic
	[[ $output == *'paint(GLOSSY|DARK, 0) = DARK;'* ]]
}

@test "info equals uftrace's" {
	for trace in threads exec automatic arguments; do
		same_as_uftrace info -d "$trace"
		same_as_uftrace info --task -d "$trace"
	done
}

@test "each filter and trigger equals uftrace's" {
	local options words
	for options in '-F middle' '-N middle' '-C leaf' '-H middle' '-D 2' '-t 1ms' '-Z 40' \
		'-F main -F middle -D 2' '-L pg_family.c' '--no-libcall' '--match glob -F m*e' \
		'-T middle@depth=1' '-T middle@time=1s' '-t 1ms -T leaf@trace' '-T leaf@filter,backtrace' \
		'-T middle@filter -T leaf@notrace' '-T middle@hide' '--disable -T leaf@trace_on' \
		'-T middle@trace_off -T nap@trace_on'; do
		read -ra words <<<"$options"
		same_as_uftrace replay -d plain "${words[@]}"
	done
	same_as_uftrace replay -d names -F '^shapes::' -F twice
	same_as_uftrace replay -d threads -t 1ms
}

@test "each layout equals uftrace's" {
	local options words
	for options in --no-merge --no-comment --flat --srcline --libname --task-newline \
		'--column-view --column-offset 3' '-f none' '-f +time,delta,addr,task,module'; do
		read -ra words <<<"$options"
		same_as_uftrace replay -d threads "${words[@]}"
	done
	same_as_uftrace replay -d names --demangle no
	same_as_uftrace replay -d arguments --no-args
}

@test "-r and --tid equal uftrace's" {
	local times tid
	mapfile -t times < <("$BPUTRACE" replay -d plain -f time | awk '/leaf|usleep/ { print $1 }')
	same_as_uftrace replay -d plain -r "${times[1]}~${times[2]}"
	tid=$("$BPUTRACE" replay -d threads -f tid | awk -F'[][]' '/worker/ { print $2 + 0; exit }')
	same_as_uftrace replay -d threads --tid "$tid"
}

@test "the calls that a longjmp leaves do not pass their time to setjmp" {
	run -0 "$BPUTRACE" replay -d jump -F run_jump -f none
	[[ $output == $'run_jump() {\n  _setjmp();\n  jump_back() {\n    longjmp() {\n  } /* _setjmp */\n  leaf();\n} /* run_jump */' ]]
	"$BPUTRACE" replay -d jump | grep -E '^ +\[ *[0-9]+\] \| +\} /\* _setjmp'
}

@test "a forked child inherits the filters of the calls it was forked in" {
	run -0 "$BPUTRACE" replay -d fork -F run_child -N waitpid -N fork -D 2 -f none
	[[ $output == $'run_child() {\n  middle();\n  exit() {\n} /* run_child */'* ]]
}

@test "info --symbols lists functions and library calls" {
	run -0 "$BPUTRACE" info --symbols -d names
	[[ $output == 'Normal symbols'*' shapes::box::box (size: '*'Dynamic symbols'*' atoi (size: '* ]]
}

@test "options come from a file" {
	printf '# the leaves\r\n-F leaf\r\n\r\n-f none\r\n' >"$BATS_TEST_TMPDIR/my options"
	run -0 "$BPUTRACE" replay -d plain --opt-file "$BATS_TEST_TMPDIR/my options"
	[[ $output == $'leaf();\nleaf();' ]]
}

@test "bad input gets one line" {
	fails_with 'cannot open the trace missing' replay -d missing
	fails_with 'is not a trace' replay -d .
	fails_with 'did you mean middle?' replay -d plain -F Midd
	fails_with 'has no task 1' replay -d plain --tid 1
	fails_with 'is not a time range' replay -d plain -r 5ms
	fails_with 'is not a field' replay -d plain -f speed
	fails_with 'is not supported' replay -d plain -T main@speed=2
	fails_with 'does not support' replay -d plain --kernel-only
}

@test "a truncated trace shows what is there, with a warning" {
	cp -r plain "$BATS_TEST_TMPDIR/cut"
	truncate -s -20 "$BATS_TEST_TMPDIR"/cut/[0-9]*.dat
	run -0 --separate-stderr "$BPUTRACE" replay -d "$BATS_TEST_TMPDIR/cut"
	[[ $output == *'} /* middle */'*'[0] main'* ]]
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *'.dat is truncated'* ]]
}

@test "notes are listed by info and repeated once by replay" {
	cp -r plain "$BATS_TEST_TMPDIR/noted"
	printf 'bputrace 1\nNOTE 3 events were lost\n' >"$BATS_TEST_TMPDIR/noted/bputrace.txt"
	run -0 --separate-stderr "$BPUTRACE" info -d "$BATS_TEST_TMPDIR/noted"
	[[ $output == *'# 3 events were lost'* && -z $stderr ]]
	run -0 --separate-stderr "$BPUTRACE" replay -d "$BATS_TEST_TMPDIR/noted"
	[[ $stderr == 'bputrace: 3 events were lost' ]]
}

@test "a closed pipe is quiet and a full disk is an error" {
	local pipe
	exec {pipe}> >(true)
	wait $!
	"$BPUTRACE" replay -d plain 1>&"$pipe" 2>"$BATS_TEST_TMPDIR/errors"
	[[ ! -s $BATS_TEST_TMPDIR/errors ]]
	run -1 bash -c "'$BPUTRACE' replay -d plain >/dev/full"
	[[ $output == *'No space left on device'* ]]
}

@test "colour and the pager are for terminals" {
	local replay="'$BPUTRACE' replay -d plain"
	export PAGER="sed 's/^/paged /'"
	run -0 "$BPUTRACE" replay -d plain
	[[ $output != *paged* && $output != *$'\e['* ]]
	run -0 "$BPUTRACE" replay -d plain --color=yes
	[[ $output == *$'\e['* ]]
	run -0 on_terminal "$replay"
	[[ $output == 'paged '* && $output == *$'\e['* ]]
	run -0 on_terminal "NO_COLOR=1 $replay --no-pager"
	[[ $output == '# DURATION'* && $output != *$'\e['* ]]
	run -0 on_terminal "PAGER=no-such-pager $replay"
	[[ $output == '# DURATION'* ]]
}
