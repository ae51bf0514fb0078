#!/usr/bin/env bats
# JavaScript frames, with Debian's node.

load ../e2e/common
load guest
load ../e2e/javascript

# bats test_tags=arm64
@test "JavaScript functions are named, also in their prologues and epilogues" {
	cp "$SCRIPTS"/{tiny_calls,cpu_time}.js .
	guest bputrace record -g --freq 199 -- node --no-turbo-inlining tiny_calls.js 3000
	check_tiny_calls
}

# bats test_tags=arm64
@test "functions that TurboFan inlined have their frames" {
	local route='serve inlined.js:38;route inlined.js:29' running

	cp "$SCRIPTS"/{inlined,cpu_time}.js .
	guest bputrace record -g --freq 199 -- node --no-concurrent-recompilation --no-use-osr \
		--trace-turbo-inlining inlined.js 3000 >log
	grep -E 'Inlining .*SharedFunctionInfo mix>.* into ' log
	# An emulated compiler takes up to a quarter of the run.
	running=$(($(samples_matching ';serve ') - $(samples_matching ';serve .*Runtime_Compile')))
	share_is "$(samples_matching "${route// / [^;]*};(mix|stir|lookUp) [^;]*(;Builtins.*)?$")" "$running" 80 100
}
