#!/usr/bin/env bats
# node and Chromium, as they are installed.

load common
load recording
load waits
load service

SCRIPTS=$BATS_TEST_DIRNAME/../programs/node

# What node::Start calls to run the program.
main_runner() {
	if [[ $(node --version) == v18.* ]]; then
		echo node::LoadSnapshotDataAndRun
	else
		echo node::NodeMainInstance::Run
	fi
}

start_server() {
	start node "$SCRIPTS/http_server.js" >port
	SERVICE=$PID
	eventually has_lines port 1
}

@test "node's main is timed although it leaves by a tail jump" {
	run -0 --separate-stderr "$BPUTRACE" -F main -D 3 --no-sched node -e 'console.log("Hello, node!")'
	same "${lines[0]}" "Hello, node!"
	same "$(as_tree <<<"$output" | head -n 2)" $'main\n  node::Start'
	[[ $output == *"$(main_runner)();"* ]]
	[[ ${lines[-1]} =~ ^\ *[0-9.]+\ [m\ ]s\ .*\|\ \}\ /\*\ main\ \*/$ ]]
}

@test "node gives the same tree on one CPU" {
	"$BPUTRACE" record -F main -D 3 node -e 1
	taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" "$BPUTRACE" record -d one -F main -D 3 node -e 1
	same "$(tree -d one)" "$(tree)"
}

@test "uftrace prints the same tree and times for a trace of node" {
	"$BPUTRACE" record -F main -D 4 node -e 'setTimeout(() => {}, 20)'
	same "$(replay_with_waits --no-comment --demangle=uftrace)" \
		"$(uftrace replay -d bputrace.data --no-comment)"
	trace_shows 'linux:schedule'
}

@test "a native function that V8's builtins call is traced" {
	"$BPUTRACE" record -F v8::internal::Builtin_JsonParse -D 1 node -e 'for (let i = 0; i < 7; i++) JSON.parse("1")'
	"$BPUTRACE" record -d base -F v8::internal::Builtin_JsonParse -D 1 node -e 1
	same "$(($(tree | wc -l) - $(tree -d base | wc -l)))" 7
	run ! trace_shows 'not seen'
}

@test "a running node shows main, and its event loop serves a request" {
	start_server
	attach -F main -D 3
	detach
	same "$(tree)" $'main\n  node::Start\n    '"$(main_runner)"
	attach -F uv_run -D 4
	curl -sf "http://127.0.0.1:$(<port)/" >/dev/null
	detach
	(($(tree --tid "$SERVICE" | wc -l) > 10))
}

@test "with no filter, the summary says which part of a running node is left out" {
	start_server
	attach
	curl -sf "http://127.0.0.1:$(<port)/" >/dev/null
	detach
	same "$(tree --tid "$SERVICE" -D 2)" $'main\n  node::Start'
	if node_is_launcher; then
		grep -q 'the process was in node::Start > .* > uv_run' summary
	else
		grep -q 'too large to probe whole under --max-overhead' summary
		(($(count_calls uv_run/uv__io_poll --tid "$SERVICE") > 1))
	fi
}

@test "a server under load answers every request through 20 attaches, and its code is restored" {
	start_server
	before=$(code_checksum "$SERVICE")
	start node "$SCRIPTS/client.js" "$(<port)" >answers
	for round in $(seq 20); do
		"$BPUTRACE" record -p "$SERVICE" -F uv_run -D $((round % 5 + 3)) --duration 0.2 2>/dev/null
		(($(count_calls uv_run --tid "$SERVICE") >= 1))
	done
	kill -TERM "$PID"
	wait "$PID"
	read -r right wrong <answers
	((right > 100 && wrong == 0))
	has_code "$SERVICE" "$before"
}

@test "node with every function probed computes the same" {
	record_unharmed -t 1ms -b 256M -- node "$SCRIPTS/workout.js"
	(($(count_calls main/node::Start) == 1))
}

@test "cluster workers and worker threads are followed" {
	record_unharmed -F node::Start -D 2 -- node "$SCRIPTS/cluster.js"
	# The primary, and for each worker a copy of its open calls until the exec and a new start after it.
	same "$(count_calls "node::Start/$(main_runner)")" 5
	same "$(count_calls node::Start/uv_setup_args)" 3
	record_unharmed -F node::worker::Worker::Run -D 2 -- node "$SCRIPTS/workout.js"
	same "$(count_calls node::worker::Worker::Run)" 1
}

@test "node survives copying its code to large pages, however that is asked for" {
	# A node that is a launcher for libnode.so warns that it cannot, and makes no copy.
	node --use-largepages=on -e 1 2>unsupported
	echo 'NODE_OPTIONS=--use-largepages=on' >settings
	record_unharmed -F main -D 5 -- node --use-largepages=on -p '6 * 7'
	[[ -s unsupported ]] || grep -q 'copies its code to large pages' summary
	NODE_OPTIONS=--use-largepages=silent record_unharmed -F main -D 5 -- node -p '6 * 7'
	if node --env-file=settings -e 1 2>/dev/null; then
		record_unharmed -F main -D 5 -- node --env-file=settings -p '6 * 7'
	fi
}

@test "V8's builtins are never probed, so a worker survives when V8 copies them" {
	cp "$(realpath "$(command -v node)")" node
	script="require('fs').unlinkSync(process.execPath); new (require('worker_threads').Worker)('console.log(42)', { eval: true })"
	run -0 --separate-stderr "$BPUTRACE" record -F 'Builtins_|^main$' -D 2 ./node -e "$script"
	same "$output" 42
	same "$(tree)" $'main\n  node::Start'
}

@test "Chromium's browser, renderer and GPU processes are sessions in the TUI" {
	needs_command chromium
	needs_command tmux
	flags=(--headless --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --user-data-dir="$PWD/profile")
	((EUID != 0)) || flags+=(--no-sandbox)
	echo '<p id=sum></p><script>sum.textContent = 6 * 7</script>' >page.html
	run -0 --separate-stderr timeout 200 "$BPUTRACE" record -t 5ms --no-libcall \
		chromium "${flags[@]}" --dump-dom "file://$PWD/page.html"
	[[ $output == *'<p id="sum">42</p>'* ]]
	[[ $("$BPUTRACE" info) == *'the governor muted the busiest probes in '* ]]
	start tmux -S socket -f /dev/null -D
	eventually tmux -N -S socket new-session -d -x 160 -y 200 "'$BPUTRACE' tui"
	eventually bash -c 'tmux -S socket capture-pane -p >screen; grep -q -- --type=renderer screen'
	grep -q -- --type=gpu-process screen
	grep -q 'chromium.*--headless\|chromium --[^t]' screen
}
