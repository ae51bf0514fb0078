#!/usr/bin/env bats
# Arguments and return values: -A, -R and -a.

load common
load recording
load values

@test "-a shows the same values from gcc and clang, at -O0 and -O2" {
	for COMPILER in gcc clang; do
		for level in -O0 -O2; do
			build values.c -g "$level" -fno-builtin
			record_unharmed -a -F integers -N memset -N memcpy -- ./values
			same "$(calls)" "$(expected_integers ' = ADDRESS')"
		done
	done
}

@test "the whole program, uretprobes and a separate debug file give those values too" {
	build values.c -g
	record_unharmed -a -- ./values
	same "$(calls -F integers)" "$(expected_integers ' = ADDRESS')"
	record_unharmed -a --exits=uretprobe -- ./values
	same "$(calls -F integers)" "$(expected_integers ' = ADDRESS')"
	objcopy --only-keep-debug values values.debug
	objcopy --strip-all --add-gnu-debuglink=values.debug values
	record_unharmed -a -F integers -- ./values
	same "$(calls)" "$(expected_integers ' = ADDRESS')"
}

@test "-A, -R and -T take formats, sizes, registers, stack slots and patterns" {
	build values.c
	record_unharmed -F integers -A 'narrow@arg1/c,arg2/i8,arg3/x16,arg4/u16' -R 'narrow@retval/i32' \
		-A '^wi@arg2/i,arg1/i32' -A 'wide@values,arg1/x32;wide@libc,arg3' \
		-T 'many@arg7,arg1%r9,arg2/i32%stack+4,retval' -A 'paint@arg1/e:signal,arg2/e:unheard_of' \
		-A 'target@arg1/p' -- ./values
	same "$(calls)" "integers() {
  narrow('a', -1, 0xfed4, 65535) = -300;
  wide(-5000000000, 0x1);
  many(7, 6, -10) = 35;
  paint(SIGINT, 5);
  after_structs();
  make_box();
  target(0x29);
} /* integers */"
}

@test "a name alone, auto-args and e:NAME take types from DWARF; --no-args records none" {
	build values.c -g
	record_unharmed -F integers -A wide -R many -T 'target@auto-args' -A 'paint@arg2/e:color' -- ./values
	same "$(calls | grep -v '()[; ][{]*$')" "  wide(1, -5000000000, 3, 6000000000);
  many() = 35;
  paint(BLUE|RED);
  target(41) = 42;
} /* integers */"
	record_unharmed -F target -a --no-args -- ./values
	same "$(calls)" 'target();'
}

@test "strings are bounded and escaped, and a bad or absent page is unavailable" {
	build values.c
	record_unharmed -F echo -A echo@arg1/s -- ./values s
	same "$(calls)" "$(expected_strings)"
}

@test "floats, tail calls and the C library's functions have values" {
	build values.c -g
	record_unharmed -a -F scale -- ./values f
	same "$(calls)" 'scale(3, 1.500000, 0.250000) = 4.500000;'
	record_unharmed -F scale -A 'scale@fparg2/32,fparg1,arg1/i32' -R scale@retval/f -- ./values f
	same "$(calls)" 'scale(0.250000, 1.500000, 3) = 4.500000;'
	record_unharmed -a -F jumps_on -- ./values t
	same "$(calls)" "jumps_on(4) {
  narrow('j', 0, 5, 0, 0) = 5;
} = 5; /* jumps_on */"
	build values.c
	record_unharmed -a -F main -- ./values c
	same "$(calls)" 'main(2, ADDRESS) {
  strtol("c", 0, 16) = 12;
  lseek(-1, 0, SEEK_END) = -1;
} = 0; /* main */'
}

