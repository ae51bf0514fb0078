#!/usr/bin/env bats
# Launched commands and what they start.

load common
load recording
load service

sessions() {
	grep -c '^SESS' bputrace.data/task.txt
}

@test "a command keeps its input, output and exit status, and info shows the status" {
	# shellcheck disable=SC2016
	run -7 --separate-stderr "$BPUTRACE" record -F main -D 1 sh -c 'read -r word; echo "got $word"; exit 7' <<<hello
	same "$output" "got hello"
	"$BPUTRACE" info | grep -q 'exit status *: exited with code: 7'
}

@test "a command starts with the signals, limits, priority and descriptors it would have had" {
	show='grep -E "^(Sig(Blk|Ign)|Cpus_allowed:|NoNewPrivs)" /proc/self/status; ulimit -n; nice; ls /proc/self/fd'
	ulimit -Sn 500
	trap '' USR1
	record_unharmed -F main -D 1 -- sh -c "$show"
}

@test "a command is not left under ptrace" {
	record_unharmed -F main -D 1 -- sh -c 'grep TracerPid /proc/self/status; grep TracerPid /proc/$$/status; true'
}

@test "a signal to bputrace goes to the command, whose death is reported" {
	start "$BPUTRACE" record -F main -D 2 sleep 600
	eventually trace_shows 'main() {'
	kill -TERM "$PID"
	status=0
	wait "$PID" || status=$?
	same "$status" 143
	"$BPUTRACE" info | grep -q 'terminated by signal: 15'
}

@test "Ctrl-C on a terminal reaches the command once, and the tree is printed" {
	needs_command tmux
	cat >trapper <<-'EOF'
		#!/bin/bash
		trap 'echo interrupted >>log' INT
		touch started
		read -r -t 60 _
		read -r -t 1 _
		exit 0
	EOF
	chmod +x trapper
	start tmux -S socket -f /dev/null -D
	eventually tmux -N -S socket new-session -d "'$BPUTRACE' -F main -D 1 ./trapper >output; touch ended"
	eventually test -e started
	tmux -S socket send-keys C-c
	eventually test -e log
	tmux -S socket send-keys Enter
	eventually grep -q 'main()' output
	same "$(<log)" interrupted
}

@test "--duration ends a command that would run on" {
	run -0 timeout 60 "$BPUTRACE" record --duration 0.3 -F main -D 1 sleep 600
	same "$(tree)" main
	"$BPUTRACE" info | grep -q 'terminated by signal: 15'
}

@test "--duration leaves a command that ignores SIGTERM running, and says so" {
	timeout 60 "$BPUTRACE" record --duration 1 -F nanosleep -D 1 env --ignore-signal=TERM sleep 600 2>said 3>&-
	pid=$(sed -nE 's/^bputrace: process ([0-9]+) did not end on SIGTERM and is left running$/\1/p' said)
	kill -9 "$pid"
}

@test "a process that outlives the command is still traced, and a notice says why bputrace goes on" {
	mkfifo gate
	start "$BPUTRACE" record -F execve -D 1 sh -c '(read -r _ <gate && exec /bin/true) &' 2>said
	eventually grep -q 'the command has ended, but processes that it started are still traced' said
	echo >gate
	wait "$PID"
	same "$(tree)" execve
}

@test "a forked child is followed from its first call, in a session of its own" {
	build spawner.c
	for filter in --no-event -Fmain; do
		record_unharmed "$filter" -- ./spawner fork
		same "$(count_calls main/spawn/first_after_fork) $(count_calls spawn/back_in_parent) $(sessions)" "5 5 6"
		same "$(remarks)" ""
	done
}

@test "vfork and posix_spawn children are followed from their first call" {
	for link in -pie -static; do
		# The static link warns that dlopen needs the shared C library.
		build spawner.c "$link" 2>/dev/null
		for how in vfork posix_spawn; do
			record_unharmed -F main -D 3 -- ./spawner "$how"
			same "$(count_calls main/first_after_exec) $(count_calls main/spawn/back_in_parent)" "5 5"
		done
	done
}

@test "an exec from a thread is followed" {
	build spawner.c
	record_unharmed -- ./spawner thread_exec
	same "$(count_calls exec_again/execv) $(count_calls main/first_after_exec) $(sessions)" "1 1 2"
	same "$(tree | grep -c '^main')" 2
}

@test "threads are followed after the main thread has exited" {
	build spawner.c
	record_unharmed -- ./spawner main_exit
	same "$(count_calls outlive_main/first_after_fork)" 1
}

@test "each of 1,500 threads that live at once has its own calls" {
	build crowd.c
	record_unharmed -F meet -D 2 -- ./crowd
	same "$(count_calls meet/before_meeting) $(count_calls meet/after_meeting)" "3000 3000"
	same "$(remarks)" ""
}

@test "a program is found behind a shell, env and a #! script" {
	build spawner.c
	printf '#!/bin/sh\n./spawner\nexec env ./spawner\n' >"wrap per"
	chmod +x "wrap per"
	record_unharmed -F first_after_exec -- "./wrap per"
	same "$(tree)" $'first_after_exec\nfirst_after_exec'
	record_unharmed -F first_after_exec -- sh -c './spawner | cat'
	same "$(tree)" first_after_exec
}

@test "a pattern that nothing behind a wrapper matches is an error at the end" {
	build spawner.c
	run -1 "$BPUTRACE" record -F first_after_exce sh -c ./spawner
	[[ $output == *"matches no function; did you mean first_after_exec"* ]]
}

@test "libraries that take turns at one address keep their own names" {
	build spawner.c
	for name in red blue; do
		build plugin.c -shared -fPIC -DNAME=$name -DHELPER=${name}_helper
		mv plugin lib$name.so
	done
	record_unharmed -F use_plugin -D 3 -- ./spawner dlopen
	same "$(count_calls use_plugin/red/red_helper) $(count_calls use_plugin/blue/blue_helper)" "5 5"
	same "$(uftrace replay -d bputrace.data --no-event | as_tree)" "$(tree)"
	record_unharmed -F blue@libblue -- ./spawner dlopen
	same "$(tree | sort | uniq -c | xargs)" "5 blue_helper 5 blue"
}

@test "kill -9 of bputrace lets a waiting command go on" {
	build service.c
	mkfifo service.in
	exec {input}<>service.in
	: >service.out
	start bash -c "exec '$BPUTRACE' record -F serve ./service <&$input >service.out"
	eventually has_lines service.out 1
	STARTED+=("$(pgrep -P "$(pgrep -P "$PID")")")
	kill -STOP "$PID"
	# This reaches a function that has no probes yet.
	echo "work 3" >service.in
	kill -KILL "$PID"
	eventually has_lines service.out 2
}
