#!/usr/bin/env bats
# The plan avoids instructions that the kernel has to step, and the tree is none the worse.

load common
load recording
load plans

ONE_ROUND='step .look_up .store ..mix .mix'

# probes_in FUNCTION OPTION...: each uprobe's kind and role.
probes_in() {
	"$BPUTRACE" plan --engine=uprobe "${@:2}" | awk -v name="$1" '/^  [^ ]/ { inside = $1 == name; next }
		inside && $1 ~ /^0x/ { $1 = ""; print substr($0, 2) }' | paste -sd ,
}

hits() {
	sed -nE 's/.*tracing cost the target about .* in ([0-9]+) hits.*/\1/p' summary
}

@test "a root whose entry would be stepped is probed where it is called" {
	build call_loop.c
	same "$(probes_in look_up -F look_up -D 1 ./call_loop)" ""
	[[ $(probes_in step -F look_up -D 1 ./call_loop) == "emulated call look_up,emulated resume" ]]
	recorded 'look_up look_up look_up' -F look_up -D 1 ./call_loop <<<3
}

@test "a root that others could call keeps its entry probe" {
	build call_loop.c -rdynamic
	same "$(probes_in look_up -F look_up -D 1 ./call_loop)" "stepped entry"
	recorded 'look_up look_up look_up' -F look_up -D 1 ./call_loop <<<3
}

@test "a root is seen when its caller has no frame information and is linked last" {
	echo 'unsigned bare(void); __attribute__((constructor)) void start(void) { bare(); }' >start.c
	echo 'unsigned look_up(unsigned); unsigned bare(void) { return look_up(1); }' >bare.c
	gcc -c -fno-asynchronous-unwind-tables bare.c
	build call_loop.c start.c bare.o
	recorded 'look_up look_up' -F look_up -D 1 ./call_loop <<<1
}

@test "a call that only a return follows ends with its caller" {
	build call_loop.c -O0
	same "$(probes_in store ./call_loop)" "emulated call mix"
	recorded "$ONE_ROUND $ONE_ROUND" -F step ./call_loop <<<2
	"$BPUTRACE" record ./call_loop <<<2 >/dev/null
	same "$(outline -F step)" "$ONE_ROUND $ONE_ROUND"
	run -1 grep '/\* [a-z]* [a-z]' < <("$BPUTRACE" replay --no-event -F step)
}

@test "the summary and info count every hit, and say what they cost" {
	build call_loop.c
	"$BPUTRACE" record -F look_up -D 1 ./call_loop <<<1 2>summary
	few=$(hits)
	"$BPUTRACE" record -F look_up -D 1 ./call_loop <<<1001 2>summary
	same "$(($(hits) - few))" 2000
	"$BPUTRACE" info | grep -E 'tracing cost.* [1-9][0-9.]* ms'
}

@test "another tracer's breakpoint in bputrace's own mapping of a file does not change the plan" {
	build call_loop.c
	build other_tracer.c
	call=0x$(objdump -d call_loop | awk '/call.*<look_up>/ { print $1 }' | tr -d :)
	same "$(./other_tracer call_loop "$call" "$BPUTRACE" plan ./call_loop)" "$("$BPUTRACE" plan ./call_loop)"
}
