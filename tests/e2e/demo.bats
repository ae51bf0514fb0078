#!/usr/bin/env bats

load common
load recording

@test "the demo traces node" {
	run -0 "$ROOT/scripts/demo"
	[[ $output == *$'\nHello, node!\n'*"main() {"*"node::Start() {"* ]]
}

@test "the demo traces its own example where there is no node" {
	NODE=no-such-node run -0 "$ROOT/scripts/demo"
	[[ $output == *"4 words, 3 different"*"usleep() {"*"/* linux:schedule */"* ]]
	same "$(as_tree <<<"$output" | grep -v '^    ')" $'main\n  split\n  rest\n  count_different\n  printf'
}
