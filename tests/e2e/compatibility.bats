#!/usr/bin/env bats
# Every version has to open the traces that released versions recorded. Never record these again.

load common

@test "each kept trace replays as it did when it was recorded" {
	local opened=0

	for expected in "$ROOT"/tests/traces/*.replay; do
		"$BPUTRACE" replay --wakeups -d "${expected%.replay}" | diff -u "$expected" -
		opened=$((opened + 1))
	done
	((opened > 0))
}
