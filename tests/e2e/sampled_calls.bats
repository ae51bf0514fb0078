#!/usr/bin/env bats
# Samples of real programs: beneath their traced calls, and in code without names.

load common
load recording
load sampling

@test "functions with neither symbols nor call frame information are told apart" {
	local flags name

	# With optimisation, the two leaves have no prologue.
	for flags in -O0 -O2 '-O1 -fcf-protection'; do
		[[ $flags != *protection || $(uname -m) == x86_64 ]] || continue
		# shellcheck disable=SC2086
		gcc $flags -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables \
			-o named "$ROOT/tests/programs/nameless.c"
		strip -o nameless named
		"$BPUTRACE" record -g ./nameless
		nm named | sed -nE 's/^0*(\S+) t (light|heavy|both)$/s|nameless+0x\1\\b|\2|/p' >names.sed
		stacks | sed -f names.sed >named.folded
		for name in light heavy; do
			grep -E ";$name [0-9]{2,}\$" named.folded
		done
		[[ $flags != -O0 ]] || grep -E ';main;both;heavy ' named.folded
		same "$(grep -E ';main;.*(unknown|nameless\+)' named.folded)" ""
	done
}

@test "a launched node's stall is timed and named, even in the first turn of its loop" {
	needs_command node
	! node_is_launcher || skip "main is not in the same file as the rest of this node"
	cat >early.js <<-'END'
		function slow() { for (const start = Date.now(); Date.now() - start < 1500;); }
		require("fs").stat(".", slow);
	END
	"$BPUTRACE" record -F main -D 3 node early.js
	same "$("$BPUTRACE" stalls -t 1400ms --format=json 2>/dev/null | jq -r .cause)" slow
}

has_blocks() {
	(($(grep -c ' samples in ' printed) >= $1))
}

@test "a live replay shows a busy node's own functions beneath -D while it runs" {
	needs_command node
	! node_is_launcher || skip "main is not in the same file as the rest of this node"
	cat >busy.js <<-'END'
		function checksum() { let sum = 0; for (let i = 0; i < 1e6; i++) sum ^= i * i; return sum; }
		function turn() { checksum(); setImmediate(turn); }
		setImmediate(turn);
		console.log("ready");
	END
	start node --no-turbo-inlining busy.js >ready
	eventually grep -q ready ready
	start "$BPUTRACE" -p "$PID" -F main -D 3 >printed
	eventually has_blocks 2
	grep -E '\| {7}/\* ~[0-9]+% turn \S*/busy.js:2 \*/$' printed
	grep -E '\| {9}/\* ~[0-9]+% checksum \S*/busy.js:1 \*/$' printed
	same "$(grep -E '~.*(uv_run.*turn|Builtins_JSEntry|% main)' printed)" ""
}
