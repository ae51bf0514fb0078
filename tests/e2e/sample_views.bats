#!/usr/bin/env bats
# The views of samples, on traces with fixed times.

load common
load export
load terminal

teardown() {
	close_terminal
}

report() {
	"$BPUTRACE" report "$@"
}

# The table of CPU time, without the header.
cpu_table() {
	report "$@" | awk -v RS= 'NR == 2'
}

# refused MESSAGE ARGUMENT...
refused() {
	run --separate-stderr "$BPUTRACE" "${@:2}"
	((status != 0))
	# shellcheck disable=SC2154 # run sets it
	is "bputrace: $1" <<<"$output$stderr"
}

@test "samples: plain report gives the table, with blocked time apart and recursion counted once" {
	sampled
	report 2>&1 | is 'Cmdline: bputrace record -g app
Arch: x86_64
Lost samples: 5
Event: cpu-clock (1000 Hz)
Samples: 20
Error Callchains: 2, 10.00%
Event count: 20000000

Children  Self    Command   Pid  Tid  Shared Object   Symbol
65.00%    5.00%   app       100  100  /bin/app        main
40.00%    0.00%   app       100  100  /bin/app        run
40.00%    10.00%  app       100  100  [js]            handler /srv/app.js:42
35.00%    35.00%  worker 1  100  101  /lib/libc.so.6  memcpy
30.00%    30.00%  app       100  100  /lib/libc.so.6  memcpy
25.00%    0.00%   worker 1  100  101  /bin/app        start
20.00%    20.00%  app       100  100  /bin/app        walk

Event: off-cpu
Samples: 2
Error Callchains: 0, 0.00%
Time in ns: 40000000

Children  Self    Command   Pid  Tid  Shared Object   Symbol
75.00%    0.00%   app       100  100  /bin/app        main
75.00%    0.00%   app       100  100  /bin/app        run
75.00%    75.00%  app       100  100  /lib/libc.so.6  read
25.00%    0.00%   worker 1  100  101  /bin/app        start
25.00%    25.00%  worker 1  100  101  /lib/libc.so.6  read'
	report --off-cpu | grep '^Event:' | is 'Event: off-cpu'
}

@test "samples: --dsos -n -g lists a library's functions, each with what it calls" {
	sampled
	report --dsos app -n -g | sed -n '4,/^Event: off/p' | is 'Event: cpu-clock (1000 Hz)
Filtered: 18 of 20 samples, 90.00% of their time
Samples: 18
Error Callchains: 0, 0.00%
Event count: 18000000

Children  Self    Sample  Command   Pid  Tid  Shared Object  Symbol
72.22%    5.56%   1       app       100  100  /bin/app       main
       |
       -- main
          |--7.69%-- [hit in function]
          |
          |--61.54%-- run
          |           handler /srv/app.js:42
          |    |--25.00%-- [hit in function]
          |    |
          |     --75.00%-- memcpy
          |
           --30.77%-- walk
               |--25.00%-- [hit in function]
               |
                --75.00%-- walk
44.44%    0.00%   0       app       100  100  /bin/app       run
       |
       -- run
          |
           -- handler /srv/app.js:42
               |--25.00%-- [hit in function]
               |
                --75.00%-- memcpy
27.78%    0.00%   0       worker 1  100  101  /bin/app       start
       |
       -- start
          |
           -- memcpy
22.22%    22.22%  4       app       100  100  /bin/app       walk
       |
       -- walk
          |--25.00%-- [hit in function]
          |
           --75.00%-- walk

Event: off-cpu'
}

