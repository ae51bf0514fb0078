#!/usr/bin/env bats
# node's callbacks, jobs and pool requests, and spans in report, -t, top and snapshots.

load common
load nodes
load recording
load service

SCRIPT=$PROGRAMS/node/spans.js
export UV_THREADPOOL_SIZE=1

# figure KEY TITLE [REPORT OPTION...]: the sum over the spans whose title matches.
figure() {
	"$BPUTRACE" report --format=json "${@:3}" 2>/dev/null |
		jq --arg key "$1" --arg title "$2" '[.[] | select(.place // "" | test($title))[$key]] | add // 0'
}

counter() {
	tail -n 1 service.out | jq ".$1"
}

# at TEXT: where the script has that text, as a title ends.
at() {
	echo "spans.js:$(grep -nF "$1" "$SCRIPT" | cut -d: -f1)\$"
}

HASHER="from \\(anonymous\\) spans.js:$(($(at 'function hashPassword' | tr -dc 0-9) + 1))\$"
READER="from \\(anonymous\\) spans.js:$(($(at 'function loadPage' | tr -dc 0-9) + 1))\$"

record_round() {
	"$BPUTRACE" record "$@" -- "$NODE" "$SCRIPT" >service.out 2>summary
}

serve_node() {
	exec "$NODE" "$SCRIPT" serve <service.in >service.out
}

start_node() {
	mkfifo service.in
	: >service.out
	exec 4<>service.in
	start serve_node
	SERVICE=$PID
	eventually has_lines service.out 1
}

check_pool() {
	local stage

	for stage in wait run 'done'; do
		same "$(figure calls "^$stage crypto.pbkdf2 $HASHER")" "$(counter hashes)"
		# The first request of each readFile(), which in node 26 is its only one.
		same "$(figure calls "^$stage fs(.open)? $READER")" "$(counter reads)"
		same "$(figure calls "^$stage ")" "$(figure calls "^$stage .*($HASHER|$READER)")"
	done
	# The pool's one thread takes the reads only after both hashes.
	(($(figure total_min_ns "^wait fs(.open)? ") > $(figure total_max_ns '^run crypto')))
}

check_jobs() {
	same "$(figure calls "^onFulfilled $(at 'function onFulfilled')")" "$(counter fulfilled)"
	same "$(figure calls "^onRejected $(at 'function onRejected')")" "$(counter rejected)"
	same "$(figure calls "^stepper $(at 'function stepper')")" "$(counter resumed)"
	same "$(figure calls '^slowJob ')" 1
	(($(figure total_ns '^slowJob ') >= 120000000))
}

check_round() {
	"$BPUTRACE" report
	check_pool
	same "$(figure calls '^processImmediate ')" "$(counter immediates)"
	# The slow job runs in the last of those callbacks, and is not its own time.
	(($(figure total_ns '^processImmediate ') - $(figure self_ns '^processImmediate ') >= 120000000))
	if grep -q 'node:job shows batches of jobs.*no symbols' summary; then
		(($(figure total_max_ns '^batch$') >= 120000000))
	else
		check_jobs
	fi
}

spans_match_counters() {
	use_node "$1"
	same "$("$BPUTRACE" --list-event "$NODE" | grep -o '^node:[a-z]*' | sort | xargs)" \
		'node:callback node:job node:pool'
	record_round -E 'node:*'
	check_round
	start_node
	attach -E 'node:*'
	tell round
	detach
	check_round
}

@test "node's spans agree with the script's counters on node 18" {
	spans_match_counters 18
}

@test "node's spans agree with the script's counters on node 20" {
	spans_match_counters 20
}

@test "node's spans agree with the script's counters on node 22" {
	spans_match_counters 22
}

@test "node's spans agree with the script's counters on node 24" {
	spans_match_counters 24
}

@test "node's spans agree with the script's counters on node 26" {
	spans_match_counters 26
}

long_spans() {
	"$BPUTRACE" report --format=json "$@" | jq -r '.[] | select(.function == "node:job") | "\(.calls) \(.place)"'
}

@test "-t and time= leave out short spans, when recording and in views" {
	local slow

	use_node 22
	slow="1 slowJob $(at 'function slowJob' | tr -d '$')"
	record_round -E node:job
	same "$(long_spans -t 119ms)" "$slow"
	same "$(long_spans -T 'node:job@time=119ms')" "$slow"
	same "$(figure calls '^stepper ' -t 1s -T 'node:job stepper@time=0')" 30
	same "$("$BPUTRACE" replay -t 119ms | grep -c 'node:job')" 1
	"$BPUTRACE" replay -t 119ms | grep -E '[0-9] m?s .*/\* node:job slowJob spans.js:[0-9]+ \*/'
	record_round -E node:job -t 119ms
	same "$(long_spans -t 0)" "$slow"
	"$BPUTRACE" dump --chrome | jq -e '.traceEvents | map(select(.cat == "node:job")) | length == 1 and .[0].dur >= 120000'
}

