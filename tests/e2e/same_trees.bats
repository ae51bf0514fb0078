#!/usr/bin/env bats
# Stubs and uprobes record the same tree. SEEDS="1 2 3" gives the random programs other seeds.

load common
load recording
load plans
load stubs

# engines_agree ROOT [OPTION...] -- COMMAND...
engines_agree() {
	with_stubs --no-sample "${@:2}"
	marked_tree -F "$1" >by_stubs
	remarks >>by_stubs
	"$BPUTRACE" record --no-sample --engine=uprobe "${@:2}" >/dev/null 2>summary || true
	(($(stub_hits) == 0))
	marked_tree -F "$1" >by_uprobes
	(($(wc -l <by_uprobes) > 10))
	remarks >>by_uprobes
	diff -u by_uprobes by_stubs | head -40
	cmp by_uprobes by_stubs
}

# agree_in_plan NUMBER ROOT PROGRAM [ARGUMENT...]: the numbers go round the three plans.
agree_in_plan() {
	case $(($1 % 3)) in
	0) engines_agree "$2" -F "$2" -- "./$3" "${@:4}" ;;
	1) engines_agree "$2" -- "./$3" "${@:4}" ;;
	2) engines_agree "$2" -- "./$3-large" "${@:4}" ;;
	esac
}

# random_programs EXTENSION COMPILER SEED: each level takes the next seed and the next plan.
random_programs() {
	local flags seed first

	gcc -fcf-protection -c "$PROGRAMS/text_padding.c"
	for first in ${SEEDS:-$3}; do
		seed=$((first * 10))
		for flags in -O0 "-O1 -fno-pie -no-pie" -O2 "-O3 -fcf-protection" -Os; do
			echo "seed $((++seed)): $2 $flags"
			awk -v seed="$seed" -v cxx=$((${#1} - 1)) -f "$PROGRAMS/random_calls.awk" >"random.$1"
			# shellcheck disable=SC2086
			"$2" -w $flags -c "random.$1"
			# shellcheck disable=SC2086
			"$2" -w $flags random.o -o random
			# shellcheck disable=SC2086
			"$2" -w $flags random.o text_padding.o -o random-large
			agree_in_plan "$seed" root random
		done
	done
}

@test "random C from gcc" {
	random_programs c gcc 1
}

@test "random C from clang" {
	random_programs c clang 2
}

@test "random C++ from gcc" {
	random_programs cc g++ 3
}

@test "random C++ from clang" {
	random_programs cc clang++ 4
}

@test "every kind of call, and exceptions, in each plan" {
	build_both call_shapes.c
	build_both exceptions.cc
	for plan in 0 1 2; do
		agree_in_plan "$plan" main call_shapes
		agree_in_plan "$plan" catcher exceptions
	done
}

@test "longjmp, signal stacks and fibers" {
	local plan=0

	build_both control_flow.c
	for way in longjmp signals fibers nested_fibers; do
		agree_in_plan $((plan++)) "run_$way" control_flow "$way"
	done
}

@test "assembly that jumps into the middle of other functions, in each plan" {
	build_both stub_state.c "$PROGRAMS/stub_shapes.S"
	for plan in 0 1 2; do
		agree_in_plan "$plan" run_jumps stub_state jumps
	done
}

@test "static and static-pie programs" {
	for flags in -static -static-pie; do
		build call_shapes.c "$flags"
		engines_agree main -F main -- ./call_shapes
		engines_agree main -- ./call_shapes
	done
}

@test "node's JSON parser" {
	local root=v8::internal::Builtin_JsonParse

	needs_command node
	engines_agree "$root" -F "$root" -D 5 -- node --predictable \
		-e 'for (let i = 0; i < 20; i++) console.log(JSON.parse(JSON.stringify({ a: [i, 2.5, "x"], b: {} })))'
}
