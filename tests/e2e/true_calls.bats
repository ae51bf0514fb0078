#!/usr/bin/env bats
# Calls are counted once, under the name that was called, however the code reaches them.

load common
load recording
load plans

LOADER=$(readelf -l /bin/sh | sed -n 's/.*interpreter: \(.*\)]/\1/p')

# calls NAME: how many calls the trace has of it.
calls() {
	tree | sed 's/^ *//' | grep -cxF -- "$1" || true
}

# counted COUNT NAME ARGUMENT...: recording with these arguments gives so many calls and no summary.
counted() {
	echo "recording ${*:3}"
	"$BPUTRACE" record "${@:3}" >/dev/null 2>summary || { cat summary && return 1; }
	same "$(calls "$2")$(remarks)" "$1"
}

@test "a function that takes the addresses of its own labels has all its calls" {
	local program="..add ..drop ..add" level
	local expected="main .logs_its_place ..work ..note ..work ..note .by_table $program .by_stack $program"

	expected+=" .by_offsets $program .without_calls .in_a_switch ..drop ..note .by_builtin_setjmp ..leap ..drop"
	for COMPILER in gcc clang; do
		for level in -O0 -O1 -O2 -O3 -Os "-O2 -fno-pie -no-pie"; do
			# shellcheck disable=SC2086
			build own_labels.c $level
			recorded "$expected" -F main ./own_labels
		done
		build_both own_labels.c
		recorded "$expected" ./own_labels
		# Without call sites, nothing shows where __builtin_longjmp lands.
		recorded "${expected}bputrace: 1 call is marked because the return was not seen: leap" ./own_labels-large
	done
}

@test "a table among instructions is not taken for a label, and its function is marked" {
	build_both tables_in_code.c
	for plan in "-F main -- ./tables_in_code" "-- ./tables_in_code" "-- ./tables_in_code-large"; do
		# shellcheck disable=SC2086
		record_unharmed $plan
		grep -q 'some calls beneath were not seen: after_abort, beside_a_jump' summary
	done
}

@test "a virtual function is counted once for each call through a thunk, even one that holds a copy of it" {
	local flags plan

	for COMPILER in g++ clang++; do
		for flags in -O0 -O2 "-O2 -DINLINE -fno-devirtualize"; do
			[[ $COMPILER == g++ ]] || flags=${flags% -fno-devirtualize}
			# shellcheck disable=SC2086
			build_both thunks.cc $flags
			for plan in ./thunks ./thunks-large "-F main ./thunks" "-F Both::plain -F Both::shared -F Both::covariant ./thunks"; do
				# shellcheck disable=SC2086
				counted 51 Both::plain $plan
				same "$(calls Both::shared) $(calls Both::covariant)" "50 50"
				same "$(count_calls Both::plain/beneath) $(count_calls Both::plain/Both::plain)" "51 0"
			done
		done
	done
}

@test "two covariant thunks that one call passes through are not one function that recurses" {
	build thunks.cc -O0
	"$BPUTRACE" record ./thunks
	same "$("$BPUTRACE" report -f call | awk '/covariant return thunk/ { print $1 }' | paste -sd ' ')" "50 50"
}

@test "an overload that calls another adds its time to their row once" {
	g++ -x c++ - -o overloads <<<'void work(long) {} void work(int) { work(1L); } int main() { work(1); }'
	"$BPUTRACE" record --no-event ./overloads
	forget_costs bputrace.data
	read -r total unit self self_unit calls _ < <("$BPUTRACE" report | grep ' work$')
	same "$total $unit $calls" "$self $self_unit 2"
}

