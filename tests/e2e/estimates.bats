#!/usr/bin/env bats
# Samples beneath traced calls, on traces with fixed times.

load common
load export
load terminal

teardown() {
	close_terminal
}

replay() {
	"$BPUTRACE" replay -f none "$@" | sed '/^$/,$d'
}

graph() {
	"$BPUTRACE" graph "$@" 2>/dev/null | sed 's/ *$//; /^[#=]/d; /^$/d'
}

EXPRESS=/srv/node_modules/express/router.js
INTO_JS="_start;main;run;uv_run;parse@node:http:7;next@$EXPRESS:9"

# A server that was attached to, and is still in its calls at the end.
SERVER="sampled default
	0 enter 1 main
	0 enter 1 run
	1 cpu 30 $INTO_JS;list@/srv/app.js:5;next@$EXPRESS:9;sum@/srv/app.js:3
	31 cpu 10 $INTO_JS;list@/srv/app.js:5;Builtins_CEntry;Stringify;Serialize
	41 cpu 40 $INTO_JS;match@$EXPRESS:20
	81 cpu 9 _start;main;run;uv_run;parse@node:http:7
	90 cpu 10 _start;main;run;uv_run;read@/lib/libc.so.6;[kernel]@[kernel]
	100 cpu 1 _start;main;run;tiny"

@test "replay: the user's code comes first beneath a call that never ends, and the rest is folded" {
	sampled "$SERVER"
	replay | is "main() {
  run() {
    /* ~ 100 samples in run, ~100 ms on the CPU */
    /* ~40% list /srv/app.js:5 */
      /* ~30% sum /srv/app.js:3 */
      /* ~10% Stringify */
    /* ~40% [express] */
      /* ~40% match $EXPRESS:20 */
    /* ~9% [node] */
      /* ~9% parse node:http:7 */
    /* ~10% uv_run */
      /* ~10% read */"
	"$BPUTRACE" replay | grep -F '~40% list' | is '            [   100] |     /* ~40% list /srv/app.js:5 */'
}

@test "graph: estimates are rounded, have no count and add to no traced figure" {
	sampled "$SERVER
		200 leave 0
		200 leave 0"
	graph -f total,self | is "  200.000 ms            !: (1) app
  200.000 ms            !: (1) main
  200.000 ms  200.000 ms!: (1) run
      ~40 ms             :  +-(~) list /srv/app.js:5
      ~30 ms      ~30 ms :  |  +-(~) sum /srv/app.js:3
                         :  |  |
      ~10 ms      ~10 ms :  |  +-(~) Stringify
                         :  |
      ~40 ms             :  +-(~) [express]
      ~40 ms      ~40 ms :  | (~) match $EXPRESS:20
                         :  |
     ~9.0 ms             :  +-(~) [node]
     ~9.0 ms     ~9.0 ms :  | (~) parse node:http:7
                         :  |
      ~10 ms             :  +-(~) uv_run
      ~10 ms      ~10 ms :  | (~) read
                         :  |
     ~1.0 ms     ~1.0 ms :  +-(~) tiny"
	"$BPUTRACE" graph | grep -Fx '# ~ marks CPU time that is estimated from samples'
	graph sum | sed 's/ (0x.*//' | is ' backtrace #0: sampled, time     ~30 ms
   [0] main
   [1] run
   [2] list /srv/app.js:5 (~)
   [3] sum /srv/app.js:3 (~)
      ~30 ms : (~) sum /srv/app.js:3'
}

# leaves SETTINGS: calls with few samples, with many, and with marks.
leaves() {
	sampled "$1
		0 enter 0 main
		10 call 5 few
		11 cpu 2 main;few;a
		20 call 5 many
		21 cpu 3 main;many;b
		30 call 5 itself
		31 cpu 4 main;itself
		40 call 5 script
		41 cpu 1 main;script;f@/a.js:1
		50 enter 0 muted
		51 cpu 1 main;muted;c
		55 leave 8
		60 enter 2 unseen
		61 cpu 1 main;unseen;d
		65 leave 0
		70 call 5 thumb
		71 cpu 1 ?e
		80 cpu 5 main;[kernel]@[kernel]
		85 cpu 5 main;few;[kernel]@[kernel]
		99 leave 0"
}

@test "default samples go beneath muted and opaque calls, and leaves that hold many" {
	leaves 'sampled default'
	replay | is 'main() {
  few();
  many();
    /* ~ 3 samples in many */
    /* ~100% b */
  itself();
  script();
    /* ~ 1 sample in script */
    /* ~100% f /a.js:1 */
  muted(); /* muted */
    /* ~ 1 sample in muted */
    /* ~100% c */
  unseen(); /* children unseen */
    /* ~ 1 sample in unseen */
    /* ~100% d */
  thumb();
    /* ~ 1 sample in thumb */
    /* ~100% e */
} /* main */'
	graph | sed -n 's/.*(~) //p' | xargs | is 'b f /a.js:1 c d e'
}

