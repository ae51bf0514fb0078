#!/usr/bin/env bats
# A trace reads alike on the CPU that recorded it and on another.

load ../e2e/common
load guest

show_all() {
	"$BPUTRACE" replay
	"$BPUTRACE" report
	"$BPUTRACE" graph
	"$BPUTRACE" dump --chrome
}

reads_alike() {
	guest show_all >there
	show_all >here
	diff here there
	grep -q 'main() {' there
}

@test "the host reads the guest's trace as the guest does" {
	cross_build call_shapes.c
	guest bputrace record -F main -D 2 ./call_shapes
	reads_alike
}

@test "the guest reads an x86-64 trace as the host does" {
	cp -r "$ROOT/tests/traces/calls-v1" bputrace.data
	reads_alike
}

@test "the guest reads 64-bit values, events and wake-ups as the host does" {
	cp -r "$ROOT/tests/traces/values-v1" bputrace.data
	guest bputrace replay --wakeups >there
	same "$(<there)" "$("$BPUTRACE" replay --wakeups)"
	grep -q ' = ' there
}
