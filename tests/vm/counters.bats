#!/usr/bin/env bats
# The read= trigger and --watch on kernels that keep their counts in other ways.

load ../e2e/common
load guest
load ../e2e/counters

record_all() {
	local reads=(-T 'grow|shrink@read=proc/statm' -T 'touch@read=page-fault,read=pmu-branch')

	[[ -e /sys/kernel/btf/vmlinux ]] || reads=()
	BPUTRACE_SOFTWARE_PMU=1 "$BPUTRACE" record -F grow -F shrink -F store -D 2 --no-libcall \
		"${reads[@]}" -W var:level -W var:small ./counted grow stores
}

@test "counters and watched variables are exact" {
	cross_build counted.c -Wl,-z,now
	guest record_all
	same "$(changes -F store)" 'watch:var (level=2a)
watch:var (small=fffe)'
	[[ $GUEST != armhf ]] || return 0
	same "$(changes -F grow -F shrink -N touch)" "$GROW_AND_SHRINK"
	same "$(changes -F touch)" "$(faults 10)
diff:pmu-branch (branch=+10 misses=+10 predict=0.00%)"
}
