#!/usr/bin/env bats
# --signal switches a recording, and never costs the target its life.

load common
load recording
load plans

SWITCHES=(--no-libcall -F 'step_[abcd]' --trace=off)

# Runs a command that ends in ./signal_switches, and sets TARGET.
start_target() {
	rm -f input output
	mkfifo input output
	# shellcheck disable=SC2016
	start bash -c 'exec "$@" <input >output 2>>summary' - "$@"
	exec 8>input 9<output
	tell d
}

# Returns once the program has obeyed. HANDLED is how often its own handler has run.
tell() {
	echo "$1" >&8
	read -r -t 60 TARGET HANDLED <&9
}

# Ends the program, and checks that PID passes on its exit status.
end_target() {
	local status=0

	exec 8>&-
	wait "$1" || status=$?
	same "$status" 7
}

attach() {
	start "$BPUTRACE" record -p "$TARGET" --max-overhead=off "$@" 2>summary 8>&- 9<&-
	eventually grep -q 'recording 1 thread' summary
}

@test "signals to a launched command or to bputrace switch it, in order with the calls" {
	build signal_switches.c
	for engine in stub uprobe; do
		start_target "$BPUTRACE" record --engine=$engine "${SWITCHES[@]}" --signal SIGUSR1@trace_on \
			--signal 'USR2@traceoff;SIGRTMIN+1@finish' ./signal_switches
		kill -USR1 "$TARGET"
		tell a
		kill -USR2 "$PID"
		tell d
		tell "$(kill -l USR1)"
		tell b
		kill -USR2 "$TARGET"
		tell d
		kill -USR1 "$PID"
		tell c
		kill -RTMIN+1 "$TARGET"
		tell d
		eventually grep -q 'SIGRTMIN+1 ends the recording' summary
		kill -USR1 "$TARGET" "$PID"
		tell d
		end_target "$PID"
		same "$(outline)" 'step_a step_b step_c'
		rm summary
	done
}

@test "a launched command's own handler runs, but not for the signal that bputrace is sent" {
	build signal_switches.c
	start_target "$BPUTRACE" record "${SWITCHES[@]}" --signal 10@trace_on ./signal_switches
	tell handle
	kill -USR1 "$PID"
	eventually grep -q 'SIGUSR1 switches tracing on' summary
	tell a
	kill -USR1 "$TARGET"
	tell b
	same "$HANDLED" 1
	tell reset
	eventually grep -q "SIGUSR1 would now kill process $TARGET; send it to bputrace instead: kill -USR1 $PID" summary
	end_target "$PID"
	same "$(outline)" 'step_a step_b'
}

@test "an attach refuses a signal that would kill the process, and takes one that it survives" {
	build signal_switches.c
	start_target ./signal_switches
	run -1 "$BPUTRACE" record -p "$TARGET" --signal SIGUSR1@trace_on
	[[ $output == *"SIGUSR1 would kill process $TARGET, which does not handle it; use SIGURG"* ]]
	tell handle
	# With -F, a call's end can be missed while its probe is placed, and it would still be open.
	attach --no-libcall --no-sample --trace=off --signal SIGUSR1@trace_on --signal SIGURG@trace_off \
		--signal SIGWINCH@finish
	grep -F "process $TARGET will act on SIGUSR1 too" summary
	tell d
	kill -USR1 "$PID"
	tell a
	kill -URG "$TARGET"
	tell d
	kill -USR1 "$TARGET"
	tell b
	kill -WINCH "$TARGET"
	wait "$PID"
	tell d
	same "$HANDLED $(outline -F 'step_[abcd]')" '1 step_a step_b'
	same "$(grep -c 'signals switched tracing' summary)" 1
	end_target "$TARGET"
}

@test "samples follow the signals too" {
	# shellcheck disable=SC2016
	"$BPUTRACE" record -g --trace=off --signal USR1@trace_on bash -c 'for ((i = 0; i < 50000; i++)); do :; done' 2>summary
	grep -F 'nothing switched it on' summary
	"$BPUTRACE" report --samples | grep -x 'Samples: 0'
	# shellcheck disable=SC2016
	"$BPUTRACE" record -g --trace=off --signal USR1@trace_on bash -c 'kill -USR1 $$; for ((i = 0; i < 50000; i++)); do :; done'
	"$BPUTRACE" report --samples | grep execute_command
}

@test "a signal that cannot be a trigger is refused before anything runs" {
	needs_command node
	while IFS='|' read -r message options; do
		# shellcheck disable=SC2086
		run ! "$BPUTRACE" record $options
		[[ $output == *"$message"* && ! -e ran ]]
	done <<-'EOF'
		SIGKILL has a meaning of its own|--signal KILL@finish touch ran
		SIGTERM would kill the command unless that handles it; use SIGUSR1|--signal 15@finish touch ran
		with --ring, SIGUSR2 takes a snapshot|--ring 1M --signal USR2@finish touch ran
		open its debugger's port; use SIGRTMIN|-g --signal USR1@finish node -e 1
		SIGUSR2 would kill the command|-g --signal USR2@finish node -e 1
		'SIGRTMAX+1' is not a known signal|--signal SIGRTMAX+1@finish touch ran
		takes the action trace_on, trace_off or finish|--signal USR1 touch ran
		takes the action trace_on, trace_off or finish|--signal USR1@depth=1 touch ran
	EOF
}
