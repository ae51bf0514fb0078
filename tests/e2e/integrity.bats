#!/usr/bin/env bats
# A recording is never destroyed by another, and no view passes off a part of a trace as the whole.

load common
load recording
load terminal

# For a process that the test has started by way of another.
end_later() {
	STARTED+=("$1")
}

has_all_steps() {
	[[ $(count_calls step -d "$1") == 100 ]]
}

# start_recording DIRECTORY [OPTION...]: it goes on until the file "stop" exists. Sets PID.
start_recording() {
	start "$BPUTRACE" record -d "$1" -F step "${@:2}" ./paced stop
	eventually has_all_steps "$1"
}

finish_recording() {
	touch stop
	wait "$PID"
}

# is_refused DIRECTORY COMMAND OPTION...
is_refused() {
	run -1 "$BPUTRACE" "${@:2}" touch ran
	same "$output" "bputrace: another recording is writing to $1; wait for it to end, or choose another directory with -d"
	[[ ! -e ran ]]
}

# every_view_says DIRECTORY TEXT: on standard output, and with status 3 only under --strict.
every_view_says() {
	local view words

	for view in replay 'replay --flat' report 'report --task' "report --diff whole" graph 'graph --task' info \
		'info --task' 'info --symbols' dump 'dump --'{chrome,perfetto,graphviz,mermaid,svg,html,pprof}; do
		echo "$view"
		read -ra words <<<"$view"
		"$BPUTRACE" "${words[@]}" -d "$1" >printed 2>/dev/null
		zcat -f printed | grep -aqF "$2"
		run -3 "$BPUTRACE" "${words[@]}" -d "$1" --strict
	done
	"$BPUTRACE" report -d whole --diff "$1" | grep -qF "$2"
	for view in '' --task '--diff whole'; do
		read -ra words <<<"$view"
		"$BPUTRACE" report -d "$1" "${words[@]}" --format=json |
			jq -e 'length > 0 and all(.complete == false and (.caveats | contains("trace not whole")))'
	done
}

record_whole() {
	build paced.c -g
	"$BPUTRACE" record -d whole -F step "$@" ./paced
}

@test "a second recording is refused before it moves or runs anything" {
	build paced.c
	start_recording t
	is_refused t record -d t
	is_refused t record -d t/
	is_refused t live -d t
	is_refused t record -d t/snapshot-1
	[[ ! -e t.old && ! -e t/snapshot-1 ]]
	finish_recording
	has_all_steps t
	"$BPUTRACE" report -d t --strict
}

@test "a recording is not deleted as another's .old, or moved as its snapshot" {
	record_whole
	for busy in whole.old whole/snapshot-1; do
		rm -f stop
		start_recording "$busy"
		is_refused "${busy%/*}" record -d whole
		finish_recording
		has_all_steps "$busy"
		has_all_steps whole
	done
}

one_is_left() {
	(($(cat said-* | grep -c 'another recording') == 3))
}

@test "of recordings that start at once, one runs" {
	local succeeded=0 pid pids=()

	record_whole
	for i in 1 2 3 4; do
		start "$BPUTRACE" record -d whole -F step ./paced stop 2>"said-$i"
		pids+=("$PID")
	done
	eventually one_is_left
	touch stop
	for pid in "${pids[@]}"; do
		if wait "$pid"; then succeeded=$((succeeded + 1)); fi
	done
	((succeeded == 1))
	has_all_steps whole
	has_all_steps whole.old
}

@test "every view tells of a recording that goes on, and of one that was killed" {
	local target

	record_whole
	start_recording t
	every_view_says t 't is still being recorded'
	target=$(sed -n 's/^SESS.* pid=\([0-9]*\) .*/\1/p' t/task.txt | tail -n 1)
	end_later "$target"
	kill -KILL "$PID"
	wait "$PID" || true
	every_view_says t 't was not closed properly'
	same "$("$BPUTRACE" report -d t -f call --no-event | tail -n 1)" '         100? step'
	"$BPUTRACE" graph -d t | grep -E 's\*?\?: \(100\) step'
	"$BPUTRACE" report -d t --hist step | grep -F '(100 calls; incomplete: trace not whole)'
	"$BPUTRACE" dump -d t --flame-graph --sample-time 1ns | grep '^\[incomplete trace\];step '
	# The command has outlived its recorder, and does not keep the lock.
	kill -0 "$target"
	"$BPUTRACE" record -d t -F step ./paced
	"$BPUTRACE" report -d t --strict
}

