#!/usr/bin/env bats
# A launched command behaves as it does from the shell.

load common
load recording
load service

has_state() {
	[[ $(ps -o state= -p "$1") == ["$2"] ]]
}

command_of() {
	pgrep -P "$(pgrep -P "$1")"
}

# Starts it in a process group of its own, as an interactive shell does.
start_job() {
	set -m
	start "$@"
	set +m
}

start_counting() {
	build job.c
	start_job "$BPUTRACE" record -F main -D 1 "$@" ./job count >counts
	eventually has_lines counts 1
}

# bputrace reads its signals in the order of their numbers, and passes them on in that order.
counted() {
	kill -RTMAX "$PID"
	wait "$PID"
	COUNTED=$(sed 1d counts | xargs)
}

@test "each signal to bputrace reaches the command once" {
	start_counting
	expected=()
	for signal in {1..8} {10..17} {21..31} {34..63}; do
		kill "-$signal" "$PID"
		expected+=("$signal: 1")
	done
	counted
	same "$COUNTED" "${expected[*]}"
}

@test "SIGCONT and the value of a queued signal reach the command" {
	start_counting
	kill -CONT "$PID"
	env kill -q 42 -s 40 "$PID"
	counted
	same "$COUNTED" "18: 1 40: 1 value 42"
}

@test "a signal to the whole job reaches the command once" {
	start_counting
	# Real-time signals queue, so no two are merged.
	for _ in {1..50}; do
		kill -s 40 -- "-$PID"
	done
	kill -s 40 "$PID"
	kill -TERM -- "-$PID"
	counted
	same "$COUNTED" "15: 1 40: 51"
}

@test "so does a queued one that the command was sent too, and without BTF" {
	BPUTRACE_WITHOUT=btf start_counting
	env kill -q 7 -s 41 "$PID" "$(command_of "$PID")"
	kill -s 40 -- "-$PID"
	counted
	same "$COUNTED" "40: 1 41: 1 value 7"
}

@test "a signal to each process of a service reaches the command once" {
	start_counting
	kill -s 40 "$PID" "$(pgrep -P "$PID")" "$(command_of "$PID")"
	counted
	same "$COUNTED" "40: 1"
}

@test "a signal to bputrace and its helper, as pidof may list them, reaches the command once" {
	start_counting
	kill -s 40 "$(pgrep -P "$PID")" "$PID"
	counted
	same "$COUNTED" "40: 1"
}

@test "a signal to the job reaches the command once after the recording has ended" {
	start_counting -T puts@finish -D 2
	eventually bash -c "! ls -l /proc/$PID/fd | grep -q bpf-prog"
	kill -s 40 -- "-$PID"
	counted
	same "$COUNTED" "40: 1"
}

@test "a signal to the job reaches a command that has left its process group" {
	start_counting setsid
	kill -s 40 -- "-$PID"
	counted
	same "$COUNTED" "40: 1"
}

@test "bputrace dies of the signal that killed the command, and leaves no core" {
	ulimit -c unlimited
	for signal in 2 9 11 15 40; do
		for command in record live; do
			# shellcheck disable=SC2016
			same "$(perl -e 'system @ARGV; print STDERR $?' "$BPUTRACE" "$command" -F main -D 1 \
				env --default-signal sh -c "ulimit -c 0; kill -$signal \$\$" 2>&1 >tree | tail -n 1)" "$signal"
		done
		grep -q 'main()' tree
	done
}

@test "a command that stops itself stops the job, with its signal, and goes on with it" {
	build job.c
	for signal in 19 20 21; do
		# shellcheck disable=SC2016
		run -0 perl -MPOSIX -e '
			setpgrp, exec @ARGV unless $pid = fork;
			waitpid $pid, WUNTRACED; print WSTOPSIG(${^CHILD_ERROR_NATIVE}), "\n";
			kill CONT => $pid; waitpid $pid, 0; print $? >> 8' \
			sh -c '"exec" "$@" 2>summary' - "$BPUTRACE" record -F main -D 2 ./job stop "$signal"
		same "$(sort <<<"$output" | xargs)" "$(printf '%s\n' 5 "$signal" continued | sort | xargs)"
		same "$(tree | grep -c raise)$(remarks)" 1
	done
}