@test "with -g they go beneath every leaf, and the lines of calls stay as they are" {
	leaves sampled
	graph | sed -n 's/.*(~) //p' | xargs | is 'a b f /a.js:1 c d e'
	replay | grep -A2 'few()' | is $'  few();\n    /* ~ 2 samples in few */\n    /* ~100% a */'
	diff <("$BPUTRACE" replay -f all --no-sample) <("$BPUTRACE" replay -f all | grep -vF '/* ~')
}

@test "graph adds up the samples of calls that each hold too few" {
	sampled "sampled default
		$(for time in 10 20 30; do echo "$time call 2 step"; echo "$((time + 1)) cpu 1 main;step;inner"; done)"
	replay | is $'step();\nstep();\nstep();'
	graph | is $'    6.000 ms : (1) app\n    6.000 ms : (3) step\n     ~3.0 ms : (~) inner'
}

@test "only the part of a stack beneath the call shows, through recursion and tail calls" {
	sampled 'sampled
		0 enter 0 work
		1 enter 0 walk
		2 enter 0 walk
		3 cpu 1 main;walk;work;walk;walk;visit;walk;walk;leaf
		5 leave 0
		6 leave 0
		7 enter 0 jumps
		8 cpu 1 main;work;target;deeper
		9 leave 0
		10 leave 0
		20 call 5 root_jumps
		21 cpu 1 main;target;memcpy@/lib/libc.so.6'
	replay | grep -v 'sample in' | is 'work() {
  walk() {
    walk();
      /* ~100% visit */
        /* ~100% walk */
          /* ~100% leaf */
  } /* walk */
  jumps();
    /* ~100% target */
      /* ~100% deeper */
} /* work */
root_jumps();
  /* ~100% target */
    /* ~100% memcpy */'
}

@test "replay shortens a long chain of native frames, and graph keeps it" {
	sampled 'sampled default
		0 call 9 main
		1 cpu 3 main;a;b;c;d;e;f;g;h'
	replay | tail -n +3 | is '  /* ~100% a */
    /* ~100% b */
      /* ~ 4 more frames */
        /* ~100% g */
          /* ~100% h */'
	graph | sed -n 's/.*(~) //p' | xargs | is 'a b c d e f g h'
}

@test "samples in no call show in graph and replay, and a trace of only those is one of calls" {
	sampled 'sampled default
		0 cpu 40 main;loop
		thread 100 101 helper
		0 cpu 3 start;idle'
	graph | is '             : (1) app
      ~43 ms : (~) [outside traced calls]
      ~40 ms :  +-(~) main
      ~40 ms :  | (~) loop
             :  |
     ~3.0 ms :  +-(~) start
     ~3.0 ms :    (~) idle'
	replay 2>&1 | is '/* ~ 40 samples of app outside traced calls, ~40 ms on the CPU */
/* ~100% main */
  /* ~100% loop */'
	graph -r 30ms~ | grep -F outside | is '      ~10 ms : (~) [outside traced calls]'
	replay --tid 101 | grep -F '~100% idle'
	run "$BPUTRACE" report
	[[ $output != *[Ss]ample* ]]
	"$BPUTRACE" report -g | grep -x 'Samples: 43'
}

@test "filters act on the samples too" {
	sampled 'sampled
		0 enter 0 main
		10 enter 0 work
		20 call 30 step
		21 cpu 20 main;work;step;hot;inner
		41 cpu 4 main;work;step;cold
		60 leave 0
		70 leave 0
		thread 100 101 helper
		0 cpu 9 start;handler@/a.js:1;inner@/a.js:2'
	found() { graph "$@" | sed -nE 's/^ *(~[0-9.]+) ms.*\(~\) (\S+).*/\2\1/p' | xargs; }

	found | is 'hot~20 inner~20 cold~4.0 [outside~9.0 handler~9.0 inner~9.0'
	found --tid 100 | is 'hot~20 inner~20 cold~4.0'
	found -r 31ms~42ms | is 'hot~10 inner~10 cold~2.0'
	found -F work | is 'hot~20 inner~20 cold~4.0'
	found -F work -D 1 | is 'step~24 hot~20 inner~20 cold~4.0'
	found -F handler | is '[outside~9.0 handler~9.0 inner~9.0'
	found --tid 100 -N hot | is 'cold~4.0'
	found --tid 100 -N step | is ''
	found --tid 100 -H hot | is 'inner~20 cold~4.0'
	found -t 10ms | is 'hot~20 inner~20'
	found --no-sample | is ''
	replay -r 31ms~42ms | grep -F '/* ~' | xargs -d '\n' | tr -s ' ' |
		is ' /* ~ 12 samples in step, ~12 ms on the CPU */ /* ~83% hot */ /* ~83% inner */ /* ~17% cold */'
	run ! "$BPUTRACE" graph -F handler --no-sample
	run ! "$BPUTRACE" replay -F nowhere
}

