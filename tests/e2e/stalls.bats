#!/usr/bin/env bats
# bputrace stalls. The programs stall for 400 ms, and -t 300ms keeps a busy machine's pauses out.

load common
load recording
load service

SERVER=$PROGRAMS/node/stalling_server.js

start_server() {
	needs_command wrk
	start "${NODE:-node}" "$SERVER" >server.out
	SERVICE=$PID
	eventually has_lines server.out 1
	URL=http://127.0.0.1:$(head -1 server.out)
}

start_load() {
	start wrk -t1 -c4 -d600 "$URL/" >/dev/null
}

get() {
	curl -s --noproxy '*' "$URL/$1" >/dev/null
}

watch() {
	rm -f summary
	start "$BPUTRACE" stalls -p "$SERVICE" -t 300ms "$@" >stalls.out 2>summary
	# shellcheck disable=SC2034 # detach reads it.
	TRACER=$PID
	eventually grep -qs '^bputrace: recording' summary
}

# stall ROUTE: returns once the stall has been printed, while bputrace runs on.
stall() {
	local before

	before=$(wc -l <stalls.out)
	get "$1"
	eventually has_lines stalls.out $((before + 1))
}

# Each stall holds the time that the server measured, and little more.
has_own_durations() {
	paste <(jq .duration_ns stalls.out) <(jq .runnable_ns stalls.out) <(sed 1d server.out) |
		awk '{ print } $1 < $4 * 1e6 || $1 - $2 > $4 * 1e6 * 1.25 { exit 1 }'
}

@test "each way to stall node under load is found once, timed and blamed" {
	mkfifo page
	start_server
	start_load
	watch --format=json
	stall render
	stall afterAwait
	start bash -c 'exec >page; sleep 0.4'
	stall loadPage
	stall runTool
	stall collect
	detach
	same "$(jq -r '.cause + " " + (.place // "-")' stalls.out)" "spin $SERVER:13
spin $SERVER:13
loadPage $SERVER:22
runTool $SERVER:26
v8:gc -"
	has_own_durations
	same "$(jq -s "map(.tid == $SERVICE and .complete and
		.cpu_ns + .collection_ns + .blocked_ns + .runnable_ns == .duration_ns) | all" stalls.out)" true
	same "$(jq '.blocked_ns > .duration_ns / 2' stalls.out | xargs)" 'false false true true false'
	same "$(jq '.collection_ns > .cpu_ns' stalls.out | xargs)" 'false false false false true'
	same "$(jq -s '.[1].tree[0] | [recurse(.children[0] // empty).function][:4] | join(" ")' stalls.out)" \
		'"afterAwait timed render spin"'
	grep -qE "^ +2 .* spin $SERVER:13$" summary
}

@test "a stall is named on node 18 to 26, in the main thread and in a worker" {
	for version in 18 20 22 24 26; do
		echo "node $version"
		NODE=$("$ROOT/scripts/fetch-node" $version) || cannot_run "node $version could not be fetched"
		rm -f server.out
		start_server
		watch --format=json
		stall render
		stall inWorker
		detach
		same "$(jq -r "[.cause, .tid == $SERVICE] | @tsv" stalls.out)" $'spin\ttrue\nspin\tfalse'
		kill "$SERVICE"
	done
}

@test "the text has the time of day, the parts, the tree, the causes and the loop's percentiles" {
	start_server
	start_load
	TZ=UTC watch -d kept
	before=$(date -u +%T)
	stall render
	after=$(date -u +%T)
	detach
	cat stalls.out
	time=$(head -c 8 stalls.out)
	[[ $before > $after || ! ($time < $before || $time > $after) ]]
	grep -qE "^[0-9:.]{12} +[0-9.]+ +m?s  \S+ \[$SERVICE\]  spin $SERVER:13$" stalls.out
	grep -qE '^  CPU ~?[0-9.]+ ms, collection ~?[0-9.]+ ms, blocked ~?[0-9.]+ ms, waiting for a CPU [0-9.]+ ms; [0-9]+ samples$' stalls.out
	grep -qE "^  ~ *[0-9]+% +render $SERVER:18$" stalls.out
	same "$(grep -c 'node:' stalls.out)" 0
	longest=$(awk 'NR == 1 { print $2 }' stalls.out)
	grep -qE "^ +1 +$longest +m?s +$longest +m?s  spin " stalls.out
	grep -qE "^ +[0-9]{2,} +[0-9.]+ [um]s +[0-9.]+ +[um]?s +$longest +m?s  \S+ \[$SERVICE\]$" stalls.out
	same "$(TZ=UTC "$BPUTRACE" stalls -d kept -t 300ms)" "$(<stalls.out)"
}

