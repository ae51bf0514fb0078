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

@test "no kept trace is taken for a damaged one" {
	for info in "$ROOT"/tests/traces/*/info; do
		run -0 "$BPUTRACE" info -d "${info%/info}"
		[[ $output != *INCOMPLETE* ]]
	done
}

# lacks TRACE FILE TEXT: what report says of a copy without those files.
lacks() {
	rm -rf t && cp -r "$ROOT/tests/traces/$1" t
	find t -name "$2" -delete
	"$BPUTRACE" report -d t >printed
	[[ $(head -n 1 printed) == "# INCOMPLETE: $3"* ]]
}

@test "a trace without a manifest is missing a file if its other files show that" {
	cd "$BATS_TEST_TMPDIR"
	lacks calls-v1 19309.dat 't/19309.dat is missing'
	lacks calls-v1 19307.dat 't lacks the .dat files of process 19307'
	lacks calls-v1 spawner.sym 't/spawner.sym is missing'
	lacks calls-v1 bputrace.txt 't/bputrace.txt is missing'
}

@test "the reason for an old snapshot is not taken for something missing" {
	"$BPUTRACE" report -d "$ROOT/tests/traces/snapshot-v1" --format=json |
		jq -e 'any(.complete) and all(.caveats // "" | contains("not traced") | not)'
}

@test "version 2 keeps its waits, libraries, namesakes and caveats" {
	cd "$ROOT/tests/traces"
	"$BPUTRACE" replay -d calls-v2 -f +wait --libname | diff -u calls-v2.waits -
	"$BPUTRACE" report -d calls-v2 --csv | diff -u calls-v2.csv -
	"$BPUTRACE" report -d samples-v2 -n -g --brief-callgraph | diff -u samples-v2.report -
}

@test "version 2 keeps the costs that self time leaves out" {
	cd "$ROOT/tests/traces"
	"$BPUTRACE" report -d stubs-v2 --csv | diff -u stubs-v2.csv -
}
