#!/usr/bin/env bats
# System calls and the kernel's frames, whose numbers and registers depend on the CPU.

load ../e2e/common
load guest

@test "-k shows system calls with their arguments and results" {
	cross_build kernel_calls.c -fno-optimize-sibling-calls -D_FILE_OFFSET_BITS=64
	guest bputrace record -k -F save -D 3 ./kernel_calls files
	"$BPUTRACE" replay --no-event --no-sample -f none | tee calls
	grep -qE 'sys_openat\(-100, "notes \\"1\\".txt", .*O_CREAT.*\) = [0-9]+' calls
	grep -qE 'sys_write\([0-9]+, (".*", )?5\) = 5' calls
}

# bats test_tags=amd64,arm64
@test "a sleep has the kernel's frames" {
	cross_build sampled.c
	guest bputrace record --off-cpu --freq 99 ./sampled nap 100
	"$BPUTRACE" dump --flame-graph --off-cpu | grep -E ';nap;.*\[kernel\];.*do_nanosleep'
}
