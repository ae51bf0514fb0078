#!/usr/bin/env bats
# Every link is a descriptor, and a plan that grows makes a link for each wait.

load common
load recording

# Runs bputrace with a hard limit on open files that it cannot raise.
with_file_limit() {
	prlimit --nofile="$1" setpriv --bounding-set -sys_resource "$BPUTRACE" "${@:2}"
}

@test "all of node is traced within a low limit on open files" {
	needs_command node
	run -0 --separate-stderr with_file_limit 1024 record -t 5ms --no-libcall node -p '6 * 7'
	same "$output" 42
	same "$(count_calls main/node::Start)" 1
}

@test "links that are merged to save descriptors neither miss nor repeat a call" {
	local i

	# Each function is first reached through a pointer, so each needs a wait and a link.
	{
		echo 'volatile int sum;'
		echo '__attribute__((noipa)) void leaf(void) { sum++; }'
		for ((i = 0; i < 300; i++)); do
			echo "void step$i(void) { leaf(); sum += $i; }"
		done
		echo "void (*volatile steps[])(void) = { $(printf 'step%d, ' {0..299}) };"
		echo 'int main(void) { for (int i = 0; i < 300; i++) for (int j = i; j >= 0; j -= 7) steps[j](); }'
	} >steps.c
	gcc -O2 steps.c -o steps
	"$BPUTRACE" record -d ample -F main -D 3 ./steps
	with_file_limit 128 record -F main -D 3 ./steps
	same "$(count_calls leaf)" 6579
	same "$(tree)" "$(tree -d ample)"
}
