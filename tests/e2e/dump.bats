#!/usr/bin/env bats
# dump's formats, each opened by its usual reader, and where they are written.

load common
load export

# The labels that dot draws in the nodes of the graph on stdin.
dot_labels() {
	dot -Tjson | jq --raw-output '.objects[]._ldraw_[].text // empty'
}

@test "on a trace that uftrace recorded, the text is uftrace's" {
	needs uftrace gcc
	cd "$BATS_TEST_TMPDIR"
	gcc -pg -pthread -o program "$ROOT/tests/export/two_threads.c"
	uftrace record --no-event -d bputrace.data -A leaf@arg1,arg2/s -R leaf@retval ./program 'a "b"'
	theirs() { uftrace dump -d bputrace.data "$@"; }

	dump --no-args >ours
	[[ $(grep -c '\[entry\] leaf' ours) == 600 ]]
	theirs --no-args | diff - ours
	diff <(theirs --chrome | grep -e '"ph":"[BE]"' -e command_line) \
		<(dump --chrome | grep -e '"ph":"[BE]"' -e command_line)
	diff <(theirs --graphviz | tail -n +2) <(dump --graphviz | tail -n +2)
	diff <(theirs --mermaid | grep -e '^flowchart' -e '^  [0-9].*-->|') <(dump --mermaid)
	# uftrace cuts a count to the length of its stack's text, so only that many digits compare.
	diff <(theirs --flame-graph --sample-time 1ns | grep branch) \
		<(dump --flame-graph --sample-time 1ns | awk '/branch/ { print $1, substr($2, 1, length($1)) }')
}

@test "text: each thread's records, with marks and losses, then the scheduler's" {
	sample small
	dump | sed -n '/^reading 101/,$p' | is 'reading 101.dat
1.000600000    101: [entry] work(400030) depth: 0
1.000800000    101: [exit ] work(400030) depth: 0

reading perf-cpu*.dat
1.000000000    100: [event] linux:task-name(200006)
1.000000000    101: [event] linux:task-name(200006)
1.000400000    100: [event] linux:sched-out (pre-empted)(200007)
1.000450000    100: [event] linux:sched-in(200001)
1.000650000    101: [event] linux:sched-out(200002)
1.000750000    101: [event] linux:sched-in(200001)'
	sample incomplete
	dump | grep -e marks -e lost -e main | is '1.000000000    100: [entry] main(400010) depth: 0
1.000100000    100: [marks] children unseen
1.000400000    100: [marks] children unseen
1.000500000    100: [lost ] 7 records'
}

@test "text: --tid and -r choose among the scheduler's records too" {
	sample small
	dump --tid 101 | grep linux: | is '1.000000000    101: [event] linux:task-name(200006)
1.000650000    101: [event] linux:sched-out(200002)
1.000750000    101: [event] linux:sched-in(200001)'
	dump -r 420us~700us | grep linux: | is '1.000450000    100: [event] linux:sched-in(200001)
1.000650000    101: [event] linux:sched-out(200002)'
}

@test "chrome: slices pair up, around a pre-emption too, on named threads" {
	sample small
	dump --chrome >out.json
	slices <out.json | is '100 parse 100 100
100 step 310 20
100 linux:schedule (pre-empted) 400 50
100 step 500 60
101 linux:schedule 650 100
101 work 600 200
100 work 300 600
100 main 0 1000'
	jq -r '.traceEvents[] | select(.ph == "M") | "\(.pid) \(.tid) \(.name) \(.args.name)"' out.json |
		is '100 null process_name [100] app
100 null thread_name [100] app
100 101 thread_name [101] worker'
}

@test "chrome: a time range that cuts through calls leaves them paired and says so" {
	sample small
	dump --chrome -r 1.000310000~1.000420000 >out.json
	slices <out.json | is '100 step 310 20
100 linux:schedule (pre-empted) 400 20
100 work 310 110
100 main 310 110'
	jq -r '.traceEvents[] | select(.name == "main") | .args[]' out.json | is 'already open
still open'
}

@test "chrome: calls that are open when a time range starts count from then" {
	sample small
	dump --chrome -r 1.000660000~1.000700000 | slices | is '100 work 660 40
100 main 660 40
101 linux:schedule 660 40
101 work 660 40'
}

