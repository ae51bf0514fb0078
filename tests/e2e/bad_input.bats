#!/usr/bin/env bats
# Bad input gets one line with the cause and the remedy, and changes nothing.

load common
load recording
load shop

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_shop
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_bpf
	cp "$BATS_FILE_TMPDIR"/{shop,libstore.so} .
	"$BPUTRACE" record -F handle -D 4 ./shop >/dev/null
	mkdir temporary
}

traces() {
	find bputrace.data* temporary -type f -exec cksum {} + | sort
	ls -d bputrace.data* temporary/* 2>/dev/null || true
}

# refused MESSAGE ARGUMENT...: by record and by live. Probes end with the processes that hold them.
refused() {
	local before command

	before=$(traces)
	for command in record live; do
		TMPDIR=$PWD/temporary fails_with "$1" env "BAD_INPUT_TEST=$$" "$BPUTRACE" $command "${@:2}"
		same "$(traces)" "$before"
		same "$(pgrep -f "^$BPUTRACE $command" | xargs -r -I{} grep -lz "^BAD_INPUT_TEST=$$\$" /proc/{}/environ 2>/dev/null)" ""
	done
}

# executable NAME CONTENT
executable() {
	printf %b "$2" >"$1"
	chmod +x "$1"
}

# patched NAME OFFSET BYTES: a copy of the shop.
patched() {
	cp shop "$1"
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

is_zombie() {
	[[ $(ps -o state= --ppid "$1") == Z ]]
}

@test "no privileges" {
	local before

	needs_root
	before=$(traces)
	fails_with 'recording needs CAP_BPF and CAP_PERFMON; run it with sudo*' \
		setpriv --bounding-set -bpf,-perfmon,-sys_admin "$BPUTRACE" record ./shop
	same "$(traces)" "$before"
}

@test "no such process" {
	refused 'no process has the id 2147483647; *' -p 2147483647
	refused "-p/--pid: 'node' is not a valid number; *" -p node
	refused "-p/--pid: '0' is not a valid number; *" -p 0
	refused '-p/--pid: no process id given; *' -p ''
	start_shop ./shop forever
	refused 'no process has the id 2147483647; *' -p "$PID,2147483647"
	refused "both -p and the command './shop' were given; *" -p "$PID" ./shop
	refused 'nothing to trace; *' -F main
}

@test "a zombie" {
	mkfifo gate
	start bash -c 'cat gate & exec sleep 600'
	eventually grep -qx sleep "/proc/$PID/comm"
	: >gate
	eventually is_zombie "$PID"
	refused 'process * has ended*; *' -p "$(pgrep -P "$PID")"
}

@test "a thread's id" {
	needs_command node
	start_shop node -e 'console.log("ready"); setInterval(() => {}, 1000)'
	refused "* is a thread of process $PID; use -p $PID" \
		-p "$(ps -L -o tid= -p "$PID" | grep -vw -m 1 "$PID")"
}

@test "no such command" {
	refused 'no-such-command: command not found; *' no-such-command
	cp shop only-here
	refused 'only-here: command not found; write ./only-here *' only-here
	refused 'cannot read ./missing: No such file or directory; *' ./missing
	refused 'cannot read ./temporary: Is a directory; *' ./temporary
	chmod -x shop
	refused 'cannot run ./shop: Permission denied; *chmod +x' ./shop
}

@test "a file that is no program" {
	executable text 'echo hello\n'
	refused '*/text is not an ELF file; *#!' ./text
	executable empty ''
	refused '*/empty is not an ELF file; *' ./empty
	gcc -c "$PROGRAMS/shop.c" -o object
	chmod +x object
	refused '*/object has no code to load; *' ./object
	refused '*/libstore.so is a library; *' ./libstore.so
}

@test "a program for another machine" {
	patched arm 18 '\xb7\x00'
	refused '*/arm is built for another CPU (AArch64); *' ./arm
	gcc "$PROGRAMS"/shop{,_store}.c -Wl,--dynamic-linker=/lib/ld-other.so.1 -o other
	refused 'cannot run ./other: its loader /lib/ld-other.so.1: No such file or directory; *' ./other
}

@test "a script that cannot start" {
	executable lost '#! /no/such/shell -e\n'
	refused 'cannot run ./lost: its interpreter /no/such/shell: No such file or directory; *' ./lost
	executable nested '#!./lost\n'
	refused 'cannot run ./lost: its interpreter /no/such/shell: *' ./nested
	executable windows '#!/bin/sh\r\ntrue\r\n'
	refused './windows has Windows line ends; *' ./windows
	executable blank '#!\n'
	refused './blank names no interpreter; *' ./blank
	executable loop '#!./loop\n'
	refused '*nest too deep*; *' ./loop
}

