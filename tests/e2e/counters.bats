#!/usr/bin/env bats
# The read= trigger and --watch.

load common
load recording
load service
load counters

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build counted.c -Wl,-z,now
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_bpf
	cp "$BATS_FILE_TMPDIR/counted" .
}

refuses() {
	run ! "$BPUTRACE" record "${@:2}"
	[[ $output == "bputrace: "*"$1"*"; "* && ${#lines[@]} == 1 && ! -e bputrace.data ]]
}

WATCHES=(-W var:level --watch 'var:small;var:wide' -W var:lonely)
STORES='stores() {
  idle();
  store() {
    /* watch:var (level=2a) */
    idle();
    /* watch:var (small=fffe) */
    /* watch:var (lonely=4) */
  } /* store */
  /* watch:var (wide=10000000000) */
  idle();
  /* watch:var (level=7) */
  nap() {
    idle();
  } /* nap */
  idle();
} /* stores */'

@test "page faults are exact in each plan: by pointer, by tail call, in a thread and in a child" {
	for plan in '--no-libcall' '-F touch -F relay' '--exits=uretprobe -P touch -P relay'; do
		# shellcheck disable=SC2086
		record_unharmed $plan -T 'touch|relay@read=page-fault' -- ./counted touch thread fork
		same "$(changes)" "$(faults 3 5 5 7 9)"
	done
}

@test "uftrace shows the same events, and so do dump and the timelines" {
	record_unharmed -F grow -D 1 -T grow@read=proc/statm,read=page-fault -- ./counted grow
	same "$(events)" "grow() {
  /* read:proc/statm */
  /* read:page-fault */
  /* diff:proc/statm (vmsize=+40KB vmrss=+40KB shared=+0KB) */
  /* diff:page-fault (major=+0 minor=+10) */
} /* grow */"
	same "$(uftrace replay -d bputrace.data --no-sched -f none)" "$("$BPUTRACE" replay --no-sched -f none | grep -v '/\* ~')"
	for format in '' --chrome --perfetto; do
		# shellcheck disable=SC2086
		"$BPUTRACE" dump $format >dumped
		grep -qaF 'minor=+10' dumped
	done
	same "$(events --no-event)" "grow();"
}

@test "memory use leaves out the probes that are placed during the call" {
	record_unharmed -F reach -T reach@read=proc/statm -- ./counted reach
	same "$(changes | uniq)" 'diff:proc/statm (vmsize=+0KB vmrss=+0KB shared=+0KB)'
	mapfile -t shared < <("$BPUTRACE" replay | grep -oP 'read:.*shared=\K\d+')
	((shared[1] < shared[0]))
}

@test "an attached process gives the size that /proc does, exact changes and its stores" {
	mv counted service
	start_service
	attach --max-overhead=off --no-libcall -T 'grow|shrink@read=proc/statm' -T touch@read=page-fault "${WATCHES[@]}"
	tell grow
	tell stores
	read -r pages _ <"/proc/$SERVICE/statm"
	detach
	same "$(changes -F grow -F shrink -N touch)" "$GROW_AND_SHRINK"
	same "$(changes -F touch)" "$(faults 10)"
	[[ $("$BPUTRACE" replay -F grow) == *"read:proc/statm (vmsize=$((pages * 4))KB "* ]]
	same "$(events -F stores)" "$STORES"
}

@test "the PMU's path counts a thread's own events, across switches and from a new thread's start" {
	export BPUTRACE_SOFTWARE_PMU=1
	for BPUTRACE_WITHOUT in '' uprobe_multi; do
		export BPUTRACE_WITHOUT
		record_unharmed -F share -F touch -D 1 -T touch@read=pmu-branch -T share@read=pmu-cycle,read=pmu-cache -- ./counted thread share
		same "$(changes)" "diff:pmu-branch (branch=+7 misses=+7 predict=0.00%)
diff:pmu-branch (branch=+2 misses=+2 predict=0.00%)
diff:pmu-branch (branch=+2 misses=+2 predict=0.00%)
diff:pmu-cycle (cycles=+4 instructions=+4 IPC=1.00)
diff:pmu-cache (refers=+4 misses=+4 hit=0.00%)"
	done
	grep -q 'the pmu events count page faults' summary
}

@test "the real PMU counts, or its absence is told before anything runs" {
	run "$BPUTRACE" record -F grow -D 1 -T grow@read=pmu-cycle ./counted grow
	if ((status)); then
		refuses 'no hardware counters (PMU) for read=pmu-cycle' -T grow@read=pmu-cycle ./counted grow
	else
		[[ $(changes) == 'diff:pmu-cycle (cycles=+'* ]]
	fi
}

@test "a call that does not return says so, and a child's inherited call has a reading" {
	record_unharmed -F escapes -D 1 -T escapes@read=page-fault -- ./counted escape
	same "$(changes)" 'diff:page-fault (unavailable)'
	record_unharmed -F fork -D 1 -T fork@read=page-fault -- ./counted fork
	same "$(events | grep -oE '(read|diff):page-fault' | sort | tr '\n' ' ')" 'diff:page-fault read:page-fault read:page-fault '
}

@test "a change of a variable lies between the right calls, once for each process" {
	record_unharmed --no-libcall "${WATCHES[@]}" -- ./counted fork stores
	same "$(events -F stores)" "$STORES"
	same "$(changes | grep -c level=2a)" 2
	record_unharmed -F stores --no-libcall "${WATCHES[@]}" -- env ./counted stores
	same "$(events)" "$STORES"
}

@test "events keep no call from -t or a filter, and a change is shown at the next one kept" {
	record_unharmed -F stores --no-libcall -t 10m -T nap@trace -T 'idle|nap@read=page-fault' -W var:small -- ./counted stores
	same "$(events | grep -v diff:)" 'stores() {
  /* watch:var (small=fffe) */
  nap() {
    /* read:page-fault */
  } /* nap */
} /* stores */'
}

@test "a snapshot has the events, and watch:cpu follows the thread" {
	first=$(taskset -pc $$ | grep -oP ': \K\d+') last=$(taskset -pc $$ | grep -oP '\d+$')
	record_unharmed --ring 1M --no-libcall -T grow@snapshot,read=page-fault -W cpu -W var:level -- ./counted "cpu$first" "cpu$last" "cpu$first" stores grow
	same "$(changes -d bputrace.data/snapshot-1 | grep -v watch:cpu)" "watch:var (level=2a)
watch:var (level=7)
$(faults 10)"
	[[ $(changes -d bputrace.data/snapshot-1 | grep watch:cpu) == *"$(printf 'watch:cpu (cpu=%s)\n' "$first" "$last" "$first" | uniq)" ]]
}

@test "what cannot be read or watched is refused" {
	refuses "'statm' is not a known counter" -T grow@read=statm ./counted grow
	refuses "'memory' is not a watch point" -W memory ./counted grow
	refuses "'var:' is not a watch point" -W var: ./counted grow
	refuses "counted has no variable 'nothing'" -W var:nothing ./counted grow
	refuses "'large' has 9 bytes" -W var:large ./counted grow
	refuses "'own' is thread-local" -W var:own ./counted grow
	refuses 'at most 8 variables' -Wvar:{a..i} ./counted grow
	BPUTRACE_WITHOUT=btf refuses 'needs a kernel with BTF' -T grow@read=page-fault ./counted grow
	run ! "$BPUTRACE" record -F grow -W var:nothing env ./counted grow
	[[ $output == *"has no variable 'nothing'"* ]]
}