@test "samples: -g callee shows the callers, and trees can be cut" {
	sampled
	cpu_table -g callee --dsos /lib/libc.so.6 --sort symbol | is 'Children  Self     Symbol
100.00%   100.00%  memcpy
       |
       -- memcpy
          |
          |--46.15%-- handler /srv/app.js:42
          |           run
          |           main
          |
          |--38.46%-- start
          |
           --15.38%-- [broken call chain]'
	cpu_table -g --comms app -s symbol --percent-limit 50 --max-stack 2 --brief-callgraph |
		is 'Children  Self    Symbol
100.00%   7.69%   main
       |
       -- main
          |--7.69%-- [hit in function]
          |
           --61.54%-- run
                      handler /srv/app.js:42
61.54%    0.00%   run
       [skipped in brief callgraph mode]
61.54%    15.38%  handler /srv/app.js:42
       [skipped in brief callgraph mode]'
}

@test "samples: sort keys, filters and records" {
	sampled
	cpu_table --no-children -n --sort dso,comm | is 'Overhead  Sample  Shared Object   Command
35.00%    7       /lib/libc.so.6  worker 1
30.00%    6       /lib/libc.so.6  app
25.00%    5       /bin/app        app
10.00%    2       [js]            app'
	cpu_table --task --tids 101 --pids 100 | is 'Children  Self     Command   Pid  Tid
100.00%   100.00%  worker 1  100  101'
	cpu_table --symbols 'handler;walk' --no-children -s symbol | is 'Overhead  Symbol
66.67%    walk
33.33%    handler /srv/app.js:42'
	report --csv -F run -H handler --tid 100 -r 12ms~60ms -s symbol 2>/dev/null |
		is 'event,children_ns,self_ns,samples,symbol,complete,caveats,kept_samples,all_samples,kept_ns,all_ns
cpu-clock,6000000,2000000,2,run,false,data lost,6,20,6000000,20000000
cpu-clock,4000000,4000000,4,memcpy,false,data lost,6,20,6000000,20000000
off-cpu,10000000,0,0,run,false,data lost,1,2,10000000,40000000
off-cpu,10000000,10000000,1,read,false,data lost,1,2,10000000,40000000'
	report --format=json --off-cpu -s tid -o out.json
	jq -c '.[0]' out.json |
		is '{"event":"off-cpu","children_ns":30000000,"self_ns":30000000,"samples":1,"tid":100,"complete":false,"caveats":"data lost, broken call chains"}'
}

@test "samples: a trace with calls too shows its calls and mentions its samples" {
	sampled $'sampled\n0 call 3 traced\n0 cpu 2 main;sampled'
	report -f call 2>&1 | is '       Calls  Function
  ==========  ====================
           1  traced
bputrace: bputrace.data has samples too; --samples shows them'
	cpu_table -s symbol --raw-period | is 'Children  Self     Symbol
2000000   0        main
2000000   2000000  sampled'
	dump --flame-graph --samples | is 'main;sampled 2'
	refused 'bputrace.data has no samples off the CPU; record it with bputrace record -g --off-cpu' \
		report --off-cpu
}

@test "samples: what cannot be shown is refused with a remedy" {
	sampled $'0 call 3 traced\n0 add 0x1000 8 only_code'
	[[ $(report 2>&1) != *samples* ]]
	refused 'bputrace.data has no samples; record them with bputrace record -g' report -g
	refused 'bputrace.data has no samples; record them with bputrace record -g' dump --svg --samples
	sampled
	refused "--dsos: the samples of bputrace.data have no shared object 'libc'; bputrace report --samples --sort dso lists what they have" \
		report --dsos libc
	refused '-F nothing matches no sampled function in bputrace.data; bputrace report --samples lists them' \
		graph -F nothing
	refused "-s: 'total' is not a sort key for samples; use comm, pid, tid, dso, symbol" report -s total
	refused '--hist is for calls, and this report is of samples; leave it out, or record calls with -F' \
		report --hist main
	refused "--percent-limit: '101' is not a percentage; give a number from 0 to 100" \
		report --percent-limit 101
	refused 'this format holds calls and no samples; choose --html, --svg, --flame-graph, --pprof, --cpuprofile or --perfetto' \
		dump --samples
	printf garbage | dd of=bputrace.data/samples.side conv=notrunc status=none
	refused 'bputrace.data/samples.side is corrupt: it is not a sample file; copy or record the trace again' \
		report
}

