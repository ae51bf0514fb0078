#!/usr/bin/env bats
# What the options of record select. Plain `tree` applies no filter, so it shows what was written.

load common
load recording
load plans
load waits

BETA="..beta ...tiny ...getppid"
ALPHA=".alpha $BETA ..tiny"
SLOW=".slow ..tiny ..nap ...usleep"
OMEGA=".omega $BETA"

# selects OUTLINE OPTION...: in a small program and a large one.
selects() {
	[[ -e filtered ]] || build_both filtered.c -g
	recorded "$@" ./filtered
	recorded "$@" ./filtered-large
}

# uftrace_selects OUTLINE OPTION...: from a -pg build.
uftrace_selects() {
	needs_command uftrace
	[[ -e with-pg ]] || gcc -O0 -g -pg "$PROGRAMS/filtered.c" -o with-pg
	uftrace record --no-event "${@:2}" ./with-pg
	same "$(uftrace replay | as_tree | grep -vE '^(__monstartup|__cxa_atexit)' | sed 's/  /./g' | paste -sd ' ')" "$1"
}

selects_as_uftrace() {
	selects "$@"
	uftrace_selects "$@"
}

# Replay text without durations and thread ids.
replayed() {
	"$BPUTRACE" replay -f none
}

@test "-F, -N, -C and -D" {
	selects_as_uftrace "main $ALPHA $SLOW $OMEGA"
	selects_as_uftrace "alpha .beta ..tiny ..getppid .tiny omega .beta ..tiny ..getppid" -F alpha -F omega
	selects_as_uftrace "main .alpha ..tiny $SLOW .omega" -N beta
	selects_as_uftrace "main .alpha ..tiny $SLOW .omega" -F main -N beta
	selects_as_uftrace "beta .tiny .getppid" -F beta -N alpha
	selects_as_uftrace "main .alpha .slow .omega" -D 2
	selects_as_uftrace "main .alpha $BETA .slow $OMEGA" -F main -F beta -D 2
	selects_as_uftrace "main .alpha ..beta .omega ..beta" -C beta
	selects_as_uftrace "omega .beta ..tiny" -F omega -C tiny
}

