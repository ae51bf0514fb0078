#!/usr/bin/env bats
# A time namespace shifts the clocks of user space, and not those of BPF and perf.

load common
load recording
load javascript

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_bpf
	unshare --time true || cannot_run "this kernel has no time namespaces"
	# The kernel allows no offset that would take the clocks below zero.
	OFFSETS=(100000 "-$(($(cut -d . -f 1 /proc/uptime) / 2))")
}

# shifted SECONDS COMMAND...
shifted() {
	unshare --time --fork --kill-child --monotonic="$1" --boottime="$1" "${@:2}"
}

# The first and the last time in the trace, in whole seconds.
time_span() {
	"$BPUTRACE" dump | awk '$1 ~ /^[0-9]+\.[0-9]+$/ { print int($1) }' | sort -n | sed -n '1p; $p' | xargs
}

generated_names() {
	stacks | sed -nE 's/.*;(r[a-z]+_a);run(;(first|third|\[.*)) [0-9]+$/\1\2/p' | sort -u | paste -sd ' '
}

@test "a recording in a time namespace is the same as outside, on the same clock" {
	local before after first last

	build call_shapes.c
	"$BPUTRACE" record -F main ./call_shapes
	read -r before _ < <(time_span)
	for offset in "${OFFSETS[@]}"; do
		shifted "$offset" "$BPUTRACE" record -F main -d inside ./call_shapes 2>summary
		same "$(tree -d inside)$(remarks)" "$(<"$PROGRAMS/call_shapes.tree")"
		mv inside "inside$offset"
	done
	"$BPUTRACE" record -F main ./call_shapes
	read -r _ after < <(time_span)
	# Sessions, threads and calls all began between those two recordings.
	for offset in "${OFFSETS[@]}"; do
		rm -r bputrace.data
		mv "inside$offset" bputrace.data
		read -r first last < <(time_span)
		((before <= first && last <= after))
	done
}

@test "top, the flight recorder, the live view and --duration work in a time namespace" {
	build rare_stall.c
	build stack_users.c
	start ./stack_users wait >output
	eventually test -s output
	for offset in "${OFFSETS[@]}"; do
		shifted "$offset" "$BPUTRACE" top -F request ./rare_stall 100 100 >tables 2>summary
		same "$(sed -n '/^# whole run/,$p' tables | awk '$NF == "request" { print $2 }')" 100
		shifted "$offset" "$BPUTRACE" record --ring 64K -T stall@time=50ms,snapshot ./rare_stall 100 100 2>>summary
		same "$(count_calls request/stall -d bputrace.data/snapshot-1)" 1
		same "$(shifted "$offset" "$BPUTRACE" -F stall ./rare_stall 10 10 2>>summary | as_tree | xargs)" "stall usleep"
		shifted "$offset" timeout 60 "$BPUTRACE" record -F main --duration 0.2 -p "$PID" 2>>summary
		same "$(tree | xargs)" "main pause"
		# A wait that spans both clocks would seem to take minutes at least.
		same "$(grep -E '[0-9]{6} ms|[0-9]{3}(\.[0-9]+)? s' summary)" ""
	done
}

@test "samples are named from a jitdump, whichever side is in a time namespace" {
	local jit=(./toy_jit dump first@0 run_a move third@0 rerun_a)

	build toy_jit.c -O0 -fno-stack-protector
	for offset in "${OFFSETS[@]}"; do
		shifted "$offset" "$BPUTRACE" record -g -- "${jit[@]}"
		same "$(generated_names)" "rerun_a;third run_a;first"
		"$BPUTRACE" record -g -- unshare --time --fork --monotonic="$offset" "${jit[@]}"
		same "$(generated_names)" "rerun_a;third run_a;first"
	done
}

@test "a perf map is read although its process is older than the time namespace's boot" {
	local target

	build toy_jit.c -O0 -fno-stack-protector
	start ./toy_jit map first@0 wait run_a >output
	target=$PID
	eventually grep -q waiting output
	sleep 1.1
	start unshare --time --fork --kill-child --boottime="-$(cut -d . -f 1 /proc/uptime)" \
		"$BPUTRACE" record -g -p "$target" 2>summary
	eventually grep -q recording summary
	touch go
	wait "$PID"
	rm "/tmp/perf-$target.map"
	same "$(generated_names)" "run_a;first"
}
