#!/usr/bin/env bats
# Launched programs give the same exact trees in every guest.

load ../e2e/common
load guest
load ../e2e/kernels

@test "the tree is exact, grown from a root and of the whole program" {
	cross_build call_shapes.c
	for filter in -Fmain --no-event; do
		guest record_unharmed "$filter" -- ./call_shapes
		# It jumps to a Thumb function, which returns to another, and neither can be probed.
		[[ $GUEST != armhf ]] || sed -i '/return was not seen: compare_by_jump, strcmp$/d' summary
		# Nor can the calls that qsort makes, so beneath a root it may have unseen callbacks.
		if [[ $GUEST == armhf && $filter == -Fmain ]]; then
			grep -q 'calls beneath were not seen: qsort$' summary
			sed -i '/calls beneath were not seen: qsort$/d' summary
		fi
		same "$(tree -F main)$(remarks)" "$(<"$PROGRAMS/call_shapes.tree")"
	done
}

@test "every thread is seen, though more of them wait for probes than there are CPUs" {
	cross_build call_counts.c
	guest record_threads
	check_threads
}

@test "a thread that waits for probes shares its only CPU with bputrace" {
	cross_build call_counts.c
	guest taskset 1 bputrace record -F main -D 3 ./call_counts recursion 2>summary
	same "$(count_calls main/recurse/recurse) $(count_calls main/after)$(remarks)" "1 1"
}

@test "forked processes are followed, and all get the probes that they wait for" {
	cross_build siblings.c
	guest record_siblings
	check_siblings
}

@test "an exec from a thread is followed" {
	cross_build spawner.c
	guest record_unharmed -F first_after_exec -- ./spawner thread_exec
	same "$(tree)$(remarks)" first_after_exec
}
