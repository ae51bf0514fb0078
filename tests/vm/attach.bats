#!/usr/bin/env bats
# Attaching, and schedule events.

load ../e2e/common
load guest
load ../e2e/kernels

@test "an attach records calls and sleeps of that process alone, and restores its code" {
	cross_build service.c
	if [[ $GUEST == armhf ]]; then
		guest record_attached -F handle -D 3
		check_live_stack_was_disclaimed
	else
		guest record_attached -F serve -D 4
		check_live_stack_was_rebuilt
	fi
	check_attached
}

kill_attached() {
	local before

	start_service
	before=$(code_checksum "$SERVICE")
	attach -F work --max-overhead=off
	tell "work 5"
	eventually trace_shows '} /\* work'
	kill -KILL "$TRACER"
	eventually has_code "$SERVICE" "$before"
	tell "work 1"
	rm service.in
}

@test "kill -9 leaves the target running, its code restored and the trace readable" {
	cross_build service.c
	guest kill_attached
	same "$(count_calls work/step)" 5
}

nap_once() {
	echo nap | "$BPUTRACE" record -F nap ./service
}

@test "a launched program's sleep shows as a schedule event inside the call that slept" {
	cross_build service.c
	guest nap_once
	check_nap
}
