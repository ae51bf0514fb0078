#!/usr/bin/env bats
# --exits=uretprobe is refused wherever a replaced return address could harm the target.

load common
load recording

# is_refused REASON ARGUMENT...: with one line, before anything has run or been written.
is_refused() {
	run -1 "$BPUTRACE" record --exits=uretprobe "${@:2}"
	echo "$output"
	# shellcheck disable=SC2027
	[[ $output == "bputrace: "$1"; leave out --exits=uretprobe" && ${#lines[@]} == 1 ]]
	[[ ! -e bputrace.data ]]
}

build_with_thrower() {
	build thrower.cc -shared -fPIC
	mv thrower libthrower.so
	build stack_users.c -DCALLS_THROWER -L. -lthrower -Wl,-rpath,"$PWD"
}

@test "C that unwinds, switches or reads its stack, or loads code, is refused" {
	local -A reasons=([EXITS_THREAD]='end a thread*pthread_exit' [CANCELS]='end a thread*pthread_cancel'
		[SWITCHES]='switch stacks*swapcontext' [HAS_SIGNAL_STACK]='switch stacks*sigaltstack'
		[WALKS]='read its own stack*[Bb]acktrace' [LOADS]='load*dlopen')

	for macro in "${!reasons[@]}"; do
		build stack_users.c "-D$macro" -s
		is_refused "stack_users can ${reasons[$macro]})" ./stack_users
		build stack_users.c "-D$macro" -static 2>/dev/null
		is_refused "stack_users can *" ./stack_users
	done
}

@test "C++ is refused, however it is linked" {
	for flags in '' -static '-s -static-libstdc++ -static-libgcc'; do
		# shellcheck disable=SC2086
		build exceptions.cc $flags
		is_refused "exceptions can *" ./exceptions
	done
}

@test "Rust is refused" {
	needs_command rustc
	rustc -C strip=symbols "$PROGRAMS/panics.rs"
	is_refused "panics can *" ./panics
}

@test "a library that throws through a C program is refused, also on attaching" {
	build_with_thrower
	is_refused "libthrower.so can throw*" ./stack_users
	start ./stack_users wait >output
	eventually test -s output
	is_refused "libthrower.so can throw*" -p "$PID"
}

@test "a program that an exec brings later runs unharmed, and is named" {
	build_with_thrower
	build exceptions.cc
	for without in '' uprobe_multi; do
		BPUTRACE_WITHOUT=$without record_unharmed --exits=uretprobe -F act -- env ./stack_users
		grep -q 'not traced: libthrower.so can throw' summary
	done
	record_unharmed --exits=uretprobe -- sh -c './stack_users; ./exceptions; ./stack_users'
	grep -q 'not traced: libthrower.so can throw' summary
	grep -q 'not traced: exceptions can throw' summary
}

@test "plain C is traced: with longjmp, static, with cleanups, and after an exec" {
	for flags in '' -fexceptions -static; do
		build stack_users.c -DJUMPS ${flags:+"$flags"}
		"$BPUTRACE" plan --exits=uretprobe ./stack_users | grep -q ' uretprobe$'
		record_unharmed --exits=uretprobe -- ./stack_users
		same "$(count_calls main/act)" 1
		record_unharmed --exits=uretprobe -- env ./stack_users
		same "$(count_calls main/act)" 1
	done
	strip stack_users
	rm -r bputrace.data
	is_refused "stack_users is static and stripped*" ./stack_users
}

@test "recover leaves a function's return address alone" {
	build own_return.c
	run -1 "$BPUTRACE" record --exits=uretprobe ./own_return
	"$BPUTRACE" record --exits=uretprobe -T looks_back@recover ./own_return
	same "$(tree -F main)" $'main\n  looks_back'
}