@test "a recording with default options holds the stalls, and its summary names the longest" {
	start_server
	start_load
	attach -F main -D 3
	for _ in {1..5}; do get render; done
	get
	detach
	grep -qE "the longest stall of an event loop took .* in thread $SERVICE: spin $SERVER:13;" summary
	grep -qE "CPU time beneath the traced calls, by [0-9]+ samples: .*~[0-9]+% spin $SERVER:13" summary
	same "$("$BPUTRACE" stalls -t 300ms --format=json 2>/dev/null | jq -r .cause | sort -u)" spin
	same "$(grep -c 'no new call' summary)" 0
	attach -F main -D 3 --no-sample
	detach
	[[ ! -e bputrace.data/samples.side ]]
	run -1 "$BPUTRACE" stalls
	[[ $output == *"no event loop was watched when bputrace.data was recorded; "* ]]
}

@test "a stall that never ends is reported while it lasts, also if it began before the attach" {
	start_server
	watch --format=json
	start get hang
	eventually has_lines stalls.out 1
	detach
	same "$(jq -r '[.cause, .ongoing, .complete, .duration_ns >= 2e9] | @tsv' stalls.out | sed -n '1p;$p')" \
		$'hang\ttrue\tfalse\ttrue\nhang\tfalse\tfalse\ttrue'
	watch
	eventually has_lines stalls.out 1
	detach
	grep -qF "hang $SERVER:39  (began earlier)  (still running)" stalls.out
}

@test "a loop that sleeps in a read since before the attach is found, and an idle one is no stall" {
	mkfifo page
	start_server
	watch
	sleep 2.5
	detach
	grep -q '^# No turn lasted 300.000 ms or more$' stalls.out
	start get loadPage
	eventually grep -q -e fifo -e wait_for_partner "/proc/$SERVICE/wchan"
	watch --format=json
	eventually has_lines stalls.out 1
	detach
	same "$(jq -s '.[0] | .ongoing and .blocked_ns == .duration_ns' stalls.out)" true
}

@test "loops on epoll, poll and select are found in a launched C program, which is not probed" {
	build event_loops.c
	for call in epoll poll select; do
		"$BPUTRACE" stalls -t 300ms --format=json ./event_loops $call >stalls.out 2>summary
		cat stalls.out summary
		same "$(jq -r '[.cause, .duration_ns >= 4e8, .blocked_ns >= 39e7] | @tsv' stalls.out)" \
			$'crunch\ttrue\tfalse\ndoze\ttrue\ttrue'
		grep -qE '^ +(199|200) .* event_loops \[' summary
	done
}

@test "a pool thread that polls for replies and threads that share an epoll instance are no stalls" {
	build event_loops.c
	same "$("$BPUTRACE" stalls -t 300ms --format=json ./event_loops lookups)" ''
	same "$("$BPUTRACE" stalls -t 300ms --format=json ./event_loops shared 2>summary)" ''
	grep -q 'threads that take turns at one epoll instance' summary
}

@test "a slow KEYS is found in redis under load" {
	needs_command redis-server
	start redis-server --port 0 --unixsocket redis.sock --save '' --enable-debug-command yes >/dev/null
	SERVICE=$PID
	eventually redis-cli -s redis.sock debug populate 1000000
	start redis-benchmark -s redis.sock -t get -n 1000000000 -c 4 -q >/dev/null
	watch --format=json -t 100ms
	redis-cli -s redis.sock keys '*?*?*?*none' >/dev/null
	eventually grep -q '"function":"keysCommand"' stalls.out
	detach
}

@test "bad requests name the cause and the remedy" {
	run -1 "$BPUTRACE" stalls
	same "$output" 'bputrace: nothing to watch; give -p PID or a command, or a recorded trace with -d DIR'
	run -1 "$BPUTRACE" stalls -t 20 true
	same "$output" 'bputrace: a stall lasts at least 1 ms; give -t 1ms or more; a bare number is nanoseconds'
	BPUTRACE_WITHOUT=btf run -1 "$BPUTRACE" stalls true
	[[ $output == *'watching event loops needs a 64-bit kernel with BTF; '* ]]
	run -7 "$BPUTRACE" stalls sh -c 'exit 7'
	[[ $output == *'no event loop turned'* ]]
}