@test "a script that can start is followed" {
	executable wrapper '#!/bin/sh -e\nexec ./shop\n'
	record_unharmed -F handle -D 4 -- ./wrapper
	same "$(tree)" "$HANDLE_TREE"
}

@test "a pattern that matches nothing" {
	refused '-F hadnle matches no function; did you mean handle?' -F hadnle ./shop
	refused '-C chekcsum matches no function; did you mean checksum?' -F main -C chekcsum ./shop
	refused '-F zzzzzz matches no function; *--with-syms*' -F zzzzzz ./shop
	refused "*'(' is not a valid regular expression*" -F '(' ./shop
	start_shop ./shop forever
	refused '-F Parse matches no function; did you mean parse*' -F Parse -p "$PID"
}

@test "a pattern that matches nothing in node" {
	needs_command node
	refused '-F uv_rnu matches no function; did you mean uv_run*' -F uv_rnu node -p 1
	refused '-F node::Strat matches no function; did you mean node::Start*' -F node::Strat node -p 1
}

@test "a bad number, time or size" {
	refused "-D/--depth: '0' is not a valid number; *" -D 0 ./shop
	refused "-D/--depth: '3x' is not a valid number; *" -D 3x ./shop
	refused "-D/--depth: '99999999999999999999' is not *" -D 99999999999999999999 ./shop
	refused "-t/--time-filter: '1,5ms' is not a valid time; *" -t 1,5ms ./shop
	refused "--duration: '-1' is not a valid time; *" --duration -1 ./shop
	refused "--duration: '0' is no time at all; *" --duration 0 ./shop
	refused "-b/--buffer: '2G' is out of range; *" -b 2G ./shop
	refused "--max-overhead: 'nan' is not a valid overhead; *" --max-overhead nan ./shop
	refused "--exits: 'ret' is not a known value; use one of sites, uretprobe" --exits ret ./shop
}

@test "a bad option" {
	refused 'unknown option --dept-first; *' --dept-first ./shop
	refused 'unknown option -y; *' -ly ./shop
	refused '--no-s is short for several options; *--no-sched*' --no-s ./shop
	refused '-F needs a value; write -F FUNC' -F
	refused '--nop=1 takes no value; *' --nop=1 ./shop
	refused '-K/--kernel-depth: bputrace does not support this option; *' -K 2 ./shop
	refused '--with-syms: missing is not a directory; *' --with-syms missing ./shop
	refused 'cannot read missing: No such file or directory; *' --opt-file missing ./shop
	echo '--opt-file loop' >loop
	refused '*option files nest*' --opt-file loop ./shop
	echo '--wrong' >wrong
	refused 'wrong: unknown option --wrong; *' --opt-file wrong ./shop
	fails_with "unexpected argument 'bputrace.data'; *-d DIR*" "$BPUTRACE" replay bputrace.data
	fails_with "unexpected argument 'parse'; *" "$BPUTRACE" graph handle parse
}

@test "a bad action, module or value" {
	refused "*the action 'trace' takes no value; write just trace" -T main@trace=1 ./shop
	refused "*neither 'shop' nor 'libc' is an action; *" -T main@shop,libc,trace ./shop
	fails_with '-F main@libnone matches no function; no loaded file * starts with libnone' \
		"$BPUTRACE" plan -F main@libnone ./shop
	refused '*no float has 16 bits; use 32, 64 or 80' -A scale@fparg1/16 ./shop
	refused '*there are too many values; name at most 24' -A "scale@$(seq -s, -f 'arg%g' 25)" ./shop
}

@test "a bad place or size for the trace" {
	refused '-d/--data: the value is empty; give a DIR' -d '' ./shop
	refused "--max-size: no trace fits in '100'; give at least 4K" --max-size 100 ./shop
	TMPDIR=missing fails_with '*No such file or directory; set TMPDIR, *' "$BPUTRACE" ./shop
}

@test "sampling that the kernel cannot do" {
	echo 500 >limit
	fails_with 'the kernel allows at most 500 samples a second; lower --freq, *' \
		unshare -m sh -c 'mount --bind limit /proc/sys/kernel/perf_event_max_sample_rate && exec "$@"' sh \
		"$BPUTRACE" record -g ./shop
	BPUTRACE_WITHOUT=btf refused '--off-cpu needs a kernel with BTF; *' -g --off-cpu ./shop
}

