#!/usr/bin/env bats
# JavaScript frames in the samples of a node that was given no flag for it.

load common
load recording
load javascript

VERSIONS=(18 20 22 24)

has_a_second_of_samples() {
	(($(samples_matching .) >= 1000))
}

# Attaches to busy.js once its code has been optimised.
sample_service() {
	rm -rf output bputrace.data
	start "$NODE" "$SCRIPTS/busy.js" "$@" >output
	local service=$PID

	eventually grep -q warm output
	start "$BPUTRACE" record -g -p "$service"
	eventually has_a_second_of_samples
	kill "$service"
	wait "$PID"
}

check_three_to_one() {
	local heavy light

	heavy=$(samples_matching 'heavy three_to_one.js:9')
	light=$(samples_matching 'light three_to_one.js:21')
	share_is "$heavy" $((heavy + light)) 70 80
	share_is "$(samples_matching '\[js\]')" $((heavy + light)) 0 1
}

# set_byte FILE SYMBOL BYTE: changes the first byte of the symbol whose name starts so.
set_byte() {
	local address offset start size

	address=0x$(nm --no-sort "$1" | grep -m1 " $2" | cut -d ' ' -f 1)
	while read -r _ offset start _ size _; do
		((address < start || address >= start + size)) || break
	done < <(readelf --segments --wide "$1" | grep LOAD)
	printf '%b' "\\x$3" | dd of="$1" bs=1 seek=$((address - start + offset)) conv=notrunc status=none
}

# doctor SYMBOL BYTE: makes ./node a copy of $NODE whose metadata has that value.
doctor() {
	cp "$NODE" node
	set_byte node "v8dbg_$1" "$2"
	NODE=$PWD/node
}

@test "95% of a busy node's samples have a named leaf and a whole stack" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		sample_service
		share_is "$(samples_matching '^\[broken|\[js\]|(\]|\+0x[0-9a-f]+)$')" \
			"$(samples_matching .)" 0 5
		same "$(lacks_frames 'handler busy.js:30' 'fibonacci busy.js:11' '[regexp]')" ""
	done
}

@test "JavaScript callers are found from inside libraries that keep no frame pointer" {
	for version in 18 24; do
		use_node "$version"
		sample_service native
		share_is "$(samples_matching '^\[broken|\[js\]')" "$(samples_matching .)" 0 1
		(($(samples_matching ';deflate;') > 0))
		same "$(samples_matching 'handler busy.js:30;.*;deflate;')" "$(samples_matching ';deflate;')"
	done
}

@test "functions that share the CPU 3 to 1 are reported so" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		sample_node "$SCRIPTS/three_to_one.js" 1500
		check_three_to_one
	done
}

@test "the 3 to 1 holds while collections move code and functions" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		# With helper threads, how much of a collection falls to its caller is a matter of chance.
		sample_node --expose-gc --single-threaded-gc --stress-compaction --log-code \
			--no-logfile-per-isolate --logfile=v8.log "$SCRIPTS/three_to_one.js" 4000
		grep -q '^code-move' v8.log
		grep -q '^sfi-move' v8.log
		check_three_to_one
	done
}

@test "every kind of function and string gives its name, script and line" {
	for version in "${VERSIONS[@]}" 26; do
		use_node "$version"
		sample_node "$SCRIPTS/names.js"
		check_names
		line=$("$NODE" -p 'process.binding("natives").fs.split("\n")
			.findIndex((text) => text.startsWith("function readFileSync(")) + 1')
		same "$(lacks_frames "readFileSync node:fs:$line")" ""
	done
}

@test "interpreted and baseline functions are named, and have their own time" {
	for version in 18 24; do
		use_node "$version"
		for tier in --no-sparkplug --always-sparkplug; do
			sample_node --max-optimized-bytecode-size=0 --no-opt "$tier" "$SCRIPTS/names.js"
			check_names
			(($(samples_matching 'spin names.js:17$') > 0))
			same "$(samples_matching 'Builtins_Interpreter')" 0
		done
	done
}

@test "a function caught in its prologue or epilogue is named, under its caller" {
	for version in "${VERSIONS[@]}" 26; do
		use_node "$version"
		options=(--no-turbo-inlining)
		((version < 24)) || options+=(--no-maglev-inlining)
		sample_node "${options[@]}" "$SCRIPTS/tiny_calls.js" 600
		check_tiny_calls
	done
}

@test "an ES module is named by its path, and coverage does not hide a script" {
	use_node 20
	echo $'\nfunction turn() { while (process.cpuUsage().user < 300000); }\nturn();' >'a module.mjs'
	NODE_V8_COVERAGE=coverage sample_node 'a module.mjs'
	same "$(lacks_frames "turn $PWD/a module.mjs:2")" ""
}

@test "metadata of an unknown layout is reported, and no function gets a name" {
	for change in 'class_Script__name__ 08' 'class_JSFunction__shared__ 20' 'type_ScopeInfo__ 07'; do
		use_node 20
		doctor "${change% *}" "${change#* }"
		sample_node "$SCRIPTS/three_to_one.js" 500
		grep -F 'shown as [js]' summary
		(($(samples_matching '\[js\]$') > 100))
		same "$(samples_matching 'heavy|light|\.js:[0-9]+;.*\.js:')" 0
	done
}

@test "a V8 that is newer than any known is read, and said to be" {
	use_node 26
	cp "${NODE%/bin/node}"/lib/libnode.so.* libnode.so
	start env LD_PRELOAD="$PWD/libnode.so" "$NODE" \
		--eval "console.log('up'); require('$SCRIPTS/inlined.js')" x 100000 >output
	# V8 compares its version with its snapshot's when it starts.
	eventually grep -q up output
	set_byte libnode.so _ZN2v88internal7Version6major_E 0f
	"$BPUTRACE" record -g -p "$PID" --duration 1 2>summary
	grep 'V8 15\.[0-9]*, which is newer' summary
	(($(samples_matching 'serve inlined.js:38;route inlined.js:29;mix inlined.js:9') > 0))
}

@test "an unknown layout of code is reported, and costs only the inlined frames" {
	use_node 20
	doctor CodeKindFieldMask 1f
	sample_node "$SCRIPTS/inlined.js" 400
	grep 'CodeKindFieldMask is unexpected.*count as their callers' summary
	(($(samples_matching 'work inlined.js:46') > 100))
}

@test "node's perf map and jitdump name what an unknown layout hides" {
	use_node 20
	doctor class_Script__name__ 08
	for flag in --perf-basic-prof --perf-prof; do
		sample_node "$flag" "$SCRIPTS/three_to_one.js" 500
		rm -f "/tmp/perf-$(sed -nE 's/^TASK .* pid=([0-9]+).*/\1/p;T;q' bputrace.data/task.txt).map"
		same "$(lacks_frames 'heavy three_to_one.js:9' 'light three_to_one.js:21')" ""
	done
}

is_blocked_on_fifo() {
	[[ $(<"/proc/$PID/wchan") == wait_for_partner ]]
}

@test "a thread that sleeps through the whole recording has its JavaScript frames" {
	use_node 20
	mkfifo fifo
	echo $'\nfunction stuck() { require("fs").readFileSync("fifo"); }\nstuck();' >stuck.js
	start "$NODE" "$PWD/stuck.js"
	eventually is_blocked_on_fifo
	"$BPUTRACE" record -g --off-cpu -p "$PID" --duration 0.2
	"$BPUTRACE" dump --flame-graph --off-cpu | grep -F "stuck $PWD/stuck.js:2;readFileSync node:fs:"
}