@test "C++ has values from DWARF, and from names as far as they are certain" {
	local methods=(-F '^account::' -F greet -D 1)

	for COMPILER in g++ clang++; do
		build value_methods.cc -g -fno-inline-functions
		record_unharmed -a "${methods[@]}" -- ./value_methods
		same "$(calls)" 'account::account(ADDRESS, 100);
account::deposit(ADDRESS, 20) = 120;
account::describe[abi:cxx11](ADDRESS, 3) = "###"s;
greet("###"s, "Dr") = 71;
'"$([[ $COMPILER == g++ ]] && echo 'account::fee(50, 0) = 5;' || echo 'account::fee(50, <unavailable>) = 5;')"
	done
	COMPILER=g++ build value_methods.cc
	record_unharmed -a "${methods[@]}" -- ./value_methods
	same "$(calls)" 'account::account(ADDRESS, 100);
account::deposit(ADDRESS, 20);
account::describe[abi:cxx11](ADDRESS, 3);
greet("###"s, "Dr");
account::fee();'
	COMPILER=clang++ build value_methods.cc
	record_unharmed -a -F ignores_first -- ./value_methods
	same "$(calls)" 'ignores_first(<unavailable>, 8);'
}

@test "a function whose signature the compiler changed shows no guessed value" {
	build value_clones.c -g
	record_unharmed -a -F reduced -- ./value_clones
	same "$(calls | sed 's/\..*(/(/')" $'reduced();\nreduced();'
	record_unharmed -F reduced -A 'reduced@arg1/i32,arg2/i32%rdi' -- ./value_clones
	same "$(calls | sed 's/\..*(/(/')" $'reduced(<unavailable>, 333);\nreduced(<unavailable>, 444);'
	COMPILER=clang build value_clones.c -g
	record_unharmed -a -F reduced -- ./value_clones
	same "$(calls | grep -c '^reduced([^0-9]*);$')" 2
	record_unharmed -a -F reassigns -- ./value_clones
	same "$(calls | uniq)" 'reassigns(555, <unavailable>);'
}

@test "a convention that GCC's debug information leaves open shows no guessed value" {
	for level in -O0 -O2; do
		build value_doubts.cc -g "$level"
		record_unharmed -a -F takes_copy -F foreign -- ./value_doubts
		same "$(calls)" $'takes_copy(11);\nforeign();'
	done
	record_unharmed -F foreign -A 'foreign@arg1/i32,arg2/i32%rdx' -- ./value_doubts
	same "$(calls)" 'foreign(<unavailable>, 31);'
}

@test "uftrace reads the values, and the exports carry them" {
	build values.c -g
	record_unharmed -a --no-sched -F integers -- ./values
	same "$(uftrace replay -d bputrace.data -f none | mask_addresses)" "$(expected_integers ' = ADDRESS')"
	"$BPUTRACE" dump --chrome >chrome.json
	same "$(jq -c '[.traceEvents[] | select(.name == "wide") | .args[]]' chrome.json)" \
		'["(1, -5000000000, 3, 6000000000)","-5000000000"]'
	"$BPUTRACE" dump --perfetto >perfetto.pb
	grep -qa -- '1, -5000000000, 3, 6000000000' perfetto.pb
	record_unharmed --no-sched -F echo -A echo@arg1/s -- ./values s
	same "$(uftrace replay -d bputrace.data -f none | grep -E '^echo\(("[a-z]{0,5}"|NULL)?\);')" \
		$'echo("plain");\necho("");\necho(NULL);\necho("edge");\necho();\necho();'
}

@test "-a shows values in node" {
	needs_command node
	NODE_EXTRA_CA_CERTS='' record_unharmed -a -F main -D 4 -- node -e 1
	calls >shown
	grep -qF 'node::Start(3, ADDRESS)' shown
	grep -qF 'strlen("-e") = 2' shown
	node_is_launcher || grep -qF 'SafeGetenv("NODE_EXTRA_CA_CERTS", ' shown
}

@test "a bad spec is refused with its remedy, and one that matches nothing is named" {
	local spec

	build values.c
	while IFS='|' read -r spec message; do
		run "$BPUTRACE" record -A "$spec" ./values
		[[ $status != 0 && ${#lines[@]} == 1 && $output == *"$message"*\;* && ! -e bputrace.data ]]
	done <<-'EOF'
		f@arg0|'0'
		f@arg1/q|not a known format
		f@arg1/i24|no integer has 24 bits
		f@fparg1/s|takes no format
		f@arg1/e|has a name
		f@arg1%rip|not a register
		f@arg1/|names no value
		f@retval|does not belong
	EOF
	record_unharmed -F target -A nowhere@arg1 -- ./values
	grep -qF "'nowhere@arg1' matched no traced function" summary
}
