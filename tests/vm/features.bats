#!/usr/bin/env bats
# What each kernel lacks is found out, and worked around.

load ../e2e/common
load guest
load ../e2e/kernels

@test "doctor finds what this kernel has" {
	local -A expected=([amd64]="limited ok" [arm64]="ok ok" [armhf]="limited limited")

	run -0 guest bputrace doctor
	same "$(awk '$2 == "uprobe_multi" || $2 == "BTF" { print $1 }' <<<"$output" | xargs)" "${expected[$GUEST]}"
}

@test "with everything on, each BPF program takes less than a quarter of the verifier's limit" {
	cross_build values.c -g
	run -0 guest env BPUTRACE_DEBUG=1 bputrace record -F integers -a -T integers@stack --wakeups ./values i
	same "$(awk '/instructions verified/ && ($2 > 250000 || /^on_probe/) { print $1, ($2 <= 250000) }' <<<"$output")" \
		"on_probe_with_stack: 1"
}

record_with_few_files() {
	ulimit -n 30
	record_unharmed -F main -D 3 -- ./call_shapes
}

# bats test_tags=amd64
@test "the limit on open files is raised, even the hard one" {
	cross_build call_shapes.c
	guest record_with_few_files
	same "$(tree)$(remarks)" "$(grep -vE '^ {6}' "$PROGRAMS/call_shapes.tree")"
}

# bats test_tags=amd64,armhf
@test "too large a plan is refused, with advice" {
	write_large_program >large.c
	PROGRAMS=. cross_build large.c -O0
	run -1 guest bputrace record -F '^f[0-9]' ./large
	check_refusal "$output"
}

# bats test_tags=amd64,armhf
@test "probes are placed again after the main thread's exit" {
	cross_build main_leaves.c
	guest record_after_main_thread
	check_after_main_thread
}
