#!/usr/bin/env bats
# What users of uftrace 0.19 type. The views of fixed traces were checked against that version.

load common
load recording
load shop
load values

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$ROOT/tests/traces/calls-v2" calls
}

view() {
	"$BPUTRACE" "$@" -d calls 2>said
}

@test "-a names flags, modes and globals, and views need no binary for that" {
	needs_bpf
	build named_values.c -g -U_FORTIFY_SOURCE -Wno-unused-result
	record_unharmed -a --no-sched -F flags -F pointers -F called_later -D 2 -- ./named_values
	rm named_values
	same "$(calls -F flags | sed 's/) = .*/)/')" 'flags() {
  umask(022)
  mkdir("made", 0755)
  open("made", O_RDONLY)
  open("made", O_NOFOLLOW|O_DIRECTORY)
  open("made/file", O_TRUNC|O_CREAT|O_WRONLY)
  chmod("made/file", 0640)
  access("made/file", R_OK|W_OK)
  mmap(0, 4096, PROT_READ, MAP_ANONYMOUS|MAP_PRIVATE, -1, 0)
  madvise(ADDRESS, 4096, MADV_DONTNEED)
  socket(AF_UNIX, SOCK_CLOEXEC|SOCK_STREAM, 0)
  fcntl(-1, F_GETFL)
  fcntl(-1, 1027)
  sigprocmask(SIG_UNBLOCK, 0, 0)
  signal(SIGUSR1, 0)
  clock_gettime(-2, ADDRESS)
  prctl(PR_GET_DUMPABLE)
} /* flags */'
	same "$(calls -N flags)" 'pointers() {
  point(&counter) = &counter;
  point(&limits) = &limits;
  point(&window+4) = &window+4;
  point(&_IO_2_1_stdout_) = &_IO_2_1_stdout_;
  point(&never_called) = &never_called;
  point(&called_later) = &called_later;
  point(ADDRESS) = ADDRESS;
} /* pointers */
called_later(1) = 2;'
	uftrace replay -d bputrace.data -f none --no-event >theirs
	grep -F 'mkdir("made", 493)' theirs
	grep -F 'point(&counter) = &counter;' theirs
	grep -Fx 'called_later(1) = 2;' theirs
}

@test "/o and /p work with uprobes, without PIE, and for a library where another was" {
	needs_bpf
	build named_values.c -no-pie -Wno-unused-result
	for name in first second; do
		gcc -shared -fPIC -DPLUGIN="in_$name" -o "$name.so" "$PROGRAMS/named_values.c"
	done
	record_unharmed --engine=uprobe -F point -F called_later -A point@arg1/p \
		-R called_later@retval/o32 -- ./named_values
	same "$(calls | sed -n '1p;$p')" $'point(&counter);\ncalled_later() = 02;'
	record_unharmed -F point -A point@arg1/p -- ./named_values plugins
	same "$(calls)" $'point(&in_first);\npoint(&in_second);'
}

@test "a live attach names a function before its first call, and then shows that call's values" {
	needs_bpf
	build named_values.c -g -Wno-unused-result
	mkfifo steps
	exec 5<>steps
	start bash -c 'exec ./named_values steps <steps'
	eventually grep -qx named_values "/proc/$PID/comm"
	start "$BPUTRACE" -p "$PID" -a -F point -F called_later --no-sched --no-sample -f none >shown 2>said
	eventually grep -q '^bputrace: recording' said
	echo >&5
	eventually grep -q '&counter;' shown
	echo >&5
	wait "$PID"
	# A call that is pre-empted for long takes two lines.
	same "$(grep -oE '^[a-z_]+\(.*\)|= [^;]+' shown | xargs)" \
		'point(&called_later) = &called_later point(&counter) = &counter called_later(1) = 2'
}

# task_events OPTION...: those that replay shows, with the number of each one's thread.
task_events() {
	"$BPUTRACE" replay -f tid "$@" 2>/dev/null | grep -F linux:task- | tr -d '[]|' |
		awk '!($1 in number) { number[$1] = ++count } { $1 = number[$1]; print }'
}

