#!/usr/bin/env bats
# Values, events, stacks and wake-ups in every view that shows them, on a trace with fixed times.

load common
load export

setup() {
	[[ -x $ROOT/build/detailed_trace ]] || cannot_run "run make unit-tests first"
	cd "$BATS_TEST_TMPDIR" && "$ROOT/build/detailed_trace" bputrace.data
}

# lines PATTERN [REPLAY OPTION...]
lines() {
	"$BPUTRACE" replay -f duration "${@:2}" | grep -E -- "$1"
}

# One line for each track event: microseconds, track, type, and its name and flows.
perfetto_events() {
	dump --perfetto | protoc --proto_path="$ROOT/user/export" --decode=perfetto.Trace perfetto.proto |
		awk '/^packet/ { line = "" } $1 == "timestamp:" { line = ($2 - 1e9) / 1000 }
			line != "" && $1 ~ /^(type|track_uuid|name|categories|(terminating_)?flow_ids):$/ &&
				/^    [a-z]/ { line = line " " ($1 ~ /flow/ ? $1 : "") $2 }
			/^}/ && line != "" { print line }' | tr -d '"'
}

@test "replay escapes strings, and shows an unavailable value as no number" {
	lines 'open|set' | is '   5.000 us |   open("a.c", -2, 1.500000) = 3;
   5.000 us |   open("\"\\\n\x1b\xff", 7, <unavailable>) = <unavailable>;
   5.000 us |   open(<unavailable at 0x1234>, 1, 0.000000);
   5.000 us |   open(0xbeef);
   5.000 us |   set(ON);
   5.000 us |   set('"'x'"', READ);'
}

@test "--no-args hides the values of calls and events in every format" {
	lines 'open|set|app:' --no-args | sed 's/.*| *//' | uniq | is '/* app:start */
open();
set();'
	for format in --chrome --perfetto --html --format=text; do
		dump "$format" | grep -aq 'a\.c'
		dump "$format" --no-args >out
		run ! grep -aE 'a\.c"|a\.c\\|<unavailable|scavenge' out
	done
}

@test "replay shows events inside and outside calls, and how long each span took" {
	lines 'v8:|app:|work' | is '            | /* v8:gc end */
            |   /* app:start (1, "</b>\x1b") */
  10.000 us |   /* v8:gc (scavenge) */
            |   /* v8:compile begin */
   5.000 us |   work();
  20.000 us |   /* v8:compile end */
            |   work() {
            |     /* v8:trace [v8] Straddle begin */
  10.000 us |   } /* work */
  15.000 us |   /* v8:trace [v8] Straddle end */
            |   /* v8:trace [node.fs] Read async begin */
 320.000 us | /* v8:trace [node.fs] Read async end */
            | /* v8:gc begin */'
	run ! lines 'v8:|app:' --no-event
}

@test "a span whose begin passes the filters shows its end too" {
	lines v8: -F work | is '            |   /* v8:trace [v8] Straddle begin */
  15.000 us | /* v8:trace [v8] Straddle end */'
}

@test "replay prints a stack beneath its call, and wake-ups when asked" {
	lines ' at [^0]|read|schedule' --wakeups | is '            |   read() {
            |     /* at node::fs::Read node */
            |     /* at handler /srv/\x1bapp.js:42 */
            |     /* at [js] */
  20.000 us |     /* linux:schedule */ /* woken by [101] worker, then 3.000 us for a CPU */
  20.000 us |     /* linux:schedule */ /* woken by [900] other\x0a, then 3.000 us for a CPU */
  20.000 us |     /* linux:schedule */ /* woken by a timer, then 3.000 us for a CPU */
 100.000 us |   } /* read */'
	run ! lines woken
	lines '^ *100.* read' -F read --no-sched -D 1 | is ' 100.000 us | read();'
	[[ $(lines 'woken by' --wakeups --no-merge | grep -c sched-in) == 3 ]]
	[[ $(lines '/\* at ' -F read --no-sched | wc -l) == 3 ]]
}