# sleeps SETTINGS
sleeps() {
	sampled "$1
		0 enter 0 main
		1 cpu 3 main;loop
		$(for time in 10 20 30 40 50 60; do echo "$time sleep $((time / 10))"; done)
		70 preempt 2
		80 call 1 step
		90 sleep 1
		99 leave 0"
}

@test "replay sums up a run of sleeps among default samples" {
	sleeps 'sampled default'
	"$BPUTRACE" replay -f duration | tail -n +2 | is '            | main() {
   1.000 ms |   /* linux:schedule */
   2.000 ms |   /* linux:schedule */
   3.000 ms |   /* linux:schedule */
   4.000 ms |   /* linux:schedule */
  11.000 ms |   /* linux:schedule: 2 more, the longest 6.000 ms */
   2.000 ms |   /* linux:schedule (pre-empted): 1 more, the longest 2.000 ms */
   1.000 ms |   step();
   1.000 ms |   /* linux:schedule */
            |   /* ~ 3 samples in main */
            |   /* ~100% loop */
  99.000 ms | } /* main */'
	for option in --no-sample --wakeups -t1ms; do
		replay $option | grep -c 'linux:schedule' | is 8
	done
	sleeps sampled
	replay | grep -c 'linux:schedule' | is 8
}

@test "default samples change no view of calls, and their losses fail no --strict" {
	local calls='0 call 9 main'

	sampled "$calls"
	views() {
		for view in report 'report --format=json' dump 'dump --flame-graph' 'dump --graphviz' \
			'graph --no-sample' 'replay --no-sample' 'replay --flat'; do
			# shellcheck disable=SC2086
			"$BPUTRACE" $view --strict 2>&1
		done
	}
	views >without
	sampled "sampled default
		$calls
		1 cpu 3 ?lost_callers
		5 lost 7"
	views | diff without -
	"$BPUTRACE" info --strict >/dev/null
	"$BPUTRACE" graph --strict | grep -F 'estimated from samples; 7 samples were lost'
	replay --strict | grep -F '/* ~ the recording lost 7 samples */'
	run -3 "$BPUTRACE" report -g --strict
}

@test "a corrupt sample file leaves the calls readable" {
	sampled 'sampled default
		0 call 9 main
		1 cpu 4 main;inner'
	# The size of the last record.
	printf '\1\0\0\0' | dd of=bputrace.data/samples.side bs=1 conv=notrunc status=none \
		seek=$(($(stat -c %s bputrace.data/samples.side) - 44))
	replay 2>said | is $'main();\n  /* ~ 3 samples in main */\n  /* ~100% inner */'
	grep 'is corrupt.*left out' said
}

TIMELINE='sampled default
	0 enter 0 main
	10 call 4 step
	10 cpu 2 main;step;a;b
	12 cpu 2 main;step;a;c
	20 cpu 1 main;f@/a.js:1
	30 cpu 1 main;f@/a.js:1'

@test "timelines nest the samples in the calls, also in those that are open at the end" {
	local expected='~ b 10000 1500
~ c 11500 2000
~ a 10000 3500
step 10000 4000
~ f /a.js:1 19500 1000
~ f /a.js:1 29500 500
main 0 30000'

	needs protoc
	sampled "$TIMELINE"
	# These scripts start 999 s later than the traces that the helpers are made for.
	shifted() { awk '{ $(NF - 1) -= 999e6; $1 = ""; print substr($0, 2) }'; }
	dump --chrome 2>said | slices | shifted | is "$expected"
	[[ ! -s said ]]
	perfetto_slices | shifted | is "$expected"
	dump --chrome --no-sample | slices | shifted | is $'step 10000 4000\nmain 0 14000'
}

@test "html: the timeline has the samples, and the sums do not" {
	sampled "$TIMELINE"
	dump --html | page_data >data
	jq -r '.functions as $all | .calls[] | $all[.[2]] as {$name, $isSampled} |
		"\(.[1]) \(if $isSampled then "~ " else "" end)\($name) \(.[3] / 1000) \(.[4] / 1000)"' data |
		is '0 main 0 30000
1 step 10000 4000
2 ~ a 10000 3500
3 ~ b 10000 1500
3 ~ c 11500 2000
1 ~ f /a.js:1 19500 1000
1 ~ f /a.js:1 29500 500'
	jq -c '[.threads[0].calls, .rows[][2]]' data | is '[2,4000000,14000000]'
}

@test "tui: estimates are in the graph, and lead to their callers" {
	needs tmux
	sampled "$SERVER"
	open_terminal tui
	expect screen '~40 ms :  ├─\(~\) list /srv/app.js:5.*~30 ms :  │  ├─\(~\) sum'
	press / sum Enter g
	expect screen 'Back-trace.*\(~\) sum.*from ~ list /srv/app.js:5.*from run.*from main'
	press q
	expect screen 'exit status 0'
}