@test "SIGTSTP to bputrace stops the command, and continuing either continues both" {
	start_job "$BPUTRACE" record -F main -D 1 sleep 600
	eventually trace_shows 'main() {'
	command=$(command_of "$PID")
	STARTED+=("$command")
	for continued in "$PID" "$command" "-$PID"; do
		kill -TSTP "$PID"
		eventually has_state "$command" T
		eventually has_state "$PID" T
		kill -CONT -- "$continued"
		eventually has_state "$command" RS
		eventually has_state "$PID" RS
	done
	kill -TSTP "$PID"
	eventually has_state "$PID" T
	kill -KILL "$command"
	eventually grep -aq 'exit_status:9' bputrace.data/info
}

@test "a job that is stopped or interrupted while bputrace starts up does as the command would" {
	for delay in 0.02 0.05 0.1 0.15 0.2; do
		start_job env --default-signal "$BPUTRACE" record -F main -D 1 sleep 600
		sleep "$delay"
		kill -TSTP -- "-$PID"
		eventually has_state "$PID" T
		kill -INT -- "-$PID"
		kill -CONT -- "-$PID"
		status=0
		wait "$PID" || status=$?
		same "$status" 130
	done
}

@test "Ctrl-Z gives the shell its prompt back, and fg the command its terminal" {
	needs_command tmux
	start tmux -S socket -f /dev/null -D
	eventually tmux -N -S socket new-session -d "bash --norc -i"
	tmux -S socket send-keys "'$BPUTRACE' record -F main -D 1 sed -u 's/^/got /; w got'" Enter
	eventually test -e got
	tmux -S socket send-keys first Enter
	eventually grep -qs 'got first' got
	tmux -S socket send-keys C-z
	eventually bash -c 'tmux -S socket capture-pane -p | grep -q Stopped'
	# shellcheck disable=SC2016
	tmux -S socket send-keys 'echo $? >stopped; fg; echo $? >ended' Enter
	eventually test -s stopped
	eventually has_state "$(pgrep -f "^sed -u s/./got /; w got" -s "$(tmux -S socket display -p '#{pane_pid}')")" S
	tmux -S socket send-keys second Enter C-d
	eventually test -s ended
	same "$(cat stopped ended got | xargs)" "148 0 got first got second"
}

@test "no ptrace is left after an exec or a spawn that fails" {
	build job.c
	record_unharmed -F main -D 1 -- ./job fail
	same "$(remarks)" ""
	build job.c -fsanitize=leak
	record_unharmed -F main -D 1 -- ./job fail
}

@test "a debugger can trace the children that it starts" {
	needs_command strace
	record_unharmed -F main -D 1 -- sh -c 'strace -f -qq -e trace=exit_group sh -c "/bin/true; exit 3" 2>&1 | grep -c exit_group'
}

ended_by_itself() {
	"$BPUTRACE" info | grep -q 'exited with code: 0'
	rm "done"
}

@test "a pipe ends when the command closes it" {
	build job.c
	options=(-d bputrace.data --duration 20 -F main -D 1 ./job close)
	"$BPUTRACE" record "${options[@]}" 1 | { cat && touch "done"; }
	ended_by_itself
	"$BPUTRACE" "${options[@]}" 7 7>&1 >tree | { cat && touch "done"; }
	ended_by_itself
	{ yes || touch "done"; } | "$BPUTRACE" record "${options[@]}" 0
	ended_by_itself
}

@test "a command that is started with closed streams finds them closed, and the trace is whole" {
	# shellcheck disable=SC2016
	"$BPUTRACE" record -F main -D 1 sh -c 'for fd in 0 1 2; do [ -e /proc/$$/fd/$fd ] && exit 1; done; exit 0' <&- >&- 2>&-
	same "$("$BPUTRACE" replay --no-event 2>&1 | grep -c -e 'main()' -e bputrace:)" 1
}