@test "uftrace reads the whole values and the events' names, wherever the module lies" {
	needs uftrace
	for base in 0x400000 0xffff90000000; do
		"$ROOT/build/detailed_trace" bputrace.data "$base"
		uftrace replay -d bputrace.data -f none 2>&1 | head -10 | is 'main() {
  /* app:start */
  open("a.c", -2, 1.500000) = 3;
  open();
  open();
  open(0xbeef);
  set(ON);
  set('"'x'"', READ);
  /* v8:gc-begin */
  /* v8:gc-end */'
	done
	for command in info report graph dump; do
		uftrace "$command" -d bputrace.data >/dev/null
	done
}

@test "chrome: a span is a slice of its thread only if it nests there" {
	dump --chrome | jq -r '.traceEvents[] | select(.cat and .cat != "wakeup") |
		[.ph, .ts - 1e6, .dur, .id, .cat, .name, .args.arguments] | map(values) | join(" ")' |
		is 'i 1 v8:gc v8:gc
i 3 app:start app:start 1, "</b>\x1b"
X 100 10 v8:gc v8:gc scavenge
X 120 20 v8:compile v8:compile
b 155 0x3 v8 Straddle
e 170 0x3 v8 Straddle
b 180 0x4 node.fs Read
e 500 0x4 node.fs Read
b 510 0x5 v8:gc v8:gc'
}

@test "chrome: arrows lead from the waker, traced or not, and calls carry their stacks" {
	dump --chrome >out.json
	jq -r '.traceEvents[] | select(.cat == "wakeup") | "\(.ph) \(.id) \(.tid // .pid) \(.ts - 1e6)"' out.json |
		is 's 1 101 227
f 1 100 230
s 2 900 257
f 2 100 260'
	jq -r '.traceEvents[].args | select(.woken_by) | "\(.woken_by) \(.cpu_wait)"' out.json | tail -1 |
		is 'a timer 3.000 us'
	jq -r '.traceEvents[].args.stack | values' out.json | sed -n 2p | is 'handler /srv/\x1bapp.js:42'
}

@test "perfetto: spans have tracks of their own, and arrows lead from the waker" {
	needs protoc
	perfetto_events >events
	grep ' 858993459' events | sed 's/858993459/track/' | is '100 SLICE_BEGIN track2 v8:gc v8:gc
110 SLICE_END track2
120 SLICE_BEGIN track2 v8:compile v8:compile
140 SLICE_END track2
155 SLICE_BEGIN track2 v8 Straddle
170 SLICE_END track2
180 SLICE_BEGIN track2 node.fs Read
500 SLICE_END track2
510 SLICE_BEGIN track3 v8:gc v8:gc'
	grep flow events | is '227 INSTANT 2 linux:waking flow_ids:1
230 INSTANT 1 linux:woken terminating_flow_ids:1
257 INSTANT 3 linux:waking flow_ids:2
260 INSTANT 1 linux:woken terminating_flow_ids:2'
}

@test "the text dump has stacks and wake-ups, and info the cost of tracing" {
	dump | grep -E 'handler|woken.*timer' | is '1.000200000    100: [stack] handler /srv/\x1bapp.js:42
1.000287000    100: [woken] by a timer'
	"$BPUTRACE" info | grep cost | is '# tracing cost        : about 25.000 us, 2.500 us a recorded call'
}

@test "a side file that is damaged or too new is named" {
	for file in 100.details 100.wakeups; do
		cp "bputrace.data/$file" intact
		printf '\x09' | dd of="bputrace.data/$file" bs=1 seek=8 conv=notrunc status=none
		run -1 "$BPUTRACE" replay
		[[ $output == *"$file has format version 9"* ]]
		head -c -3 intact >"bputrace.data/$file"
		run -0 "$BPUTRACE" replay
		[[ $output == *"$file is truncated"* ]]
		cp intact "bputrace.data/$file"
	done
	printf '\xff' | dd of=bputrace.data/100.details bs=1 seek=31 conv=notrunc status=none
	run -1 "$BPUTRACE" replay
	[[ $output == *"100.details is corrupt"* ]]
}
