#!/usr/bin/env bats
# What some kernels get wrong is avoided or refused. docs/kernels.md has the list.

load common
load recording
load values

TUNABLES=glibc.cpu.hwcaps=-AVX2,SHSTK
SHADOW_STACK='a shadow stack, which a probed call would break on this kernel; '
PARANOID='kernel.perf_event_paranoid is 3, at which CAP_PERFMON is not enough, so run it with sudo or set that to 2'

needs_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "this is a hazard of x86-64"
}

build_risky() {
	needs_x86
	build risky_instructions.c "$PROGRAMS/risky_instructions.S" "$@"
}

# The addresses of the probes that `plan` puts in the program itself, in hex.
planned_addresses() {
	"$BPUTRACE" plan "$@" | awk '/^[A-Z]/ { own = !files++ } own && $1 ~ /^0x/ { print substr($1, 3) }' | sort -u
}

# with_file FILE TEXT COMMAND...: the command, and nothing else, sees that text in the file.
with_file() {
	printf '%s\n' "$2" >mock
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount --bind mock "$0" && exec "$@"' "$1" "${@:3}"
}

like_debian() {
	[[ -e no_perf_events ]] || build no_perf_events.c
	with_file /proc/sys/kernel/perf_event_paranoid 3 ./no_perf_events "$BPUTRACE" "$@"
}

misses_the_timer() {
	like_debian record -F wait_builtin -D 1 --duration 0.1 -p "$PID" 2>summary
	grep -q "a running thread appears only once it sleeps or hits a probe: .*$PARANOID" summary
}

@test "no probe lands on a NOP that a kernel rewrites, or on what one skips" {
	gcc -c "$PROGRAMS/text_padding.c"
	for padding in '' text_padding.o; do
		build_risky ${padding:+"$padding"}
		nm risky_instructions | awk '$3 ~ /^risky_/ { sub(/^0+/, "", $1); print $1 }' | sort >risky
		same "$(wc -l <risky)" 9
		for options in '' '-F main' '-A .@arg1 -R .@retval' '-F .' '-P . --no-libcall'; do
			# shellcheck disable=SC2086
			planned_addresses $options ./risky_instructions >planned
			[[ -s planned ]]
			same "$(comm -12 risky planned)" ""
		done
	done
}

@test "nor on such a NOP in bash and make" {
	needs_x86
	for program in bash make; do
		objdump -d "$(command -v "$program")" |
			awk -F '[:\t]+' '$2 ~ /^(0f 1f 44 00 00|e9 00 00 00 00) *$/ { print $1 }' | tr -d ' ' | sort >risky
		planned_addresses -A .@arg1 -R .@retval "$program" >planned
		[[ -s risky && -s planned ]]
		same "$(comm -12 risky planned)" ""
	done
}

@test "calls and values around those instructions are still right" {
	local options=(-A '^(starts_with_nop5|increment)$@arg1' -R '^(starts_with_nop5|increment|exchanges)$@retval')

	build_risky
	for roots in '' -Fwork; do
		record_unharmed --no-libcall "${options[@]}" ${roots:+"$roots"} -- ./risky_instructions
		same "$(calls -F work)" 'work() {
  starts_with_nop5(1) = 3;
  resumes_at_nops() {
    increment(3) = 4;
    increment(4) = 5;
    starts_with_nop5(5) = 7;
    increment(7) = 8;
  } /* resumes_at_nops */
  exchanges() = 8;
  jumps_to_next() {
    next();
  } /* jumps_to_next */
} /* work */'
	done
	record_unharmed "${options[@]}" -F starts_with_nop5 -F increment -- ./risky_instructions
	same "$(calls | xargs)" "starts_with_nop5(1) = 3; increment(3) = 4; increment(4) = 5; starts_with_nop5(5) = 7; increment(7) = 8;"
}

@test "a USDT probe on a five-byte NOP is left out where the kernel would rewrite it" {
	local expected='/* risky:nop1 */'

	build_risky
	BPUTRACE_WITHOUT=nop5_probes record_unharmed -E 'risky:*' -F work -F main -- ./risky_instructions
	same "$(named_events)" "$expected"
	grep -q 'risky:nop5 is not recorded: this kernel turns its five-byte NOP into a call' summary
	"$BPUTRACE" doctor | grep -q '^limited  nop5_probes' || expected+=$'\n/* risky:nop5 */'
	record_unharmed -E 'risky:*' -F main -- ./risky_instructions
	same "$(named_events)" "$expected"
}

