#!/usr/bin/env bats
# Go: calls by goroutine, stripped programs and sampled stacks, on Debian's Go and the newest.

load common
load recording
load sampling

NEWEST_GO=1.26
BUILDS=(debian debian-stripped newest newest-stripped)

# go_build GO NAME [FLAG...]
go_build() {
	GOCACHE=$BATS_SUITE_TMPDIR/go CGO_ENABLED=0 \
		"$1" build -o "$BATS_FILE_TMPDIR/$2" "${@:3}" "$PROGRAMS/goroutines.go"
}

setup_file() {
	local newest

	needs_command go
	needs_command micromamba
	newest=$("$ROOT/scripts/fetch-conda" go-nocgo "$NEWEST_GO")/bin/go
	go_build go debian
	go_build go debian-stripped -ldflags='-s -w'
	go_build "$newest" newest
	go_build "$newest" newest-stripped -ldflags='-s -w'
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

# figures FUNCTION FIELDS: the numbers of its row in the report, with times in nanoseconds.
figures() {
	"$BPUTRACE" report --format=csv -f "$2" 2>/dev/null | awk -F, -v name="$1" '
		$1 == name { for (i = 2; i <= NF - 3; i++) printf "%s%s", $i, i < NF - 3 ? " " : "\n" }'
}

# The trace has the 40 calls that the program timed in FILE, and no call lacks its end.
has_the_queries() {
	local shortest longest calls

	read -r shortest longest calls < <(figures main.query total-min,total-max,call)
	same "$calls" 40
	((shortest >= 20000000))
	((longest <= $(sed -n 's/^longest //p' "$1")))
	same "$(grep -E 'changed stacks|return was not seen' summary)" ""
}

# attach_to MODE... : starts the program, and attaches with OPTIONS while it awaits its input.
attach_to() {
	mkfifo input
	exec 4<>input
	start bash -c 'exec "$@" <input >output 2>truth' - "$@"
	eventually grep -qs waiting output
	start "$BPUTRACE" record -p "$PID" "${OPTIONS[@]}" 2>summary
	eventually grep -qs "^bputrace: recording" summary
}

@test "calls that park, change threads and grow their stacks are paired by goroutine" {
	for program in "${BUILDS[@]}"; do
		"$BPUTRACE" record -F main.descend -F main.query --no-libcall "$program" query 2>summary
		has_the_queries summary
		same "$(figures main.descend call)" $((8 * (1 + 21 + 41 + 61 + 81)))
	done
}

@test "each goroutine is a task, and waits while it is parked or its thread is blocked" {
	for program in debian newest-stripped; do
		"$BPUTRACE" record -F main.query -F main.blockThread -D 1 "$program" query block 2>summary
		"$BPUTRACE" report --task >tasks
		same "$(grep -cE ' 50*([0-9]+) .* goroutine \1 *$' tasks)" 10
		for function in main.query main.blockThread; do
			read -r total self < <(figures "$function" total,self)
			((self < total / 4))
		done
	done
	"$BPUTRACE" record --no-event -F main.query -D 1 debian query 2>summary
	has_the_queries summary
	same "$(figures linux:schedule call)" ""
}

@test "an attached Go program has its calls paired, and the one that its thread was in" {
	OPTIONS=(-F main.query -F main.await -D 1)
	attach_to newest-stripped await query
	echo >&4
	wait "$PID"
	has_the_queries truth
	same "$(figures main.await call)" 1
	[[ $("$BPUTRACE" replay 2>&1) != *"remaining functions"* ]]
}

@test "the governor gives up the waits of goroutines that switch often, and keeps the calls" {
	OPTIONS=(-F main.query -D 1)
	attach_to debian switch await query
	eventually grep -q "waits of goroutines" summary
	echo >&4
	wait "$PID"
	has_the_queries truth
	grep -q "their waits count as self time" summary
	"$BPUTRACE" record "${OPTIONS[@]}" debian switch burn query 2>summary
	has_the_queries summary
	grep -q "their waits count as self time" summary
}

@test "a whole program leaves no call open, though it reads the clock on the system stack" {
	"$BPUTRACE" record newest-stripped query 2>summary
	has_the_queries summary
	"$BPUTRACE" replay >calls 2>&1
	run ! grep -E 'remaining functions|began before' calls
}

@test "with C linked in, calls back into Go are paired and samples in C lead to their goroutine" {
	GOCACHE=$BATS_SUITE_TMPDIR/go go build -ldflags='-s -w' "$PROGRAMS/go_with_c.go"
	"$BPUTRACE" record -F main.callC -F main.nap --no-libcall ./go_with_c 2>summary
	same "$(count_calls main.callC/main._Cfunc_work/main.nap)" 6
	"$BPUTRACE" record -g ./go_with_c 2>summary
	at_least 70 . '^runtime.goexit;main.main.func1;main.callC;.*;runtime.cgocall;runtime.asmcgocall'
}

@test "Goexit ends a goroutine's calls" {
	"$BPUTRACE" record -F main.leave -D 1 newest leave 2>summary
	same "$(figures main.leave call)" 3
	[[ $("$BPUTRACE" replay 2>&1) != *"remaining functions"* ]]
}

@test "goroutines past the first thousand share tasks" {
	"$BPUTRACE" record -F main.brief -D 1 debian many 2>summary
	same "$(figures main.brief call)" 1500
	"$BPUTRACE" report --task >tasks
	same "$(grep -c ' goroutine [0-9]' tasks)" 1000
	shared=$(grep -c ' goroutines' tasks)
	((shared >= 1 && shared <= 20))
	grep -q 'take turns at the tasks named "goroutines"' summary
}

@test "a stripped Go program has the names and lines of its symbols" {
	for program in debian newest; do
		same "$("$BPUTRACE" plan -F main.main "$program-stripped" | grep -o 'main\.[^ ]*')" \
			"$("$BPUTRACE" plan -F main.main "$program" | grep -o 'main\.[^ ]*')"
		"$BPUTRACE" record --srcline -F main.leave -D 1 "$program-stripped" leave 2>summary
		line=$(grep -n '^func leave' "$PROGRAMS/goroutines.go" | cut -d: -f1)
		"$BPUTRACE" report --srcline | grep -q "main.leave .*goroutines.go:$line\b"
		run ! grep -E 'stripped|debug information' summary
	done
}

@test "a damaged table of functions is no crash" {
	read -r size offset < <(objdump -h "$BATS_FILE_TMPDIR/newest-stripped" |
		awk '$2 == ".gopclntab" { print $3, $6 }')
	for part in 0 1 2 3 4 5 6 7; do
		cp "$BATS_FILE_TMPDIR/newest-stripped" damaged
		dd if=damaged of=damaged bs=4096 count=16 skip=1 conv=notrunc oflag=seek_bytes status=none \
			seek=$((16#$offset + 24 + part * 16#$size / 9))
		run "$BPUTRACE" plan --srcline -F main.query ./damaged
		[[ $status == 0 || ($status == 1 && $output == *"bputrace: "*main.query*) ]]
	done
}

@test "sampled stacks of Go are whole, also from the system stack and the vDSO" {
	start="^runtime.goexit;main.inGoroutines.func1;main.main.func1;$(printf 'main.descend;%.0s' {1..20})main.burn;"
	for program in debian-stripped newest-stripped; do
		"$BPUTRACE" record -g --freq 2000 "$program" burn 2>summary
		at_least 100 'main.compute' "${start}main.compute"
		at_least 95 'vdso|clock_gettime' "${start}main.readClock;|^runtime.(mstart|mcall|goexit)"
		at_least 20 'main.readClock' 'vdso|clock_gettime'
		at_least 1 'main.allocate' "${start}main.allocate;.*;runtime.systemstack[^;]*;"
		at_least 97 . '^runtime\.'
	done
}

@test "samples hang beneath the calls of their goroutine, and its stack is captured" {
	"$BPUTRACE" record -g -F main.burn -D 1 -T main.burn@stack newest-stripped burn 2>summary
	"$BPUTRACE" replay >calls
	grep -qE '\[50+[0-9]+\] \| +.*main.compute' calls
	same "$(grep -c main.descend calls)" 20
}

@test "an unknown version of Go is said so, and its calls are marked" {
	LC_ALL=C sed "s/go$NEWEST_GO/go1.99/g" "$BATS_FILE_TMPDIR/newest-stripped" >future
	chmod +x future
	"$BPUTRACE" record -F main.descend ./future query 2>summary
	grep -q "future was built by go1.99.*paired by thread" summary
	grep -q "marked because the thread changed stacks: .*main.descend" summary
	"$BPUTRACE" info | grep -q "paired by thread"
}
