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