@test "spans take nothing off the times of functions, and keep no short call under -t" {
	local fields=(--format=json -f 'total,self,call') functions='map(select(.function != "node:job"))'

	use_node 22
	record_round -E node:job -F v8::internal::MicrotaskQueue::RunMicrotasks@libnode -D 1 --no-sched
	same "$("$BPUTRACE" report "${fields[@]}" | jq "$functions")" \
		"$("$BPUTRACE" report "${fields[@]}" --no-event | jq .)"
	same "$(tree -t 119ms)" v8::internal::MicrotaskQueue::RunMicrotasks
	same "$("$BPUTRACE" replay -t 119ms | grep -c RunMicrotasks'()')" 1
}

@test "--hist and --diff take spans" {
	use_node 22
	record_round -E node:job -d first
	record_round -E node:job -E node:pool
	"$BPUTRACE" report --hist 'node:job stepper' | grep -F "# Latency of 'node:job [stepper spans.js:"
	same "$("$BPUTRACE" report --hist 'node:job stepper' --format=json | jq 'map(.calls) | add')" 30
	same "$("$BPUTRACE" report --hist node:pool --format=json | jq 'map(.calls) | add')" \
		"$(figure calls '^(wait|run|done) ')"
	same "$(figure base_calls '^stepper ' -d first --diff bputrace.data)" 30
	same "$(figure change_calls '^stepper ' -d first --diff bputrace.data)" 0
	same "$(figure change_calls '^run crypto' -d first --diff bputrace.data)" 2
}

@test "Perfetto joins a request's submission, wait, run and callback" {
	needs_command protoc
	use_node 22
	record_round -E node:pool --no-sched
	"$BPUTRACE" dump -o out.pftrace
	protoc --decode perfetto.Trace -I "$ROOT/user/export" perfetto.proto <out.pftrace |
		awk '$1 == "name:" { stage = substr($2, 2) } $1 == "flow_ids:" { flows[$2] = flows[$2] " " stage }
			END { for (flow in flows) print flows[flow] }' | sort | uniq -c | xargs >flows
	same "$(<flows)" "$(figure calls '^run ') submit wait run done"
	uftrace replay -d bputrace.data | grep -c node:pool-end
}

@test "top tells who fills the pool and who waits" {
	use_node 22
	start_node
	start "$BPUTRACE" top -p "$SERVICE" -E node:pool >tables 2>summary
	# shellcheck disable=SC2034 # detach reads it
	TRACER=$PID
	eventually grep -qs '^bputrace: recording' summary
	tell round
	detach
	sed -n '/^# whole run/,$p' tables >whole
	same "$(awk '/node:pool \[run crypto.pbkdf2 from .*spans.js/ { print $2 }' whole)" 2
	same "$(awk '/node:pool \[wait fs.open from .*spans.js/ { print $2 }' whole)" 3
}

@test "a slow span takes a snapshot, and so does a collection" {
	use_node 22
	record_round --ring 1M -E node:job -T 'node:job@time=119ms,snapshot'
	grep -E 'snapshot-1: node:job slowJob spans.js:[0-9]+ took [0-9.]+ ms' summary
	[[ ! -e bputrace.data/snapshot-2 ]]
	same "$(figure calls '^slowJob ' -d bputrace.data/snapshot-1)" 1
	same "$(figure calls '^stepper ' -d bputrace.data/snapshot-1)" 30
	"$BPUTRACE" record --ring 4M -E v8:gc -T v8:gc@time=1us,snapshot "$NODE" "$PROGRAMS/node/v8_events.js" 2>summary
	grep 'snapshot-1: v8:gc .* took' summary
	(($(figure calls scavenge -d bputrace.data/snapshot-1) > 0))
}

@test "requests that never leave the pool are shown as still open" {
	use_node 22
	mkfifo fifo
	start_node
	attach -E node:pool -t 1ms
	tell clog
	eventually grep -qs wait_for_partner "/proc/$SERVICE"/task/*/wchan
	detach
	same "$("$BPUTRACE" report --format=json |
		jq -r '.[] | select(.function == "node:pool" and .caveats == "still open").place' | cut -d' ' -f1,2 | sort)" \
		$'run fs.open\nwait fs.open'
}

@test "no span lasts across the muting of its probes" {
	use_node 22
	start_node
	attach -E 'node:*'
	tell flood
	tell round
	detach
	grep -q muted summary
	# One job runs at a time, so only a span that took in a gap could exceed the time watched.
	"$BPUTRACE" report --format=json | jq -e '.[] | select(.place // "" | test("^flood ")) |
		.watched_ns < .recorded_ns and .total_ns < .watched_ns and (.complete | not)'
}

@test "node:job leaves a node unharmed that starts a worker after its file was replaced" {
	use_private_node
	start_node
	attach -E node:job
	tell worker
	tell round
	rm "$V8_FILE"
	PATIENCE=10 tell worker
	tell round
	detach
	same "$(figure calls '^slowJob ')" 1
	grep -q "copied V8's builtins" summary
	attach -E node:job
	PATIENCE=10 tell worker
	detach
	grep -q 'node:job shows batches.*has been replaced' summary
}

@test "a trigger on a span that is not recorded, or that spans do not take, is refused" {
	use_node 22
	run "$BPUTRACE" record -T v8:gc@time=1ms "$NODE" -e 1
	[[ $status != 0 && $output == *'no span that is recorded'*-E* ]]
	run "$BPUTRACE" record -E v8:gc -T v8:gc@depth=2 "$NODE" -e 1
	[[ $status != 0 && $output == *'a span takes no action but'* ]]
}