@test "graphviz: a forked child's calls hang beneath the calls that it inherited" {
	needs uftrace gcc
	cd "$BATS_TEST_TMPDIR"
	gcc -pg -x c - -o forker <<<'#include <stdlib.h>
		#include <unistd.h>
		#include <sys/wait.h>
		void child(void) { exit(0); }
		void spawn(void) { if (fork() == 0) child(); wait(NULL); }
		int main(void) { spawn(); }'
	uftrace record --no-event -d bputrace.data ./forker
	dump --graphviz | grep -F -e '-> "child"' | is '    "spawn" -> "child" [xlabel = "1"]'
}

@test "chrome: marks, losses, open calls and source lines are shown" {
	sample incomplete
	dump --chrome | jq -r '.traceEvents[] | select(.ph == "i" or .ph == "E" and .args) |
		"\(.name) \(.args)"' | is 'hot {"marks":"children unseen"}
LOST 7 records null
main {"exit":"still open"}'
	dump --chrome --srcline | jq -r '.traceEvents[] | select(.name == "hot").args.srcline // empty' |
		is app.c:2
}

@test "perfetto: protoc finds tracks, names interned once, and paired slices" {
	needs protoc
	sample small
	perfetto >decoded
	# No field is unknown to the schema.
	run ! grep -E '^ *[0-9]+[: ]' decoded
	sed -nE 's/^ *(pid|tid|process_name|thread_name|cmdline): //p' decoded | xargs |
		is '100 app --serve app 100 100 app 100 101 worker'
	awk '/^packet/ { id = 0 } $1 == "timestamp:" { time = ($2 - 1e9) / 1000 }
		$1 == "type:" { type = $2 } $1 == "name_iid:" { id = $2 } $1 == "track_uuid:" { track = $2 }
		/event_names/ { getline; iid = $2; getline; if (iid in names) exit 1; names[iid] = $2 }
		/^}/ && track == 2 { print time, type, names[id] }' decoded | xargs |
		is '600 SLICE_BEGIN work 650 SLICE_BEGIN linux:schedule 750 SLICE_END 800 SLICE_END'
	[[ $(grep -c SLICE_BEGIN decoded) == 8 && $(grep -c SLICE_END decoded) == 8 ]]
}

@test "perfetto: marks, losses and open calls are shown" {
	needs protoc
	sample incomplete
	perfetto | sed -nE 's/^ {4}(name|  string_value): //p' | is '"children unseen"
"LOST 7 records"
"still open"'
}

@test "a wait for the tracer is a slice on timelines, and in no sum" {
	needs protoc
	sample waiting
	dump --chrome | slices | is '100 bputrace:wait 50 100
100 bputrace:wait 160 500
100 quick 150 520
100 slow 700 200
100 main 0 1000'
	dump --chrome | jq -c '.traceEvents[] | select(.ph == "E").args // empty' |
		is '{"duration":"20.000 us","waited":"500.000 us"}
{"duration":"400.000 us","waited":"600.000 us"}'
	perfetto_slices | is '1 bputrace:wait 50 100
1 bputrace:wait 160 500
1 quick 150 520
1 slow 700 200
1 main 0 1000'
	dump --flame-graph --sample-time 1us | is $'main 180\nmain;quick 20\nmain;slow 200'
	dump | grep -F '[wait ]' | is '1.000050000    100: [wait ] 100000 ns for the tracer
1.000160000    100: [wait ] 500000 ns for the tracer'
}

@test "timelines keep every call of a stack that is too deep for one of Perfetto's tracks" {
	local level expected

	needs protoc
	sample deep 900
	expected=$(for ((level = 899; level >= 0; level--)); do
		echo "recurse $level $((1800 - 2 * level))"
	done)
	dump --chrome >out.json
	slices <out.json >from_chrome
	perfetto_slices >from_perfetto
	for file in from_chrome from_perfetto; do
		cut -d ' ' -f 2- $file | is "$expected"
		cut -d ' ' -f 1 $file | uniq -c | awk '{ print $1 }' | is $'100\n400\n400'
	done
	names='[100] app, calls more than 400 deep
[100] app, calls more than 800 deep'
	jq -r '.traceEvents[] | select(.ph == "M" and .tid).args.name' out.json | is "$names"
	perfetto | sed -nE 's/^ *name: "(.*deep)"/\1/p' | is "$names"
}

