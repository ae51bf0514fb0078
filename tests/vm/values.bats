#!/usr/bin/env bats
# Each CPU's calling convention, on running code.

load ../e2e/common
load guest
load ../e2e/values

record_all() {
	"$BPUTRACE" record -a -A echo@arg1/s -F integers -F echo -F scale --no-libcall ./values isf
	"$BPUTRACE" record -d methods -a -F '^account::' -F greet -D 1 ./value_methods
}

@test "arguments and return values are right" {
	local address='' box='box{...}' floats='scale(3, 1.500000, 0.250000) = 4.500000;'
	local constructed='' fee='50, 0'

	cross_build values.c -g
	cross_build value_methods.cc -g
	guest record_all
	[[ $GUEST != amd64 ]] || address=' = ADDRESS'
	# It starts with a floating-point instruction, which takes no probe there.
	[[ $GUEST != armhf ]] || floats='scale(<unavailable>, <unavailable>, <unavailable>) = <unavailable>;'
	# AArch64 passes a large structure by its address.
	[[ $GUEST != arm64 ]] || box=ADDRESS
	same "$(calls -F integers)" "$(expected_integers "$address" | sed "s/box{...}/$box/")"
	same "$(calls -F echo | sed 's/) = .*/);/')" "$(expected_strings)"
	same "$(calls -F scale)" "$floats"
	# A constructor returns its object there, and fee starts with a movw, which takes no probe.
	[[ $GUEST != armhf ]] || constructed=' = ADDRESS' fee='<unavailable>, <unavailable>'
	same "$(calls -d methods | sed 's/\[abi:cxx11]//; s/ = "###"s//')" "account::account(ADDRESS, 100)$constructed;
account::deposit(ADDRESS, 20) = 120;
account::describe(ADDRESS, 3);
greet(\"###\"s, \"Dr\") = 71;
account::fee($fee) = 5;"
}

@test "USDT probes are recorded, or refused on 32-bit Arm" {
	mkdir sys
	cp "/usr/include/$(gcc -print-multiarch)"/sys/sdt*.h sys
	cross_build usdt.c -isystem .
	guest record_unharmed -F sell -E 'shop:sale@arg1/s,arg2,arg3' -E shop:audit -- ./usdt
	if [[ $GUEST == armhf ]]; then
		grep -q 'shop:sale is not recorded: libbpf does not support' summary
	else
		same "$(named_events)" "$(expected_usdt | grep 'sale\|audit')"
	fi
}
