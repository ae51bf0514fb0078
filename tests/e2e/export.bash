# shellcheck shell=bash
# What the tests of dump share.

# needs COMMAND...
needs() {
	local name
	for name; do
		command -v "$name" >/dev/null || cannot_run "$name is not installed"
	done
}

# sample KIND [COUNT]: writes bputrace.data in the test's directory, and goes there.
sample() {
	[[ -x $ROOT/build/sample_trace ]] || cannot_run "run make unit-tests first"
	cd "$BATS_TEST_TMPDIR" && "$ROOT/build/sample_trace" "$1" bputrace.data "${@:2}"
}

# Names that mean something in one format or another, as every export should show them.
awkward_names() {
	cat <<-'END'
		say "hi" \N\
		</script><script>document.title='broken'</script>
		<!--<script>
		[u8; 4]::fill
		%a&amp;b ]]> `c` #35; %%{init}%%
		größe 関数
		red\x1b[31m
		bad\xff\x01
	END
}

# A trace with one call of 100 us to each of those.
awkward_sample() {
	cd "$BATS_TEST_TMPDIR" || return
	awkward_names | LC_ALL=C sed 's/\\x1b/\x1b/; s/\\xff/\xff/; s/\\x01/\x01/' |
		COMMAND_LINE=$'app "</script>" \\ \e[2J\xff' sample named
}

# shellcheck disable=SC2034 # the tests read it
AWKWARD_COMMAND_LINE='app "</script>" \ \x1b[2J\xff'

dump() {
	"$BPUTRACE" dump "$@"
}

# The slices of Chrome JSON on stdin as "TID NAME START DURATION", in the order of their ends.
# Fails unless each thread's begins and ends pair up.
slices() {
	jq --raw-output '
		reduce (.traceEvents[] | select(.ph == "B" or .ph == "E")) as $event ({open: {}, done: []};
			($event.tid // $event.pid | tostring) as $tid | .open[$tid][-1] as $top |
			if $event.ph == "B" then .open[$tid] += [$event]
			elif $top.name != $event.name then error("unpaired end of \($event.name)")
			else .open[$tid] |= .[:-1] |
				.done += ["\($tid) \($top.name) \($top.ts - 1e6) \($event.ts - $top.ts)"] end) |
		if [.open[][]] != [] then error("unpaired begin") else .done[] end'
}

# The JSON in the page on stdin.
page_data() {
	sed -n '/^{"title"/,/^<\/script>/p' | sed '$d'
}

perfetto() {
	dump --perfetto | protoc --proto_path="$ROOT/user/export" --decode=perfetto.Trace perfetto.proto
}

# The same as slices, from Perfetto's format and with a track for a thread.
perfetto_slices() {
	perfetto | awk '/^packet/ { type = "" } $1 == "timestamp:" { time = ($2 - 1e9) / 1000 }
		$1 == "type:" { type = $2 } /^    name_iid:/ { id = $2 } $1 == "track_uuid:" { track = $2 }
		/event_names/ { getline; iid = $2; getline; gsub(/^ *name: "|"$/, ""); names[iid] = $0 }
		/^}/ && type == "SLICE_BEGIN" { top = track SUBSEP (++depth[track]); name[top] = names[id]; start[top] = time }
		/^}/ && type == "SLICE_END" { top = track SUBSEP (depth[track]--); print track, name[top], start[top], time - start[top] }'
}

# is TEXT: stdin is that text.
is() {
	diff <(printf '%s\n' "$1") -
}

# sampled [SCRIPT]: writes bputrace.data in the test's directory, and goes there.
# tests/support/scripted_samples.h describes scripts.
sampled() {
	[[ -x $ROOT/build/write_samples ]] || cannot_run "run make unit-tests first"
	cd "$BATS_TEST_TMPDIR" && "$ROOT/build/write_samples" bputrace.data "${1:-$SERVER_SAMPLES}"
}

SERVER_SAMPLES='sampled off-cpu
	0 cpu 1 main
	10 cpu 6 main;run;handler@/srv/app.js:42;memcpy@/lib/libc.so.6
	20 cpu 2 main;run;handler@/srv/app.js:42
	30 cpu 3 main;walk;walk
	40 cpu 1 main;walk
	50 off 30 main;run;read@/lib/libc.so.6
	60 lost 5
	thread 100 101 worker 1
	0 cpu 5 start;memcpy@/lib/libc.so.6
	10 cpu 2 ?memcpy@/lib/libc.so.6
	20 off 10 start;read@/lib/libc.so.6'

# "NAME FLAT CUMULATIVE" for each function of out.pprof.
pprof_top() {
	go tool pprof -top -nodefraction=0 "$@" out.pprof |
		sed -nE 's/^ *([0-9a-z.]+) +[0-9.]+% +[0-9.]+% +([0-9a-z.]+) +[0-9.]+% +(.*)/\3 \1 \2/p' |
		LC_ALL=C sort
}
