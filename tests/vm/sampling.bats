#!/usr/bin/env bats
# Sampling on other CPUs and older kernels. An emulated interrupt is slow, so the rate is low.

load ../e2e/common
load ../e2e/sampling
load guest

# bats test_tags=amd64,arm64
@test "sampled stacks are whole, as are those of blocked time and of a trigger" {
	local flags=(-fomit-frame-pointer)

	[[ $GUEST != arm64 ]] || flags=(-mbranch-protection=standard)
	cross_build sampled.c "${flags[@]}"
	guest bputrace record --off-cpu --freq 99 -F nap -D 1 -T nap@stack ./sampled "$SHAPES,nap" 1000
	check_shapes
	at_least 100 ';usleep'  "^_start;.*;main;$NAPPING" --off-cpu
	[[ $("$BPUTRACE" replay) == *"nap()"*"at main "*"at _start "* ]]
}

# bats test_tags=armhf
@test "samples in Thumb code have named leaves" {
	cross_build sampled.c -mthumb
	guest bputrace record -g --freq 99 ./sampled shares,kernel 1500
	at_least 10 . ';spin$'
	at_least 2 . ';heavy$'
	at_least 2 . ';syscall;\[kernel\]$'
}

# bats test_tags=amd64,arm64
@test "a stall is found, with its cause" {
	cross_build event_loops.c
	for call in epoll poll; do
		guest bputrace stalls -t 390ms --format=json ./event_loops $call >stalls.out
		same "$(jq -r '[.cause, .blocked_ns >= 39e7] | @tsv' stalls.out)" $'crunch\tfalse\ndoze\ttrue'
	done
}