@test "a retpoline thunk is the call, the jump or the return that it stands for" {
	local flags expected=$'dispatches\n  called\n  jumped_to'

	for flags in "gcc -mindirect-branch=thunk -mfunction-return=thunk" "clang -mretpoline"; do
		# shellcheck disable=SC2086
		COMPILER=${flags%% *} build_both by_pointer.c -fcf-protection=none ${flags#* }
		in_each_plan dispatches "$expected" by_pointer
		strip by_pointer
		"$BPUTRACE" record -F main ./by_pointer
		same "$(outline | sed 's/by_pointer+0x[0-9a-f]*/f/g')" "main .f ..f ..f"
	done
	build by_pointer.c -fcf-protection=none -mindirect-branch=thunk-inline
	record_unharmed -F main -- ./by_pointer
	grep -q 'some calls beneath were not seen: dispatches' summary
}

@test "of a function's names, the one that people call is shown, and any of them chooses it" {
	build aliases.c
	recorded "main .api .malloc .free .write .lseek" ./aliases
	recorded "api_implementation" -F api_implementation ./aliases
	recorded "api" -F api ./aliases
	recorded "__libc_malloc" -F __libc_malloc@libc -D 1 ./aliases
	recorded "cfree" -F cfree@libc -D 1 ./aliases
	# This brings in the C library's debug symbols, if they are installed.
	recorded "main .api .malloc .free .write .lseek" --nest-libcall -F main -D 2 ./aliases
	build aliases.c -static
	recorded "main .api .malloc .free .write .lseek" -F main -D 2 ./aliases
}

@test "samples have the names that people call, too" {
	build aliases.c
	"$BPUTRACE" record -g ./aliases 30000000
	"$BPUTRACE" report >rows
	grep -qw free rows
	grep -qw malloc rows
	run -1 grep -E 'cfree|__libc_(free|malloc)|api_implementation' rows
}

@test "either symbol of a constructor chooses it" {
	build thunks.cc -O0
	counted 1 Padding::Padding -F _ZN7PaddingC1Ev ./thunks
	counted 1 Padding::Padding -F _ZN7PaddingC2Ev ./thunks
}

@test "a library's IFUNC is chosen by NAME@FILE" {
	build ifuncs.c -fno-builtin
	counted 100 strlen -F strlen@libc ./ifuncs
	counted 100 strlen -F main -F strlen@libc ./ifuncs
	same "$(count_calls strlen/strlen)" 0
	counted 0 strlen -F main -N strlen@libc ./ifuncs
	# Its resolver picks the vDSO's.
	counted 100 gettimeofday -F gettimeofday@libc ./ifuncs
	record_round -F strlen@libc -- ./ifuncs wait
	same "$(calls strlen)" 100
	COMPILER=clang build ifuncs.c -fno-builtin -fno-plt -DBY_POINTER
	counted 101 strlen -F strlen@libc ./ifuncs
	counted 101 strlen -F strlen ./ifuncs
	counted 100 gettimeofday -F gettimeofday@libc ./ifuncs
	counted 100 gettimeofday -F main ./ifuncs
}

@test "a program's own IFUNCs and clones are chosen by name, in a static program too" {
	for link in -pie -static; do
		build ifuncs.c -fno-builtin "$link"
		counted 100 own -F own ./ifuncs
		same "$(count_calls own/beneath)" 100
		counted 100 cloned -F cloned ./ifuncs
		counted 100 strlen -F round_of_calls -D 2 ./ifuncs
		record_round -F own -- ./ifuncs wait
		same "$(calls own)" 100
	done
}

@test "the first call of a library's IFUNC has its children, though its slot is not bound yet" {
	build ifuncs.c -DLIBRARY -shared -fPIC -Wl,-z,lazy
	mv ifuncs libifuncs.so
	echo 'void own(void); int main(void) { own(); own(); return 0; }' >user.c
	gcc user.c ./libifuncs.so -Wl,-z,lazy -o user
	recorded "main .own ..beneath .own ..beneath" -F main ./user
	recorded "own .beneath own .beneath" -F own@libifuncs ./user
}

@test "a program that is started through the loader is traced as if it were not" {
	mkdir libraries
	build calling_library.c -DLIBRARY -shared -fPIC
	mv calling_library libraries/libcalling.so
	build calling_library.c -Llibraries -lcalling
	local command=("$LOADER" --inhibit-cache --library-path libraries ./calling_library)

	recorded "main .delegates ..hidden .computes .strlen" -F main "${command[@]}"
	recorded "hidden" -F hidden "${command[@]}"
	"$BPUTRACE" plan -F hidden "${command[@]}" | grep -q 'Probes in .*libcalling.so'
	run -1 "$BPUTRACE" record -F mian "${command[@]}"
	[[ $output == *"did you mean main?"* ]]
	for link in -pie -no-pie; do
		build aliases.c "$link"
		recorded "main .api .malloc .free .write .lseek" "$LOADER" ./aliases
	done
	build ifuncs.c -fno-builtin
	record_round -- "$LOADER" ./ifuncs wait
	same "$(count_calls main/round_of_calls/strlen)" 100
}