@test "samples: as with calls, a pattern that matches nothing is an error only if nothing is left" {
	sampled
	report -F main >expected
	report -F main -F nothing 2>errors | cmp - expected
	is 'bputrace: -F nothing matches no sampled function in bputrace.data; bputrace report --samples lists them' <errors
	refused '-L nothing.js matches no sampled function in bputrace.data; bputrace report --samples lists them' \
		report -L nothing.js
}

@test "samples: info says how they were taken" {
	sampled
	"$BPUTRACE" info | grep '^# samples' | is '# samples             : 1000 Hz, and time off the CPU'
	sampled $'sampled\n0 cpu 1 main'
	"$BPUTRACE" info | grep '^# samples' | is '# samples             : 1000 Hz'
	sampled '0 add 0x1000 8 only_code'
	[[ $("$BPUTRACE" info) != *samples* ]]
}

@test "samples: graph puts the heaviest first and broken chains apart" {
	sampled
	"$BPUTRACE" graph -D 2 2>&1 | sed '1d; s/ *$//' | is '# Sampled CPU time; the numbers in brackets count samples
========== FUNCTION CALL GRAPH ==========
# TOTAL TIME   FUNCTION
   20.000 ms?: (1) app
   13.000 ms?:  +-(13) main
    8.000 ms?:  |  +-(8) run
             :  |  |
    4.000 ms?:  |  +-(4) walk
             :  |
    5.000 ms?:  +-(5) start
    5.000 ms?:  | (5) memcpy
             :  |
    2.000 ms?:  +-(2) [broken call chain]
    2.000 ms?:    (2) memcpy

bputrace: bputrace.data: 2 of 20 samples have a broken call chain; 5 samples were lost
bputrace: this is CPU time; --off-cpu shows where the threads were blocked
bputrace: figures with ? may lack calls (data lost)'
	"$BPUTRACE" graph memcpy | grep -o 'hit [0-9]*' | is $'hit 6\nhit 5\nhit 2'
	"$BPUTRACE" graph handler | grep -Fx '    8.000 ms?: (8) handler /srv/app.js:42'
}

@test "samples: folded stacks count samples, or microseconds off the CPU" {
	sampled
	dump --flame-graph | is 'main 1
main;run;handler /srv/app.js:42 2
main;run;handler /srv/app.js:42;memcpy 6
main;walk 1
main;walk;walk 3
start;memcpy 5
[broken call chain];memcpy 2'
	dump --flame-graph --off-cpu | is $'main;run;read 30000\nstart;read 10000'
	dump --svg >out.svg
	grep -F '<title>handler /srv/app.js:42 (8.000 ms, 40.00%, 8 samples)</title>' out.svg
	grep -F 'width is sampled CPU time' out.svg
}

@test "samples: go tool pprof finds both kinds of time, scripts and threads" {
	needs go
	sampled
	dump -o out.pprof
	pprof_top -tagfocus thread=app | is 'handler /srv/app.js:42 2ms 8ms
main 1ms 13ms
memcpy 6ms 6ms
run 0 8ms
walk 4ms 4ms'
	pprof_top -sample_index=off-cpu | is $'main 0 30ms\nread 40ms 40ms\nrun 0 30ms\nstart 0 10ms'
	pprof_top -sample_index=samples -lines | grep -Fx 'handler /srv/app.js:42 /srv/app.js:42 2 8'
}

@test "samples: the TUI shows their graph and report" {
	sampled
	LC_ALL=C.UTF-8 open_terminal tui
	expect screen '13.000 ms\?:  ├─\(13\) main.*\(8\) handler /srv/app.js:42.*2 of 20 samples have a broken'
	press R
	expect screen 'SAMPLES  FUNCTION.* 4.000 ms    4.000 ms           4\? walk'
	press q
	expect screen 'exit status 0'
}