@test "a command that asks for a shadow stack is refused, and can be sampled" {
	needs_x86
	export BPUTRACE_WITHOUT=shadow_stack_calls
	build stack_users.c -fcf-protection=none
	mv stack_users unmarked
	build stack_users.c -fcf-protection -Wl,-z,shstk
	GLIBC_TUNABLES=$TUNABLES run -1 "$BPUTRACE" record ./stack_users
	[[ $output == "bputrace: stack_users asks for $SHADOW_STACK"* && ! -e bputrace.data ]]
	GLIBC_TUNABLES=$TUNABLES:glibc.cpu.x86_shstk=on run -1 "$BPUTRACE" record ./unmarked
	[[ $output == "bputrace: unmarked asks for $SHADOW_STACK"* ]]
	GLIBC_TUNABLES=$TUNABLES "$BPUTRACE" record -g ./stack_users
	for case in "unmarked $TUNABLES" "stack_users " "stack_users glibc.cpu.hwcaps=-SHSTK" \
		"stack_users $TUNABLES:glibc.cpu.x86_shstk=off"; do
		GLIBC_TUNABLES=${case#* } record_unharmed -- "./${case% *}"
		same "$(count_calls main/act)" 1
	done
}

@test "a child that asks for a shadow stack gets no probes, and is named" {
	needs_x86
	build stack_users.c -fcf-protection -Wl,-z,shstk
	BPUTRACE_WITHOUT=shadow_stack_calls record_unharmed -F act -- \
		sh -c "./stack_users; GLIBC_TUNABLES=$TUNABLES ./stack_users; ./stack_users"
	same "$(count_calls act)" 2
	grep -q "not traced: .*/stack_users asks for $SHADOW_STACK" summary
}

@test "attaching is refused if any thread has a shadow stack" {
	local threads

	needs_x86
	build usdt.c
	mkfifo input
	exec 4<>input
	start sh -c 'exec ./usdt wait tick <input'
	# shellcheck disable=SC2016
	eventually bash -c '(($(ls "/proc/$0/task" | wc -l) == 2))' "$PID"
	threads=("/proc/$PID/task"/*)
	for tid in "${threads[@]##*/}"; do
		BPUTRACE_WITHOUT=shadow_stack_calls run -1 with_file "/proc/$tid/status" \
			"$(grep -v x86_Thread "/proc/$tid/status")"$'\nx86_Thread_features:\tshstk wrss ' \
			"$BPUTRACE" record --duration 1 -p "$PID"
		[[ $output == "bputrace: "*"/usdt has $SHADOW_STACK"* && ! -e bputrace.data ]]
	done
}

@test "where perf events are forbidden, calls are traced and all else names the setting" {
	build usdt.c
	like_debian record -E shop:open -F sell ./usdt 2>summary
	same "$(count_calls sell)" 1
	grep -q "shop:open is not recorded: .*CAP_SYS_ADMIN; run it with sudo" summary
	for options in -g '-T sell@stack'; do
		# shellcheck disable=SC2086
		run -1 like_debian record $options ./usdt
		same "$output" "bputrace: cannot open a perf event: Permission denied; $PARANOID"
	done
	BPUTRACE_WITHOUT=uprobe_multi run -1 like_debian record -F sell ./usdt
	[[ $output == "bputrace: cannot create uprobes: "*"CAP_SYS_ADMIN; run it with sudo" ]]
	run -0 like_debian doctor
	[[ $output == *"limited  perf events "*"$PARANOID"*"limited  USDT "* ]]
}

@test "where perf events are forbidden, attaching to a running thread says what is late" {
	start bash -c 'while :; do :; done'
	# Its stack needs no timer if it happens to be off its CPU.
	eventually misses_the_timer
}

@test "doctor reports each hazard" {
	needs_x86
	run -0 "$BPUTRACE" doctor
	[[ $output == *"ok       perf events "*" lockless_uprobes "*" nop5_probes "*" shadow_stack_calls "*" opcode 0x90 "* ]]
	for feature in lockless_uprobes nop5_probes shadow_stack_calls; do
		BPUTRACE_WITHOUT=$feature run -0 "$BPUTRACE" doctor
		[[ $output == *"limited  $feature "* ]]
	done
	BPUTRACE_WITHOUT=btf run -0 "$BPUTRACE" doctor
	[[ $output == *"limited  lockless_uprobes "* ]]
}
