# shellcheck shell=bash
# What tests/programs/values.c and its kin must show, on any CPU.

# calls [REPLAY OPTION...]: the calls in bputrace.data with their values, less the addresses.
# On 32-bit Arm the C library is opaque, so samples come between the calls by chance.
calls() {
	"$BPUTRACE" replay --no-sched -f none "$@" 2>/dev/null | sed '\|^ */\* ~|d' | mask_addresses
}

mask_addresses() {
	sed -E 's/0x[0-9a-f]{7,}/ADDRESS/g'
}

# expected_integers RESULT: only x86-64 hands back the address of a large result.
expected_integers() {
	cat <<-EOF
		integers() {
		  narrow('a', -1, -300, 65535, 1) = -300;
		  wide(1, -5000000000, 3, 6000000000) = -5000000000;
		  many(1, 2, 3, 4, 5, 6, 7, 8, 9, -10) = 35;
		  paint(GREEN, BLUE|RED) = UNSET;
		  after_structs(point{...}, 30, box{...}, 50) = 87;
		  make_box(7, 8)$1;
		  target(41) = 42;
		} /* integers */
	EOF
}

expected_strings() {
	cat <<-EOF
		echo("plain");
		echo("");
		echo(NULL);
		echo("two\nlines \x1b[31m \xff café");
		echo("$(printf 'x%.0s' {1..96})...");
		echo("edge");
		echo(<unavailable at 0x10>);
		echo(<unavailable at ADDRESS>);
	EOF
}

expected_usdt() {
	cat <<-'EOF'
		/* shop:open */
		/* shop:sale ("tea", -5, 7) */
		/* shop:audit (42) */
		/* shop:weigh (<unavailable>) */
		/* staff:arrive (1) */
	EOF
}

# named_events: those in bputrace.data, without indentation.
named_events() {
	calls -d bputrace.data | grep -oE '/\* [a-z0-9]+:[^:].*' | grep -v linux:
}