@test "-E shows a task's start, names and exit wherever they happen" {
	needs_bpf
	build task_events.c
	record_unharmed -F work -E 'linux:task-.*' -- ./task_events
	# A thread's exit may be reported after its joiner has gone on.
	same "$(task_events | sort -sn)" '1 /* linux:task-new */
1 /* linux:task-name (comm="helper") */
1 /* linux:task-exit */
2 /* linux:task-new */
2 /* linux:task-name (comm="child") */
2 /* linux:task-exit */
3 /* linux:task-exit */'
	same "$(task_events --no-event)" ''
	same "$(uftrace replay -d bputrace.data --event-full | grep -c linux:task-new)" 2
	"$BPUTRACE" --no-event -F work -E linux:task-name -f none ./task_events >shown
	same "$(<shown)" '/* linux:task-name (comm="helper") */
work();
/* linux:task-name (comm="child") */
work();'
}

@test "without -E, a rename shows within a call, and a task's start only with --event-full" {
	needs_bpf
	build task_events.c
	record_unharmed -- ./task_events
	same "$(task_events | grep -v task-exit)" '1 /* linux:task-name (comm="helper") */
2 /* linux:task-name (comm="child") */'
	same "$(task_events --event-full | grep -c task-new)" 2
	same "$("$BPUTRACE" --list-event ./task_events | grep -o '^linux:[a-z-]*' | xargs)" \
		'linux:schedule linux:task-new linux:task-name linux:task-exit'
	fails_with "-E 'linux:task': the kernel has no such event; use *linux:task-name*" \
		"$BPUTRACE" -E linux:task ./task_events
}

@test "extern.dat is merged by time, whatever its order and line ends" {
	printf '%b' '\xef\xbb\xbf# TIMESTAMP MESSAGE\r\n\r\n' \
		'3333.86903\tlast,  with few digits\r\n' \
		'  3333.868995 inside \x1b[31m\n' \
		'3333.869000000999 first of two\n' \
		'3333.869 second of two\n' \
		'1.5 before the trace\n9999 after it\n' \
		'3333.868980419 outside -F' >calls/extern.dat
	same "$(view replay -f none -F run_second --tid 18037)" 'run_second() {
  worker() {
/* external-data: inside \x1b[31m */
  } /* worker */
/* external-data: first of two */
/* external-data: second of two */
  worker();
  worker();
  worker();
/* external-data: last,  with few digits */
  worker();
} /* run_second */'
	run -1 grep extern.dat said
	same "$(view replay | grep -c external-data)" 5
	same "$(view replay --event-full | grep -c external-data)" 7
	same "$(view replay -r 3333.869~3333.86902 | grep -c external-data)" 2
	same "$(view replay --no-event | grep -c external-data)" 0
	same "$(view dump --chrome | jq '[.traceEvents[].name | select(test("^external-data"))] | length')" 5
	same "$(view report)" "$("$BPUTRACE" report -d "$ROOT/tests/traces/calls-v2" 2>/dev/null)"
}

@test "extern.dat: a line without a time, and times of another clock, get a warning" {
	printf '%s\n' '3333.869 fine' '' 'no time' '3333.869' '-1 negative' >calls/extern.dat
	same "$(view replay | grep -c external-data)" 1
	grep -F 'calls/extern.dat: 3 lines are left out, from line 3; write SECONDS MESSAGE' said
	echo '1798694919.5 the time of day' >calls/extern.dat
	same "$(view replay | grep -c external-data)" 0
	grep -F 'no time in calls/extern.dat lies within the recording; use the monotonic clock' said
}

@test "report's stdv is the standard deviation as a share of the mean" {
	local options=(-F run_second --tid 18037)

	# The five calls to worker took 3166, 2245, 2434, 2235 and 2134 ns.
	same "$(view report "${options[@]}" --avg-total -s stdv | grep -v '^#')" \
		'   Total avg   Total min   Total max  Total stdv  Function
  ==========  ==========  ==========  ==========  ====================
    2.442 us    2.134 us    3.166 us      15.33%  worker [/tmp/kept2/second.c:5]
   53.901 us   53.901 us   53.901 us       0.00%  run_second'
	same "$(view report "${options[@]}" -f total-stdv,self-stdv -s self-stdv --format=json |
		jq -c '.[0] | [.function, .total_stdv_percent]')" '["worker",15.33]'
	[[ $(view report -f all | head -1) == *'Calls        Size  Total stdv   Self stdv  Function' ]]
	[[ $(view report --avg-self --format=csv | head -1) != *stdv* ]]
}

