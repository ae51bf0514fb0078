#!/usr/bin/env bats
# Diffs of real recordings. diff.bats has the arithmetic, so the margins here are wide.

load common
load recording

# sample_orders TRACE FREQUENCY SCRIPT ARGUMENT...
sample_orders() {
	"$BPUTRACE" record -d "$1" --freq "$2" node --no-turbo-inlining "${@:3}"
}

@test "a JavaScript function made twice as slow is the first row, and the same code passes" {
	local script=$PROGRAMS/node/orders.js

	needs_command node
	mkdir checkout
	cat <(printf '\n\n\n') "$script" >checkout/orders.js
	sample_orders base 3999 "$script" 1 1000ms
	sample_orders same 1999 checkout/orders.js 1 600ms
	sample_orders timed 3999 checkout/orders.js 2 1000ms
	sample_orders counted 3999 checkout/orders.js 2 2500

	for slower in timed counted; do
		"$BPUTRACE" report -d base --diff $slower --percent-limit 10
		same "$("$BPUTRACE" report -d base --diff $slower --format=json |
			jq -r '.[0] | .base_symbol, .symbol')" "price $script:22
price $(realpath checkout/orders.js):25"
		run "$BPUTRACE" report -d base --diff $slower --diff-threshold=5 -F handle
		same "$status" 4
	done
	"$BPUTRACE" report -d base --diff same --diff-threshold=100 -F handle
}
