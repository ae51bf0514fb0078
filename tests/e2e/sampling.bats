#!/usr/bin/env bats
# Recording stacks with -g, --off-cpu and the stack trigger.

load common
load recording
load service
load sampling

# main has a place if another program's main was sampled too.
MAIN='^_start;[^;]*;[^;]*;main( \[sampled\])?'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build sampled.c -fomit-frame-pointer
}

sample() {
	"$BPUTRACE" record -g "$@" 2>summary
	cat summary >&2
}

start_sampled() {
	mkfifo service.in
	: >service.out
	# shellcheck disable=SC2034
	exec {input}<>service.in
	start bash -c "exec '$BATS_FILE_TMPDIR/sampled' serve 60 <service.in >service.out"
	SERVICE=$PID
	eventually has_lines service.out 1
}

all_asleep() {
	! grep -q '^State:.[^S]' /proc/"$SERVICE"/task/*/status
}

# The service is whatever was started last.
attach_to_last() {
	SERVICE=$PID
	attach "$@"
}

@test "Children and Self agree with perf on a program without frame pointers" {
	needs_command perf
	# Both watch the same run, so that the machine's load cannot tell them apart.
	mkfifo service.in
	start bash -c "read -r <service.in; exec '$BATS_FILE_TMPDIR/sampled' shares 2000"
	attach_to_last -g --freq 3001
	mkfifo control acknowledged
	start perf record -o perf.data -q -N -B -e cpu-clock -F 2999 --call-graph dwarf,2048 -p "$SERVICE" \
		-D -1 --control fifo:control,acknowledged
	echo enable >control
	read -r <acknowledged
	echo >service.in
	wait "$PID" "$TRACER"
	perf report -i perf.data --stdio --children -g none --no-inline --comms sampled --sort sym |
		awk '$3 == "[.]" { print $4, $1 + 0, $2 + 0 }' >theirs
	"$BPUTRACE" report --comms sampled --sort symbol |
		awk '$1 ~ /%$/ { print $3, $1 + 0, $2 + 0 }' >ours
	join <(sort ours) <(sort theirs) | grep -E '^(main|repeat|shares|heavy|light|spin) ' | tee both
	same "$(wc -l <both)" 6
	same "$(awk '($2 - $4) ^ 2 > 9 || ($3 - $5) ^ 2 > 9' both)" ""
}

@test "stacks are whole in prologues, stubs, the vDSO, signal handlers and generated code" {
	sample --freq 4999 "$BATS_FILE_TMPDIR/sampled" "$SHAPES" 150
	check_shapes
}

@test "they are whole with frame pointers too" {
	build sampled.c -fno-omit-frame-pointer -no-pie
	sample --freq 4999 ./sampled "$SHAPES" 150
	check_shapes
}

@test "a sample in the epilogue of a realigned frame keeps all its callers" {
	build sampled.c -fno-omit-frame-pointer
	sample ./sampled epilogue 100
	at_least 100 ';slow_epilogue' "$MAIN;repeat;leave_realigned;slow_epilogue"
}

@test "without call frame information, frame pointers serve, and with neither a stack is broken" {
	build sampled.c -fno-asynchronous-unwind-tables -fno-omit-frame-pointer
	sample ./sampled shares 200
	at_least 100 ';spin' "$MAIN;repeat;shares;(heavy;|light;)+spin"
	build sampled.c -fno-asynchronous-unwind-tables -fomit-frame-pointer
	sample ./sampled shares 200
	at_least 100 ';spin' '^\[broken call chain\];(heavy|light);spin'
}

@test "a deep stack is whole, and one beyond --stack-size is broken and explained" {
	sample "$BATS_FILE_TMPDIR/sampled" deep 100 1000
	same "$(stacks | grep ';burn;spin ' | grep -o descend | wc -l)" 1001
	at_least 100 ';spin' "$MAIN;deep;descend"
	sample --stack-size 16K "$BATS_FILE_TMPDIR/sampled" deep 100 1000
	at_least 100 ';spin' '^\[broken call chain\];descend'
	grep -q 'deeper than 16K; raise --stack-size' summary
}

@test "threads, children and the short programs that they run are sampled and named" {
	sample sh -c "'$BATS_FILE_TMPDIR/sampled' threads,child 50; for i in 1 2 3 4 5 6; do '$BATS_FILE_TMPDIR/sampled' vdso 5; done"
	at_least 100 ';worker;' '^[^;]*clone[^;]*;[^;]*;worker'
	same "$("$BPUTRACE" report --comms worker --sort tid --csv | sed 1d | wc -l)" 3
	at_least 100 ';in_child' "$MAIN;start_child;in_child"
	at_least 100 ';read_clock' "$MAIN;repeat;read_clock"
}

@test "a library that takes the place of another gets its own names" {
	gcc -O2 -shared -fPIC -DWORK=first "$PROGRAMS/sampled_library.c" -o 'one lib.so'
	gcc -O2 -shared -fPIC -DWORK=later "$PROGRAMS/sampled_library.c" -o two.so
	sample "$BATS_FILE_TMPDIR/sampled" libraries 100 './one lib.so,./two.so'
	at_least 35 ';library_round' "$MAIN;use_libraries;repeat;library_round \[one lib.so\];first"
	at_least 35 ';library_round' "$MAIN;use_libraries;repeat;library_round \[two.so\];later"
}

@test "an attach places no probe, and samples what starts later but no other process" {
	start_sampled
	start "$BATS_FILE_TMPDIR/sampled" edges 60000
	code=$(code_checksum "$SERVICE")
	attach -g
	tell go
	has_code "$SERVICE" "$code"
	detach
	grep -qE '^bputrace: recording samples of [0-9]+ threads?;' summary
	at_least 10 . "$MAIN;serve;repeat;burn"
	at_least 10 . "$MAIN;serve;start_child;in_child;repeat;burn"
	at_least 40 . ';worker;repeat;burn'
	same "$(share . edges)" 0
	# Five threads ran for 60 ms each, and none has two clocks.
	(($(heading Samples) > 200 && $(heading Samples) < 450))
}

@test "--off-cpu weighs a stack by the time that it was blocked" {
	sample --off-cpu "$BATS_FILE_TMPDIR/sampled" nap,shares 200
	at_least 100 ';nap' "$MAIN;$NAPPING" --off-cpu
	(($("$BPUTRACE" report --off-cpu --raw-period | awk '$NF == "nap" && !seen++ { print $1 }') >= 199000000))
	# On a busy machine it may wait for a CPU, but it never blocks.
	same "$(share . 'shares.*\[kernel\]$' --off-cpu)" 0
}

@test "--off-cpu counts threads that sleep through the whole recording" {
	start_sampled
	eventually all_asleep
	sample --off-cpu -p "$SERVICE" --duration 0.3
	at_least 49 . "$MAIN;serve;.*read;\\[kernel\\]\$" --off-cpu
	at_least 49 . ';wait_forever;[^;]*pause;\[kernel\]$' --off-cpu
	same "$(heading 'Error Callchains' --off-cpu)" 0
	(($(heading 'Time in ns' --off-cpu) >= 600000000))
}

# keeps_stack_under_probes OPTION...
keeps_stack_under_probes() {
	sample "$@" --freq 4999 -F tiny -t 1s "$BATS_FILE_TMPDIR/sampled" edges 500
	at_least 98 ';(edges|tiny|[^;]*getpagesize)' "$MAIN;repeat;edges"
	same "$(stacks | grep -F 'edges;[unknown]')" ""
}

@test "a thread that is trapping on probes keeps its stack" {
	keeps_stack_under_probes --engine=uprobe
	at_least 30 . ';\[kernel\]$'
	at_least 95 . "$MAIN"
}

@test "a thread that runs patched code keeps its stack" {
	keeps_stack_under_probes
	same "$(stacks | grep -E 'broken.*;(edges|tiny)')" ""
}

@test "samples that do not fit in the buffer are counted" {
	sample -b 4K "$BATS_FILE_TMPDIR/sampled" deep 100 500
	lost=$(sed -nE 's/^bputrace: ([0-9]+) samples were lost.*/\1/p' summary)
	((lost > 20))
	same "$(heading 'Lost samples')" "$lost"
}