# Never record this trace again: it stands for those of the version that introduced samples.
@test "samples: a kept trace of node reports as it did when it was recorded" {
	report -d "$ROOT/tests/traces/samples-v1" -n -g --brief-callgraph |
		diff -u "$ROOT/tests/traces/samples-v1.report" -
}

@test "samples: every format of a filtered view says what share it holds" {
	local share='74 of 3,689 samples, 2.01% of their time' format

	sampled 'sampled
		0 cpu 74 main;timer@/srv/app.js:1
		thread 100 101 pool
		0 cpu 3615 start;hash'
	report --dsos '[js]' | grep -A2 '^Event:' | is "Event: cpu-clock (1000 Hz)
Filtered: $share
Samples: 74"
	report --dsos '[js]' --format=html | grep -F "$share"
	report --dsos '[js]' --format=json | jq -c '.[0] | [.kept_samples, .all_samples, .kept_ns, .all_ns]' |
		is '[74,3689,74000000,3689000000]'
	report --tid 100 --csv | sed -n '1p; $p' | cut -d , -f 12- |
		is $'kept_samples,all_samples,kept_ns,all_ns\n74,3689,74000000,3689000000'
	"$BPUTRACE" graph --comms app 2>/dev/null | grep -Fx "# The filters keep $share"
	for format in html svg graphviz mermaid; do
		dump --$format -F timer 2>/dev/null | grep -F "the filters keep $share"
	done
	dump --pprof -F timer | zcat | grep -aqF "the filters keep $share"
	dump --flame-graph -F timer 2>&1 >/dev/null | grep -F "$share"
	report -r ~9ms | grep -x 'Filtered: 20 of 3,689 samples, 0.54% of their time'
	report -D 1 >whole
	run ! grep Filtered whole
}

@test "samples: the views of a trace from stalls say that it holds only long turns" {
	sampled $'sampled turns\n0 cpu 30 main;stall'
	report | grep -x 'Scope: only the long turns of event loops were sampled'
	dump --svg | grep -qF 'only the long turns of event loops were sampled'
}

CROWDED='sampled runnable off-cpu
	0 cpu 10 main;spin
	10 runnable 25 main;spin
	35 off 60 main;read
	95 runnable 5 main;read'

@test "samples: the wait for a CPU has its own table" {
	sampled "$CROWDED"
	report -s symbol | sed -n '/^Event: runnable/,$p' | is 'Event: runnable (waiting for a CPU)
Samples: 2
Error Callchains: 0, 0.00%
Time in ns: 30000000

Children  Self    Symbol
100.00%   0.00%   main
83.33%    83.33%  spin
16.67%    16.67%  read'
	report --off-cpu | grep -o '^Event: [a-z-]*' | xargs | is 'Event: off-cpu Event: runnable'
	report -r 20ms~96ms --format=json | jq -c '.[] | select(.symbol == "main") | [.event, .children_ns]' |
		is $'["off-cpu",60000000]\n["runnable",16000000]'
}

@test "samples: trees of time off the CPU end each wait for one in a frame of its own" {
	sampled "$CROWDED"
	dump --flame-graph --off-cpu | is 'main;read 60000
main;read;[waiting for a CPU] 5000
main;spin;[waiting for a CPU] 25000'
	"$BPUTRACE" graph --off-cpu | grep -F 'waiting' | is '    5.000 ms :  | (1) [waiting for a CPU]
   25.000 ms :    (1) [waiting for a CPU]'
	dump --html --off-cpu | grep -F '"sampling":{"kind":"time off the CPU","count":3}'
	dump --flame-graph 2>&1 | is 'main;spin 10
bputrace: this is CPU time; --off-cpu shows where the threads were blocked or waited for a CPU'
}

@test "samples: pprof has the wait for a CPU as a sample type" {
	needs go
	sampled "$CROWDED"
	dump -o out.pprof
	pprof_top -sample_index=runnable | is $'main 0 30ms\nread 5ms 5ms\nspin 25ms 25ms'
	pprof_top -sample_index=off-cpu | is $'main 0 60ms\nread 60ms 60ms'
}
