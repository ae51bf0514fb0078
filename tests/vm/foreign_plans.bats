#!/usr/bin/env bats
# `bputrace plan` reads programs for another CPU. These need the cross compilers, and no guest.

load ../e2e/common
load guest

# The names that the plan's call sites lead to.
callees() {
	"$BPUTRACE" plan "$@" | sed -nE 's/^ +0x[0-9a-f]+ +[a-z]+ +[a-z+]*(call|tail)[a-z+]* //p' | sort -u
}

# bats test_tags=arm64
@test "main is found in a stripped AArch64 program, however it is linked" {
	local flags

	for flags in -pie "-no-pie -fno-pie -mbranch-protection=standard"; do
		# shellcheck disable=SC2086
		cross_build call_shapes.c -s $flags
		same "$(callees -F main -D 2 ./call_shapes | grep -c '^call_shapes+0x')" 9
	done
}

# bats test_tags=arm64
@test "calls through the GOT and through TLS descriptors have names" {
	cross_build call_shapes.c -fno-plt -O0
	same "$(callees -F callbacks -D 2 ./call_shapes | paste -sd ' ')" "qsort raise sigaction"
	cross_build thread_local.c -shared -fPIC
	same "$(callees -F count ./thread_local)" _dl_tlsdesc
}

# bats test_tags=armhf
@test "every probe in a program of both modes lies on an ARM instruction" {
	local address count=0

	"$TRIPLE-gcc" "$PROGRAMS/arm_shapes.S" -o shapes
	"$TRIPLE-objdump" -d shapes | grep -E '^ +[0-9a-f]+:\s[0-9a-f]{8} ' | grep -v '\.word' >arm
	"$BPUTRACE" plan ./shapes >listing
	while read -r address _; do
		grep -q "^ *${address#0x}:" arm
		((++count))
	done < <(grep -E '^ +0x' listing)
	((count > 15))
	grep -q 'in_thumb: Thumb code' listing
	run -1 grep -x '  __in_thumb_from_arm' listing
}

# bats test_tags=armhf
@test "without its mapping symbols, ARM code is left alone" {
	"$TRIPLE-gcc" "$PROGRAMS/arm_shapes.S" -o whole
	"$TRIPLE-strip" --discard-all -o shapes whole
	same "$(callees ./shapes)" ""
	"$TRIPLE-strip" shapes
	mkdir symbols
	cp whole symbols/shapes
	callees --with-syms symbols ./shapes | grep -qx recurses
}