@test "graph has the average, greatest and least times of each path" {
	same "$(view graph --tid 18037 -f total-min,total-avg,total-max run_second | sed -n '/^# *TOTAL/,+2p')" \
		'#  TOTAL AVG   TOTAL MAX   TOTAL MIN   FUNCTION
   53.901 us   53.901 us   53.901 us : (1) run_second
    2.442 us    3.166 us    2.134 us : (5) worker [/tmp/kept2/second.c:5]'
	# Each function named worker has one tree for all its paths, and one row.
	view graph -f self-avg,self-min,self-max worker --tid 18037 | awk '/ : .* worker/ { print $1, $5, $3 }' | sort >trees
	view report -f self-avg,self-min,self-max --tid 18037 | awk '/worker/ { print $1, $3, $5 }' | sort >rows
	same "$(wc -l <rows) $(<trees)" "3 $(<rows)"
	# Samples do not tell how long one call took.
	same "$("$BPUTRACE" graph -d "$ROOT/tests/traces/samples-v2" -f total-avg |
		sed -n 's/ : .*(.*//p' | tr -d ' ?!' | sort -u | wc -c)" 1
}

@test "a view takes the traced command, and warns of another" {
	for command in replay report dump info; do
		same "$("$BPUTRACE" "$command" -d calls ./app 3 fork 2>&1)" "$("$BPUTRACE" "$command" -d calls 2>&1)"
	done
	view report worker >/dev/null
	grep -E '^bputrace: calls is a trace of .*/app, not of worker; .* -F FUNC' said
	fails_with "unexpected argument 'calls'; *-d DIR*" "$BPUTRACE" report calls
	same "$(view info --symbols ./app)" "$(view info --symbols)"
	same "$(view info --symbols libthird.so | grep size)" '[ 0] 0x10f9: worker (size: 58)'
	fails_with 'calls has no symbols of ./other; *' "$BPUTRACE" info -d calls --symbols ./other
}

@test "with no bputrace.data, views open uftrace.data, or the trace that they are in" {
	local expected

	expected=$(view report)
	same "$(cd calls && "$BPUTRACE" report)" "$expected"
	mv calls uftrace.data
	same "$("$BPUTRACE" report)" "$expected"
	echo 'def uftrace_entry(call): print(call["name"])' >names.py
	same "$("$BPUTRACE" script -S names.py | grep -c run_second)" 2
	fails_with 'cannot open the trace bputrace.data: *' "$BPUTRACE" report -d bputrace.data
	cp -r "$ROOT/tests/traces/values-v2" bputrace.data
	same "$("$BPUTRACE" report)" "$("$BPUTRACE" report -d bputrace.data)"
}

@test "a -N that matches nothing is one warning, and --time and --clock=mono are taken" {
	needs_bpf
	build task_events.c
	"$BPUTRACE" record --time --clock=mono -F work -N wrok ./task_events >printed 2>said
	same "$(grep -F wrok said)" 'bputrace: -N wrok matches no function; did you mean work?'
	same "$(tree)" $'work\nwork'
	same "$(sed -E 's/ +[0-9]+\.[0-9]{9} sec$//' printed)" $'elapsed time:\n system time:\n   user time:'
	same "$(view replay -N wrok)" "$(view replay -N wrok2)"
	grep -F -- "-N 'wrok2' matches nothing" said
}

@test "replay --format=html is the tree, escaped" {
	sed -i 's/ run_second$/ run<second>\&/' calls/*.sym
	view replay --format=html >page
	same "$(sed -n '1p;$p' page)" $'<html>\n</html>'
	grep -F 'run&lt;second&gt;&amp;() {' page
	same "$(sed -E '1,4d; s/<[^>]*>//g; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' page | head -n -3)" "$(view replay)"
}

@test "--agent, recv and --host say how to do the same" {
	fails_with '--agent: *bputrace -p PID -F FUNC' "$BPUTRACE" --agent true
	fails_with '--host: *ssh -t HOST sudo bputrace record PROGRAM && scp -r HOST:bputrace.data .' \
		"$BPUTRACE" record --host there true
	fails_with 'bputrace has no recv command; *ssh -t HOST *' "$BPUTRACE" recv --port 1234
	fails_with "--clock: bputrace does not support the clock 'boot'; *" "$BPUTRACE" --clock=boot true
}
