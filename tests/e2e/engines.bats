#!/usr/bin/env bats
# plan, info and doctor say which sites go to stubs and which to uprobes, and why.

load common
load recording
load service

needs_stubs() {
	local verdict

	verdict=$("$BPUTRACE" doctor | grep -E '^[a-z]+ +stubs ')
	[[ $verdict == ok* ]] || cannot_run "$verdict"
}

# figures LABEL [INFO OPTION...]: the numbers on that line of info.
figures() {
	"$BPUTRACE" info "${@:2}" | grep "^# $1 *:" | grep -oE '[0-9]+' | xargs
}

# How many probes of the plan in ./listing go this way.
planned() {
	awk -v way="$1" '$1 ~ /^0x/ && $2 == way { count++ } END { print count + 0 }' listing
}

@test "plan says which way each probe goes, and counts each way" {
	needs_stubs
	build call_loop.c
	"$BPUTRACE" plan ./call_loop >listing
	grep -E '^ +0x[0-9a-f]+ +stub +call look_up$' listing
	# The keeper follows a thread from the hook in fork, so that is never patched.
	grep -E '^ +0x[0-9a-f]+ +(emulated|stepped) +spawn$' listing
	same "$(tail -1 listing)" "$(grep -c '^ *0x' listing) probes: $(planned stub) in stubs, $(planned emulated) on instructions that the kernel emulates, $(planned stepped) on ones that it steps"

	"$BPUTRACE" record ./call_loop <<<1
	read -r stubs uprobes < <(figures 'probed sites')
	# The plan grows while the program runs.
	((stubs >= $(planned stub) && uprobes == $(planned emulated) + $(planned stepped)))
}

# plans_no_stubs REASON OPTION...
plans_no_stubs() {
	"$BPUTRACE" plan "${@:2}" >listing
	[[ $(tail -1 listing) == *" that it steps; uprobes only, because $1" ]]
	(($(planned stub) == 0 && $(planned emulated) > 0))
}

@test "plan says that a large program gets no stubs under -t" {
	needs_stubs
	needs_command node
	! node_is_launcher || skip "this node is a small program"
	plans_no_stubs "under -t the governor has to take a large program's busiest probes out" -t 1ms node
}

@test "plan says why there would be no stubs" {
	build call_loop.c
	plans_no_stubs 'of --engine=uprobe' --engine=uprobe ./call_loop
	plans_no_stubs 'of --exits=uretprobe' --exits=uretprobe ./call_loop
	build rare_stall.c
	start ./rare_stall 100000 1
	eventually test "/proc/$PID/exe" -ef rare_stall
	plans_no_stubs 'an attached process is never patched' -p "$PID"
}

@test "info counts the hits of each engine, and they add up to the summary's" {
	needs_stubs
	build call_loop.c
	# A thread traps until bputrace has given it a ring, which it has once it shows the first call.
	{
		echo 1
		eventually trace_shows look_up
		echo 999
	} | "$BPUTRACE" record -F look_up -D 1 ./call_loop 2>summary
	read -r stub trap uprobe < <(figures hits)
	((stub > 1900 && stub + trap >= 2000))
	grep "in $((stub + trap + uprobe)) hits" summary
	[[ $("$BPUTRACE" info) != *'uprobes only'* ]]
}

@test "info says why there were no stubs, and where the uprobes were hit most" {
	build call_loop.c
	"$BPUTRACE" record --engine=uprobe -F look_up -D 1 ./call_loop <<<1000
	[[ $(figures 'probed sites') == "0 "[1-9]* && $(figures hits) == "0 0 20"?? ]]
	"$BPUTRACE" info >printed
	grep -x '# engine *: uprobes only, because of --engine=uprobe' printed
	call=$(objdump -d call_loop | awk '/call.*<look_up>/ { print "0x" $1 }' | tr -d :)
	start=0x$(nm call_loop | awk '$3 == "step" { print $1 }')
	grep -x "# .*: 1000 uprobe hits at step+$(printf %#x $((call - start)))" printed
}

@test "info names a stub that traps at each hit" {
	needs_stubs
	build call_loop.c
	"$BPUTRACE" record -F look_up -D 1 -T look_up@stack ./call_loop <<<100
	"$BPUTRACE" info | grep -E '^# busiest in kernel *: 100 traps at (step|look_up)\+0x[0-9a-f]+$'
}

@test "a snapshot has the hits up to its own time" {
	build rare_stall.c
	# The stall comes after 50,000 requests, and the rest soon fill the history.
	"$BPUTRACE" record --ring 64K -T 'stall@snapshot,time=40ms' ./rare_stall 100000 100000
	early=$(($(figures hits -d bputrace.data/snapshot-1 | tr ' ' +)))
	all=$(($(figures hits | tr ' ' +)))
	((early >= 50000 && early < all))
}

@test "a trace that reached --max-size has its note and its figures, within that size" {
	build call_loop.c
	"$BPUTRACE" record --max-size 100K ./call_loop <<<20000
	"$BPUTRACE" info | grep 'ended early, at --max-size'
	[[ $(figures hits) == *[1-9]* ]]
	(($(cat bputrace.data/* | wc -c) <= 102400))
}

@test "info prints the name of a site as text, and nothing for a trace without these lines" {
	cp -r "$ROOT/tests/traces/calls-v2" bputrace.data
	same "$(figures hits)" ""
	printf 'ENGINES 0 2 0 0 7\nNOSTUBS of \033[2J\nSITE 7 uprobe a b\033[2J+0x4\nSITE 1\nSITE\n' >>bputrace.data/bputrace.txt
	same "$("$BPUTRACE" info | sed -n '/probed sites/,/busiest/p')" '# probed sites        : 0 / 2 (stub / uprobe)
# hits                : 0 / 0 / 7 (stub / trap / uprobe)
# engine              : uprobes only, because of \x1b[2J
# busiest in kernel   : 7 uprobe hits at a b\x1b[2J+0x4'
}

@test "doctor says why stubs cannot be used, and a recording agrees" {
	needs_stubs
	build call_loop.c
	export BPUTRACE_WITHOUT=btf
	"$BPUTRACE" doctor | grep -E '^limited +stubs +uprobes only, because stubs need uprobe_multi and BTF$'
	"$BPUTRACE" record -F look_up -D 1 ./call_loop <<<1
	"$BPUTRACE" info | grep 'uprobes only, because stubs need uprobe_multi and BTF$'
}

@test "the summary says how much of the cost was waiting for bputrace" {
	build call_loop.c
	"$BPUTRACE" record -F main ./call_loop <<<1 2>summary
	grep -E '; [0-9.]+ ms of that was waiting for bputrace' summary
}