@test "live mode prints the report, and the command's status is kept" {
	run -3 "$BPUTRACE" -g sh -c "'$BATS_FILE_TMPDIR/sampled' shares 100; exit 3"
	[[ $output == *"Event: cpu-clock (999 Hz)"*" heavy"* ]]
}

@test "an idle process and bad values are explained" {
	start_sampled
	eventually all_asleep
	sample -p "$SERVICE" --duration 0.05
	grep -q 'no thread ran long enough to be sampled; --off-cpu' summary
	run ! "$BPUTRACE" record --freq 0 true
	[[ $output == *--freq*20000* ]]
	run ! "$BPUTRACE" record -g --stack-size 1G true
	[[ $output == *"from 4K to 4M"* ]]
}

# The callers that replay prints beneath the first call of a function, from the innermost on.
callers_of() {
	"$BPUTRACE" replay | sed -nE "/\| *$1\(/,\$ p" | sed 1d | sed -E '/\/\* at /! Q; s/.*\/\* at ([^ ]+).*/\1/' | paste -sd ' '
}

@test "the stack trigger records a call's callers, at its call site or at its entry" {
	"$BPUTRACE" record -F shares -D 2 -T heavy@stack "$BATS_FILE_TMPDIR/sampled" shares 20
	[[ $(callers_of heavy) == "shares repeat main "*" _start" ]]
	same "$(callers_of light)" ""
	"$BPUTRACE" record -F handler -D 1 -T handler@stack "$BATS_FILE_TMPDIR/sampled" signal 20
	[[ $(callers_of handler) == "[signal] "*" interrupted repeat main "*" _start" ]]
	"$BPUTRACE" record -F burn -D 1 -T burn@stack --stack-size 4K "$BATS_FILE_TMPDIR/sampled" deep 20 1000
	[[ $(callers_of burn) == "repeat descend "*" descend [broken" ]]
}

@test "a request that blocks in fs.readFileSync shows its JavaScript, the native call and the wait" {
	mkfifo template
	start node "$PROGRAMS/node/blocking_server.js" template >port
	eventually has_lines port 1
	attach_to_last -F uv_fs_read -T uv_fs_read@stack -D 2
	start curl -sf -o answer "http://127.0.0.1:$(<port)/"
	exec {writer}>template
	# System call 0 is read.
	eventually grep -q '^0 ' "/proc/$SERVICE/syscall"
	echo hello >&"$writer"
	exec {writer}>&-
	wait "$PID"
	detach
	same "$(<answer)" hello
	run -0 "$BPUTRACE" replay
	[[ $output == *"uv_fs_read() {"*"at readFileSync node:fs:"*"at loadTemplate "*"/blocking_server.js:6 "*"at handleRequest "*"at _start"*"linux:schedule"*"} /* uv_fs_read */"* ]]
}
