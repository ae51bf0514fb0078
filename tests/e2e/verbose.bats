#!/usr/bin/env bats
# -v and BPUTRACE_DEBUG print what the kernel says about the BPF programs.

load common
load recording
load shop

VERIFIED='^[a-z_0-9]+: [0-9]+ instructions verified$'
unset BPUTRACE_DEBUG

@test "-v makes each command that loads BPF say how much the kernel verified" {
	build_shop
	for command in live record top; do
		"$BPUTRACE" "$command" -v -F main -D 1 ./shop >/dev/null 2>remarks
		grep -qE "$VERIFIED" remarks
	done
	"$BPUTRACE" doctor --verbose >/dev/null 2>remarks
	grep -qE "$VERIFIED" remarks
}

@test "BPUTRACE_DEBUG does what -v does, and without either nothing is said" {
	build_shop
	BPUTRACE_DEBUG=1 "$BPUTRACE" record -F main -D 1 ./shop >/dev/null 2>remarks
	grep -qE "$VERIFIED" remarks
	"$BPUTRACE" record -F main -D 1 ./shop >/dev/null 2>remarks
	run -1 grep -E "$VERIFIED" remarks
}

@test "-v changes nothing in a command that loads no BPF" {
	local trace=$ROOT/tests/traces/calls-v2

	for command in replay report graph info dump; do
		same "$("$BPUTRACE" "$command" -v -d "$trace" 2>&1)" "$("$BPUTRACE" "$command" -d "$trace" 2>&1)"
	done
}