@test "-H, -L, -P, -U and -Z leave out a function but not its calls" {
	local without_beta="main .alpha ..tiny ..getppid ..tiny $SLOW .omega ..tiny ..getppid"

	selects "$without_beta" -H beta
	selects "$without_beta" -U beta
	selects "$without_beta" -P . -U beta
	selects "$without_beta" -F main -U beta
	selects "main .beta .tiny .slow .omega" -F main -H alpha -D 2
	selects "beta .getppid usleep beta .getppid" -P beta
	selects "beta beta" -P beta --no-libcall
	selects_as_uftrace "main .omega" -L elsewhere.c
	selects_as_uftrace "alpha .beta ..tiny ..getppid .tiny slow .tiny .nap ..usleep beta .tiny .getppid" -L elsewhere.c@hide
	size=$((16#$(nm -S filtered | awk '$4 == "tiny" { print $2 }')))
	selects "main .alpha ..beta .slow ..nap .omega ..beta" -Z $((size + 1))
	selects "main .alpha ..beta .slow ..nap .omega ..beta" -F main -Z $((size + 1))
}

@test "-t and the time and trace triggers" {
	build_both filtered.c -DNAP_US=600000
	selects "main .slow ..nap ...usleep" -t 0.5s
	selects "main $ALPHA .slow ..nap ...usleep $OMEGA" -T slow@time=500ms
	recorded "main .alpha ..beta .slow ..nap ...usleep .omega ..beta" -F main -t 500ms -T beta@trace ./filtered
}

@test "patterns are regular expressions or globs, and can name a module" {
	selects_as_uftrace "alpha omega" -F '^(al|om)' -D 1
	selects_as_uftrace "slow .tiny .nap" --match glob -F 's*w' -D 2
	selects "beta beta" -F beta@filtered -D 1
	selects "getppid getppid" -F getppid@libc
}

@test "library calls can be left out, selected or followed" {
	selects_as_uftrace "main .alpha ..beta ...tiny ..tiny .slow ..tiny ..nap .omega ..beta ...tiny" --no-libcall
	selects_as_uftrace "omega .beta ..tiny" -F omega -N getppid
	selects_as_uftrace "getppid getppid" -F getppid
	selects_as_uftrace "getppid getppid" -F getppid@plt
	for selection in "-F nap" ""; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record --nest-libcall $selection ./filtered
		[[ $(outline -F nap) == "nap .usleep .."*nanosleep* ]]
	done
	build_both filtered.c -fno-plt
	selects "getppid getppid" -F getppid
	selects "usleep" -F usleep@plt
}

@test "triggers switch recording on and off, and finish it" {
	local cut="bputrace: 1 call is marked because some calls beneath were not seen: main"

	# uftrace has the same calls, but not main, which began before the switch.
	selects "main $SLOW $OMEGA" --disable -T slow@trace_on
	uftrace_selects "slow .tiny .nap ..usleep omega .beta ..tiny ..getppid" --disable -T slow@trace_on
	selects "main $SLOW$cut" --disable -T slow@trace_on -T omega@trace_off
	uftrace_selects "slow .tiny .nap ..usleep" --disable -T slow@trace_on -T omega@trace_off
	selects "main $ALPHA $OMEGA$cut" -F main -T slow@trace_off -T omega@trace_on
	uftrace_selects "main $ALPHA $OMEGA" -F main -T slow@trace_off -T omega@trace_on
	selects_as_uftrace "main $ALPHA .slow ..tiny ..nap" -T nap@finish
}

@test "triggers set the depth and filter" {
	selects_as_uftrace "main .alpha $SLOW $OMEGA" -T alpha@depth=1
	selects_as_uftrace "main .alpha .slow $OMEGA" -F main -D 2 -T omega@depth=3
	selects_as_uftrace "main .alpha $BETA .slow $OMEGA" -D 2 -T beta@depth=2
	selects_as_uftrace "alpha .tiny" -T alpha@filter -T beta@notrace
	selects "omega .tiny .getppid" -F omega -T beta@hide
}

@test "live shows backtraces, colours and a report" {
	build filtered.c
	run -0 "$BPUTRACE" --no-event -T nap@backtrace ./filtered
	same "$(grep -oE 'backtrace .*' <<<"$output" | sed 's/.*| //')" "/* [ 0] main */
/* [ 1] slow */"
	run -0 "$BPUTRACE" --color=yes -F nap -T nap@color=red ./filtered
	[[ $output == *$'\e[91mnap\e[0m() {'* ]]
	run -0 "$BPUTRACE" --report --no-event -F beta ./filtered
	grep -qE ' 2 +tiny$' <<<"$output"
	same "$(as_tree <<<"$output" | grep -c '^beta')" 2
}

@test "--nop records nothing" {
	selects "" --nop
}

@test "a sleep is shown inside the call that slept, unless events are left out" {
	build filtered.c -DNAP_US=50000
	"$BPUTRACE" record -F slow ./filtered
	same "$(replayed | grep -v pre-empted | grep -B 1 -x '      /\* linux:schedule \*/')" "    usleep() {
      /* linux:schedule */"
	"$BPUTRACE" record -F slow -D 2 --no-sched-preempt ./filtered
	replayed | grep -A 1 -x '  nap() {' | grep -qx '    /\* linux:schedule \*/'
	for option in --no-event --no-sched; do
		"$BPUTRACE" record -F slow "$option" ./filtered
		same "$(outline) $(replayed | grep -c linux:)" "slow .tiny .nap ..usleep 0"
	done
}

@test "-E linux:schedule records sleeps in spite of --no-event and --no-sched, also live" {
	local options words

	build filtered.c -DNAP_US=20000
	for options in "-E linux:schedule" "--no-event -E linux:schedule" "--no-sched -E linux:sched.*"; do
		read -ra words <<<"$options"
		"$BPUTRACE" record -F nap "${words[@]}" ./filtered
		replayed | grep -qx '    /\* linux:schedule \*/'
		"$BPUTRACE" -F nap -f none "${words[@]}" ./filtered | grep -x '    /\* linux:schedule \*/'
	done
}

@test "pre-emptions are told from sleeps, and can be left out alone" {
	local cpu

	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	build call_counts.c
	# Four threads that yield to each other on one CPU are always ready to run.
	taskset -c "$cpu" "$BPUTRACE" record ./call_counts yield
	(($(replayed | grep -c pre-empted) > 100))
	taskset -c "$cpu" "$BPUTRACE" record --no-sched-preempt ./call_counts yield
	same "$(replayed | grep -c pre-empted)" 0
}

@test "uftrace replays the same tree and times" {
	needs_command uftrace
	build call_shapes.c
	build class_shapes.cc
	build filtered.c
	build call_counts.c
	for command in ./call_shapes ./class_shapes "-F slow ./filtered" "--no-event ./call_counts threads"; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record $command
		replay_with_waits >ours
		(($(wc -l <ours) > 5))
		same "$(<ours)" "$(uftrace replay -d bputrace.data)"
	done
}

@test "plan needs no privileges, and says what is left out and why" {
	local nobody=()

	((EUID)) || nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	build odd_code.c
	# That user may not be able to enter the test's own directory.
	public=$(mktemp -d -p /tmp)
	cp "$BPUTRACE" odd_code "$public"
	chmod -R a+rX "$public"
	run "${nobody[@]}" "$public/bputrace" plan -F main -D 3 -U jump_if "$public/odd_code"
	rm -r "$public"
	((status == 0))
	grep -qE '^ +0x[0-9a-f]+ +(stub|emulated) +tail target$' <<<"$output"
	same "$(sed -n '/^Not looked into/,$p' <<<"$output" | sed '$d')" "Not looked into:
  jump_if: excluded by -U
  sum_of_table: in part: some of its calls cannot be probed safely
  the C and C++ libraries: in the language's runtime; --nest-libcall follows it
  whatever lies deeper than -D 3"
}

@test "--exits=uretprobe gives the same tree for plain C" {
	selects "main $ALPHA $SLOW $OMEGA" --exits=uretprobe
	selects "alpha .beta .tiny" --exits=uretprobe -F alpha -D 2
	for level in -O0 -O2; do
		build call_shapes.c "$level"
		expect_tree main "$(<"$PROGRAMS/call_shapes.tree")" --exits=uretprobe -- ./call_shapes
		expect_tree main "$(<"$PROGRAMS/call_shapes.tree")" --exits=uretprobe -F main -- ./call_shapes
	done
}

@test "--exits=uretprobe marks the exits past the kernel's depth of 64" {
	build call_counts.c
	"$BPUTRACE" record --exits=uretprobe ./call_counts shallow 2>summary
	same "$(count_calls recurse) $(count_calls main/after)" "100 1"
	# main takes one of the 64.
	same "$(remarks)" "bputrace: 37 calls are marked because the return was not seen: recurse"
}

@test "--exits=uretprobe refuses code that can throw" {
	build exceptions.cc
	run -1 "$BPUTRACE" plan --exits=uretprobe -F after ./exceptions
	[[ $output == "bputrace: exceptions can throw"*"; leave out --exits=uretprobe" ]]
	run -1 "$BPUTRACE" record --exits=uretprobe -F after ./exceptions
	[[ $output == "bputrace: exceptions can throw"*"; leave out --exits=uretprobe" ]]
}

@test "--exits=uretprobe refuses V8 and Go" {
	needs_command node
	needs_command go
	run -1 "$BPUTRACE" record --exits=uretprobe -F main node -e 'console.log("ran")'
	[[ $output == "bputrace: "*"contains V8, which uretprobes crash; leave out --exits=uretprobe" ]]
	run -1 "$BPUTRACE" record --exits=uretprobe go version
	[[ $output == "bputrace: "*"is a Go program, which uretprobes crash; leave out --exits=uretprobe" ]]
}

@test "uftrace opens a trace that was recorded with -t" {
	needs_command uftrace
	build rare_stall.c
	for time in 20ms 20.05ms 20000123ns; do
		"$BPUTRACE" record -F main -t $time --no-libcall --no-sched ./rare_stall 3 3
		same "$(uftrace replay -d bputrace.data | as_tree | tail -1 | xargs)" stall
	done
}