@test "bputrace's own id, a script to plan, and too few descriptors" {
	# shellcheck disable=SC2016
	fails_with '* is bputrace itself; *' sh -c 'exec "$0" record -p $$' "$BPUTRACE"
	executable wrapper '#!/bin/sh\nexec ./shop\n'
	fails_with './wrapper is a script; give the program that it runs' "$BPUTRACE" plan ./wrapper
	fails_with 'cannot load the BPF programs: Too many open files; *ulimit -n' \
		prlimit --nofile=16 setpriv --bounding-set -sys_resource "$BPUTRACE" record ./shop
}

@test "an earlier trace is kept as .old" {
	"$BPUTRACE" record -F parse -D 1 ./shop
	same "$(tree -d bputrace.data.old)" "$HANDLE_TREE"
	"$BPUTRACE" record -F scale -d bputrace.data/ ./shop
	same "$(tree -d bputrace.data.old) $(tree)" "parse scale"
}

@test "what is not a trace is never overwritten" {
	mkdir bputrace.data.{notes,numbers}
	echo mine | tee bputrace.data.{notes/todo,numbers/{info,1.dat},file}
	refused 'bputrace.data.notes exists and is not a trace*' -d bputrace.data.notes ./shop
	refused 'bputrace.data.numbers exists and is not a trace*' -d bputrace.data.numbers ./shop
	refused 'bputrace.data.file exists and is not a trace*' -d bputrace.data.file ./shop
	refused 'cannot create missing/trace: No such file or directory; *' -d missing/trace ./shop
	mv bputrace.data.notes bputrace.data.old
	local before
	before=$(traces)
	fails_with 'bputrace.data.old exists and is not a trace*' "$BPUTRACE" record ./shop
	same "$(traces)" "$before"
}

@test "options come before or after the command word, and end at the program or --" {
	"$BPUTRACE" -F parse record -D2 -- ./shop
	same "$(tree)" $'parse\n  store'
	same "$("$BPUTRACE" -f none --dep=1 replay --no-event)" 'parse();'
	same "$("$BPUTRACE" graph store -f none)" "$("$BPUTRACE" -f none graph -- store)"
	same "$("$BPUTRACE" record -D 1 printf '%s ' -D x --help -- record)" '-D x --help -- record '
	cp shop report
	PATH=$PWD:$PATH "$BPUTRACE" -F scale --no-event -- report | grep -q 'scale();'
}

@test "an option file can hold the command too, and the command line wins" {
	printf '\xef\xbb\xbf# mine\r\nrecord -F parse\r\n\r\n-D 1 -d "my trace"\r\n./shop\r\n' >options
	"$BPUTRACE" --opt-file options -D 2
	same "$(tree -d "my trace")" $'parse\n  store'
	printf -- '-d "my trace" -D 1\n' >options
	same "$("$BPUTRACE" --opt-file=options replay -f none --no-event)" 'parse();'
}

@test "live keeps its trace when -d names the default directory" {
	"$BPUTRACE" -d bputrace.data -F parse -D 2 ./shop
	same "$(tree)" $'parse\n  store'
}

@test "report takes --symbols=NAME as it does --symbols NAME" {
	local report=("$BPUTRACE" report -d "$ROOT/tests/traces/samples-v1")
	local name

	name=$("${report[@]}" --samples --csv --sort symbol | sed -n 2p | cut -d, -f5)

	same "$("${report[@]}" --symbols="$name")" "$("${report[@]}" --symbols "$name")"
	[[ $("${report[@]}" --symbols="$name") == *" $name"* ]]
}

@test "every command has its own help" {
	local command

	for command in live record plan replay report graph tui dump info doctor; do
		run -0 "$BPUTRACE" $command --help
		[[ ${lines[0]} == "bputrace $command [OPTIONS]"* ]]
		"$BPUTRACE" --help | grep -q "^  $command "
	done
	same "$("$BPUTRACE" help record)" "$("$BPUTRACE" record --help)"
	[[ $("$BPUTRACE" record -h) == *--duration* && $("$BPUTRACE" replay -h) != *--duration* ]]
}

@test "every option of uftrace is known" {
	local option count=0

	needs_command uftrace
	for option in $(uftrace --help | grep -E '^ +-' | cut -c 1-29 | grep -oE ' --?[a-zA-Z][a-zA-Z-]*'); do
		run "$BPUTRACE" --version "$option"
		[[ $output != *"unknown option"* && $output != *"several options"* ]] || same "$output" ""
		count=$((count + 1))
	done
	((count > 100))
	record_unharmed --force --no-pltbind --num-thread 2 --max-stack=9 -F handle -D 4 -- ./shop
	same "$(tree)$(remarks)" "$HANDLE_TREE"
}