@test "every format says that a trace lacks a file" {
	local note

	needs protoc go
	sample small
	rm bputrace.data/101.dat
	note=$(dump 2>&1 >/dev/null | sed -n 's/^bputrace: //p')
	[[ $note == *101.dat* ]]
	for format in chrome graphviz mermaid svg html; do
		dump --format=$format 2>/dev/null | grep -F 101.dat | grep -v '^reading'
	done
	perfetto | grep -F "name: \"$note\""
	dump -o out.pprof
	go tool pprof -comments out.pprof | grep -F "$note"
	dump --flame-graph 2>&1 >folded | grep -F "$note"
	cut -d ';' -f 1 folded | uniq | is '[incomplete trace]'
}

@test "folded stacks hold self time, in samples of the chosen length" {
	sample small
	dump --flame-graph --sample-time 1us | is 'main 300
main;parse 100
main;work 470
main;work;step 80
main;work;linux:schedule (pre-empted) 50
work 100
work;linux:schedule 100'
	dump --flame-graph --sample-time 0.25ms | is 'main 2
main;work 2'
}

@test "folded stacks count calls shorter than a sample once" {
	sample brief 1000
	dump --flame-graph --sample-time 1us | is 'main 100
main;step 900'
}

@test "pprof: go tool pprof finds wall time and calls" {
	needs go
	sample small
	dump -o out.pprof
	pprof_top -unit=us | is 'linux:schedule (pre-empted) 50us 50us
linux:schedule 100us 100us
main 300us 1000us
parse 100us 100us
step 80us 80us
work 570us 800us'
	pprof_top -sample_index=calls | grep -E '^(step|parse)' | is 'parse 1 1
step 2 2'
}

@test "graphviz: dot finds an edge for each path" {
	needs dot
	sample small
	dump --graphviz | gvpr 'E { print(tail.name, " > ", head.name, " ", xlabel) }' | LC_ALL=C sort |
		is 'app > main 1
app > work 1
main > parse 1
main > work 1
work > linux:schedule (pre-empted) 1
work > linux:schedule 1
work > step 2'
}

@test "graphviz: dot takes a very long name and command line" {
	needs dot
	long=$(printf 'x%.0s' {1..20000})
	COMMAND_LINE=$long sample named <<<"$long"
	dump --graphviz | gvpr 'N { print(length(name)) }' | is $'3\n20000'
}

