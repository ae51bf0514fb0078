#!/usr/bin/env bats
# The ways of older kernels, forced on this one. tests/vm has the real thing.

load common
load recording
load service
load kernels

@test "without BTF: the tree is exact" {
	build call_shapes.c
	BPUTRACE_WITHOUT=btf record_unharmed -F main -- ./call_shapes
	same "$(tree)$(remarks)" "$(<"$PROGRAMS/call_shapes.tree")"
}

@test "without BTF: forks and execs are followed" {
	build spawner.c
	for how in fork:first_after_fork vfork:first_after_exec; do
		BPUTRACE_WITHOUT=btf record_unharmed -F "${how#*:}" -- ./spawner "${how%:*}"
		same "$(count_calls "${how#*:}")$(remarks)" 5
	done
}

@test "without BTF: an attach records calls and sleeps, and says that it rebuilds no stack" {
	BPUTRACE_WITHOUT=btf record_attached -F serve -D 4
	check_attached
	same "$(tree | head -n 1)" serve
	check_live_stack_was_disclaimed
}

@test "without uprobe_multi: every thread is seen, whatever the limit on open files" {
	build call_counts.c
	ulimit -Sn 20
	BPUTRACE_WITHOUT=uprobe_multi record_threads
	check_threads
}

@test "without uprobe_multi: processes that wait at the same probes all get theirs" {
	build siblings.c
	BPUTRACE_WITHOUT=uprobe_multi record_siblings
	check_siblings
}

@test "without either: probes are placed again after the main thread's exit" {
	build main_leaves.c
	BPUTRACE_WITHOUT=uprobe_multi,btf record_after_main_thread
	check_after_main_thread
}

@test "without uprobe_multi: too large a plan is refused, with advice" {
	write_large_program | gcc -x c - -o large
	BPUTRACE_WITHOUT=uprobe_multi run -1 "$BPUTRACE" record -F '^f[0-9]' ./large
	check_refusal "$output"
}

@test "doctor names the fallbacks in use, and an unknown one is an error" {
	BPUTRACE_WITHOUT="btf, uprobe_multi" run -0 "$BPUTRACE" doctor
	[[ $output == *"limited  uprobe_multi "*"limited  BTF "* ]]
	BPUTRACE_WITHOUT=bft run -1 "$BPUTRACE" doctor
	[[ $output == *"BPUTRACE_WITHOUT names no feature 'bft'; use any of uprobe_multi, btf, "* ]]
}

@test "without uprobe_multi: node survives copying its code to large pages" {
	needs_command node
	echo 'NODE_OPTIONS=--use-largepages=on' >settings
	node --env-file=settings -e 1 2>/dev/null || cannot_run "node 20.6 or later is not installed"
	BPUTRACE_WITHOUT=uprobe_multi record_unharmed -F main -D 1 -- node --env-file=settings -p '6 * 7'
	# A wait that runs out would have marked the call.
	[[ $(remarks) != *marked* ]]
}
