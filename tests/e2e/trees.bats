#!/usr/bin/env bats
# The recorded tree is the true one, whatever the compiler made of the calls.

load common
load recording
load plans

# with_each_compiler COMPILERS SOURCE FLAGS...: the tree is that in the source's .tree file.
with_each_compiler() {
	local name=${2%.*} compiler flags

	for compiler in $1; do
		for flags in "${@:3}"; do
			echo "$compiler $flags"
			# shellcheck disable=SC2086
			COMPILER=$compiler build_both "$2" $flags
			in_each_plan main "$(<"$PROGRAMS/$name.tree")" "$name"
		done
	done
}

# The deepest level in the trace.
depth() {
	tree | awk '{ match($0, /^ */); if (RLENGTH > most) most = RLENGTH } END { print most / 2 + 1 }'
}

@test "C: every kind of call, at each level of optimisation" {
	with_each_compiler "gcc clang" call_shapes.c -O0 -O2 -O3
}

@test "C: with branch protection, without a PLT, at a fixed address and optimised for size" {
	with_each_compiler "gcc clang" call_shapes.c "-fcf-protection -Wl,-z,ibtplt" "-Os -fno-plt" "-fno-pie -no-pie"
}

@test "C++: virtual calls, templates, operators and overloads" {
	with_each_compiler "g++ clang++" class_shapes.cc -O0 -O2 "-O3 -fcf-protection -fno-plt -fno-pie -no-pie"
}

@test "the expected trees are those that uftrace records from a -pg build" {
	needs_command uftrace
	for source in call_shapes.c class_shapes.cc; do
		# uftrace loses the return of a function that realigns its stack.
		build "$source" -O0 -pg -fno-pie -no-pie '-D_Alignas(bytes)='
		uftrace record --no-event "./${source%.*}"
		# It also misses library calls through a pointer.
		same "$(uftrace replay -F main | as_tree | grep -v strlen)" "$(grep -v strlen "$PROGRAMS/${source%.*}.tree")"
	done
}

@test "-D cuts the same tree at every depth" {
	build call_shapes.c
	for levels in 1 2 3 4 5; do
		expect_tree main "$(grep -vE "^( {2}){$levels}" "$PROGRAMS/call_shapes.tree")" -F main -D "$levels" -- ./call_shapes
	done
}

@test "cold pieces belong to their function; copies, parts, aliases and namesakes are told apart" {
	gcc -O2 -DOTHER -c "$PROGRAMS/pieces.c" -o other.o
	build_both pieces.c other.o
	[[ $(nm pieces | grep -cE ' (same_name\.cold|copied\.isra\.0|split\.part\.0)$') == 4 ]]
	in_each_plan main "main
  same_name
    complain
    ours
  other_file
    same_name
      complain
      theirs
  copied.isra.0
    ours
  split.part.0
    ours
  split
    split.part.0
      ours
  original
    ours
  original
    ours" pieces
	recorded "same_name .complain .ours same_name .complain .theirs" -F same_name ./pieces
	recorded "copied.isra.0 .ours" -F copied ./pieces
	recorded "split.part.0 .ours split .split.part.0 ..ours" -F split ./pieces
	recorded "nickname .ours nickname .ours" -F nickname ./pieces
}

@test "recursion deeper than 1024 levels is whole" {
	build_both call_counts.c
	for plan in "-F main ./call_counts" ./call_counts ./call_counts-large; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record $plan recursion 2>summary
		same "$(count_calls recurse) $(depth) $(count_calls main/after)$(remarks)" "3000 3001 1"
	done
}

@test "a long chain of tail calls is counted exactly, and nests only up to the cap" {
	build_both call_counts.c
	for plan in "-F main ./call_counts" ./call_counts ./call_counts-large; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record $plan chain 2>summary
		same "$(count_calls ping) $(count_calls pong) $(depth) $(count_calls main/after)" "5000 5000 258 1"
		grep -q "marked because the return was not seen: p[io]ng, p[io]ng" summary
	done
}

@test "each thread has its own tree" {
	build_both call_counts.c
	for plan in "-F worker ./call_counts" ./call_counts ./call_counts-large; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record $plan threads 2>summary
		same "$(tree | grep -c ^worker) $(count_calls worker/leaf) $(count_calls leaf)$(remarks)" "4 2000 2000"
		same "$("$BPUTRACE" replay -F worker | grep -oE '\[ *[0-9]+\]' | sort -u | wc -l)" 4
	done
}

@test "a conditional tail jump counts only when it is taken, and data in a function is left alone" {
	build_both odd_code.c
	SUMMARY="*1 call is marked because some calls beneath were not seen: sum_of_table" in_each_plan main "main
  jump_if
  jump_if
    target
  sum_of_table
  printf
  after_abort
  after_own" odd_code
}

@test "no probe waits after a call that never returns" {
	build odd_code.c
	"$BPUTRACE" plan -F after_abort -F after_own -D 2 ./odd_code >probes
	same "$(awk '/^Probes/ && files++ { exit } /^    / { $1 = $2 = ""; print substr($0, 3) }' probes)" "entry
call abort
entry
call give_up"
}

@test "only functions whose address is taken get an entry probe in a small program" {
	for flags in -pie "-fno-pie -no-pie"; do
		# shellcheck disable=SC2086
		build call_counts.c $flags
		same "$("$BPUTRACE" plan ./call_counts | awk '/^  [^ ]/ { name = $1 } $3 ~ /^entry/ { print name }' |
			grep -vE '^(_|frame_dummy)' | sort | paste -sd ' ')" "main worker yielder"
	done
}

@test "-F follows a launcher into its library" {
	local step=".engine_step ..inner ...innermost ..getppid"

	for flags in -fplt -fno-plt -Wl,-z,now; do
		gcc -O2 "$flags" -shared -fPIC -DLIBRARY "$PROGRAMS/launcher.c" -o libengine.so
		build launcher.c "$flags" -L. -lengine -Wl,-rpath,"$PWD"
		recorded "main .engine_start ..engine_step ...inner ...getppid ..engine_step ...inner ...getppid" \
			-F main -D 4 ./launcher
		# These match both the import and the definition.
		recorded "engine_start $step $step" -F engine_start ./launcher
		recorded "engine_step .inner .getppid engine_step .inner .getppid" -F engine_step -D 2 ./launcher
		recorded "main .engine_start ..engine_step ..engine_step" -F main -F engine_start -D 2 ./launcher
	done
	recorded "inner .innermost inner .innermost" -F inner@libengine ./launcher
	recorded "main .engine_startbputrace: 1 call is marked because some calls beneath were not seen: engine_start" ./launcher
}

@test "C++ names are matched as they are shown" {
	build class_shapes.cc
	recorded "shapes::overloaded .shapes::scale shapes::overloaded .shapes::scale" -F shapes::overloaded ./class_shapes
	recorded "shapes::Guard::~Guard shapes::Guard::~Guard" -F 'shapes::Guard::~Guard' ./class_shapes
	recorded "operator new" -F 'operator new' ./class_shapes
	"$BPUTRACE" record --demangle full -F 'shapes::overloaded\(double\)' -D 1 ./class_shapes
	same "$("$BPUTRACE" replay --demangle full --no-event -f none)" "shapes::overloaded(double);"
	"$BPUTRACE" record --demangle no -F '^_ZN6shapes10overloadedEi' -D 1 ./class_shapes
	same "$(tree --demangle no)" _ZN6shapes10overloadedEi
}

@test "a jump back to a function's own start is a loop, even through a pointer" {
	build_both self_jump.c
	in_each_plan main $'main\n  count_down\n    tick\n    tick\n    tick' self_jump
}