@test "the summing formats say what is incomplete" {
	needs go
	sample incomplete
	caveats='2 calls are incomplete: 1 may have unseen children, 1 spanned a loss; 7 records were lost
1 call was still open at the end'
	dump --mermaid | is "flowchart TB
  0_0[\"app\"] -.->|1| 1_1[\"main\"];
  1_1[\"main\"] -.->|1| 2_2[\"hot\"];
  1_1[\"main\"] -->|1| 2_3[\"step\"];
%% ${caveats//$'\n'/$'\n'%% }"
	dump --graphviz >out.dot
	grep -F '"main" -> "hot" [xlabel = "1", style = dashed]' out.dot
	sed -n '/^}/,$s/^# //p' out.dot | is "$caveats"
	dump --flame-graph 2>&1 >/dev/null | sed 's/^bputrace: //' | is "$caveats"
	dump -o out.pprof
	go tool pprof -comments out.pprof | is "app --serve"$'\n'"$caveats"
}

@test "awkward names and command lines stay text" {
	needs protoc go dot
	awkward_sample
	dump -o out.json
	jq -r '.traceEvents[] | select(.ph == "B").name' out.json | is "$(awkward_names)"
	jq -r .metadata.command_line out.json | is "$AWKWARD_COMMAND_LINE"

	dump --cpuprofile | jq -r '.nodes[3:][].callFrame.functionName' | is "$(awkward_names)"

	dump --graphviz | dot_labels | is "app"$'\n'"$(awkward_names)"

	dump -o out.pprof
	pprof_top -unit=us | is "$(awkward_names | sed 's/$/ 100us 100us/' | LC_ALL=C sort)"

	dump --flame-graph --sample-time 1us | is "$(awkward_names | sed 's/;/\\x3b/g; s/$/ 100/')"

	printf '%b\n' "$(perfetto | sed -n '/event_names/,+2s/^ *name: "\(.*\)"/\1/p' |
		sed -E "s/\\\\([\"'])/\\1/g; s/\\\\([0-7]{3})/\\\\0\\1/g")" | is "$(awkward_names)"

	# Each label holds no markup, and decodes to the name.
	dump --mermaid | sed -n 's/.*| [0-9_]*\["\([^"<>&`%\\]*\)"\];$/\1/p' |
		jq -Rr 'gsub("#(?<code>[0-9]+);"; [.code | tonumber] | implode)' | is "$(awkward_names)"

	for format in text chrome flame-graph graphviz mermaid svg html; do
		dump --format=$format >out
		iconv -f UTF-8 -t UTF-8 out >/dev/null
		run ! grep -P '[\x00-\x08\x0b-\x1f]' out
	done
}

@test "calls nested 100,000 deep" {
	needs protoc go
	sample deep 100000
	dump --chrome | jq '[.traceEvents[] | select(.ph == "E")] | length' | is 100000
	perfetto | grep -c SLICE_END | is 100000
	dump | grep -c '\[exit \]' | is 100000
	dump --graphviz | grep -c -- '->' | is 100000
	dump --mermaid | tail -1 | is '  99999_99999["recurse"] -->|1| 100000_100000["recurse"];'
	dump --flame-graph --sample-time 1us >out 2>notice
	grep -F 'more than 1024 deep' notice
	awk '{ sum += $NF } END { print NR, sum }' out | is '1025 200000'
	tail -1 out | grep -F 'recurse;[deeper calls];recurse 197952'
	dump -o out.pprof
	pprof_top -unit=us | grep ^recurse | is 'recurse 200000us 200000us'
}

@test "a trace with nothing to show gives valid, empty exports" {
	needs dot
	sample small
	dump --chrome -t 1s | jq '[.traceEvents[] | select(.ph != "M")] | length' | is 0
	dump --graphviz -t 1s | dot -Tplain | tail -1 | is stop
	[[ -z $(dump --flame-graph -t 1s) ]]
}

@test "a flag, --format and a file's suffix choose the same format" {
	sample small
	for pair in chrome:json perfetto:pftrace flame-graph:folded graphviz:dot mermaid:mmd \
		cpuprofile:cpuprofile pprof:pb.gz svg:svg html:HTML; do
		dump "--${pair%:*}" >flag
		dump --format "${pair%:*}" | cmp - flag
		dump -o "my out.${pair#*:}"
		cmp "my out.${pair#*:}" flag
	done
	dump --mermaid -o other.json
	cmp other.json 'my out.mmd'
}

@test "bad options are named" {
	sample small
	run -1 dump --chrome --format=html
	[[ $output == *'cannot write both chrome and html'* ]]
	run -2 dump --format=pdf
	[[ $output == *"'pdf'"*'chrome, perfetto'* ]]
	run -2 dump --flame-graph --sample-time 0
	[[ $output == *'a sample cannot last'* ]]
	run -1 dump -o missing/out.json
	[[ $output == *'cannot write missing/out.json: No such file'* ]]
	run -1 dump -o bputrace.data/info
	[[ $output == *'inside the trace'* ]]
}

@test "-o makes a private file, follows a link and writes into a pipe" {
	sample small
	dump --mermaid >expected
	echo old >target
	chmod 644 target
	ln -s target link
	dump --mermaid -o link
	[[ -L link && $(stat -c %a target) == 600 ]]
	cmp target expected
	dump --mermaid -o >(cat >piped)
	wait $!
	cmp piped expected
	dump --mermaid -o /dev/stdout >>target
	cat expected expected | cmp - target
}

@test "a failed export leaves the earlier file and nothing else" {
	sample busy 20000
	mkdir results
	echo precious >results/out.json
	# A file size limit fails the write if its signal is ignored, and otherwise kills.
	limited() (
		ulimit -c 0 -f 64
		dump -o results/out.json
	)
	run -153 limited
	trap '' XFSZ
	run -1 limited
	[[ $output == *'File too large'* ]]
	printf '\377%.0s' {1..16} | dd of=bputrace.data/100.dat bs=16 seek=30000 conv=notrunc status=none
	run -1 dump -o results/out.json
	[[ $output == *100.dat* ]]
	is precious <results/out.json
	find results -type f | is results/out.json
}

@test "binary formats refuse a terminal, and a closed pipe is quiet" {
	needs script
	sample busy 20000
	for arguments in --perfetto --pprof '--pprof -o /dev/tty'; do
		run -1 script -qec "${BPUTRACE@Q} dump $arguments" /dev/null
		[[ $output == *'binary'*'-o FILE'* ]]
	done
	dump --chrome 2>errors | head -1 | is '{"traceEvents":['
	[[ ! -s errors ]]
}