@test "every view tells of a trace that has lost all its calls" {
	record_whole
	cp -r whole t
	rm t/[0-9]*.dat
	every_view_says t '.dat is missing'
}

@test "each file of a trace is missed, and so is its last byte or record" {
	local file

	record_whole --srcline -g -F main -T step@stack
	same "$(sed '$d; s/^[0-9]* //' whole/manifest.txt)" "$(find whole -type f ! -name manifest.txt -printf '%f\n' | LC_ALL=C sort)"
	for file in whole/*; do
		file=${file#*/}
		for damage in rm 'truncate -s -1' 'truncate -s -16' 'truncate -s 0'; do
			echo "$damage $file"
			rm -rf t && cp -r whole t
			$damage "t/$file"
			run "$BPUTRACE" report -d t --strict
			((status == 3 || status == 1))
			[[ $output == *"t/$file "* || $file$output == manifest.txt*'not closed'* ]]
		done
	done
}

@test "a report of samples tells of a damaged trace" {
	build paced.c
	"$BPUTRACE" record -g --off-cpu --duration 0.2 ./paced stop
	truncate -s -1 bputrace.data/samples.side
	run -3 --separate-stderr "$BPUTRACE" report --strict
	same "${lines[0]}" '# INCOMPLETE: bputrace.data/samples.side is truncated; showing what is there'
	"$BPUTRACE" report --format=json | jq -e 'length > 0 and all(.complete == false)'
	"$BPUTRACE" report --csv | head -n 1 | grep ',symbol,complete,caveats$'
}

@test "a snapshot is a whole trace while its recording goes on" {
	build paced.c
	start "$BPUTRACE" record -d t --ring 1M -F step -T step@snapshot --snapshots 1 ./paced stop
	eventually test -e t/snapshot-1/manifest.txt
	"$BPUTRACE" report -d t/snapshot-1 --strict
	is_refused t record -d t/snapshot-1
	finish_recording
	rm t/snapshot-1/[0-9]*.dat
	run -3 "$BPUTRACE" report -d t/snapshot-1 --strict
	"$BPUTRACE" record -d t --ring 1M -F step --strict ./paced
}

@test "--strict passes a clean recording in every view" {
	local view words

	build paced.c
	"$BPUTRACE" record --strict -F main ./paced
	"$BPUTRACE" live --strict -F main ./paced >/dev/null
	for view in replay report 'report --hist step' 'report --task' graph info dump 'dump --chrome'; do
		read -ra words <<<"$view"
		"$BPUTRACE" "${words[@]}" --strict >printed
		run ! grep -E 'INCOMPLETE|[0-9s][!?]' printed
	done
	"$BPUTRACE" report --format=json | jq -e 'all(.complete and .caveats == null)'
}

@test "--strict fails a recording with marked calls, unless the command itself fails" {
	build paced.c
	start ./paced stop
	run -3 "$BPUTRACE" record --strict -p "$PID" -F main -D 2 --duration 0.3
	[[ ${lines[-1]} == 'bputrace: --strict: the result is incomplete (began earlier'* ]]
	run -3 "$BPUTRACE" live --strict -p "$PID" -F main -D 2 --duration 0.3
	same "$("$BPUTRACE" report -f call --no-event | grep -o '..main$')" '! main'
	"$BPUTRACE" report --format=json | jq -e '.[] | select(.function == "main") | .complete == false'
	run -3 "$BPUTRACE" record --strict -F main -D 1 env sh -c 'true & wait'
	run -7 "$BPUTRACE" record --strict -F main -D 1 env sh -c 'true & wait; exit 7'
}

@test "the TUI tells of a damaged trace" {
	needs_command tmux
	record_whole
	rm whole/manifest.txt
	open_terminal tui -d whole --strict
	end_later "$(terminal display-message -p '#{pid}')"
	expect screen 's\*?\?: \(100\) step.*whole was not closed properly'
	press q
	expect screen 'exit status 3'
}
