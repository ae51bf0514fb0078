#!/usr/bin/env bats
# Conditions on arguments, when recording and in views, and the callsite action.

load common
load recording
load plans

@test "a condition compares an argument by its type, with either engine, and records no value" {
	build conditions.c -g
	for engine in stub uprobe; do
		recorded 'narrow .minus wide .huge natural .huge late .minus' --engine=$engine \
			-F 'narrow@if:arg1<0' -F 'wide@if:arg1>0' -F 'natural@if:arg1>1' \
			-F 'late@if:arg7==-2' ./conditions
	done
	recorded 'narrow .plus late .plus' --no-args -a -F 'narrow@if:arg1 == 3' \
		-T 'late@filter,if:arg6!=0,if:arg7>=2' ./conditions
}

@test "-N with a condition leaves out only the calls that meet it, in each kind of plan" {
	build_both conditions.c -g
	for selection in ./conditions ./conditions-large "-F round_of_calls ./conditions" \
		"--exits=uretprobe ./conditions"; do
		# shellcheck disable=SC2086
		"$BPUTRACE" record -N 'narrow@if:arg1!=3' -N 'wide|natural@if:arg1>1' -N late $selection
		same "$(outline -F round_of_calls)" 'round_of_calls .narrow ..plus .wide ..minus .natural ..plus'
	done
}

@test "a forked child keeps the verdict of the call that it was forked in" {
	build conditions.c -g
	"$BPUTRACE" record --no-libcall -F 'forks@if:arg1>0' ./conditions 2>summary
	same "$(tree | sort | paste -sd ' ')$(remarks)" '  plus forks forks'
}

@test "a condition decides a switch, and one that no call meets is reported" {
	build conditions.c -g
	"$BPUTRACE" record -F 'narrow|wide|natural' --trace=off -T 'narrow@trace_on,if:arg1==3' \
		-T 'wide@trace_off,if:arg1>0' ./conditions
	same "$(outline)" 'narrow .plus wide .minus'
	"$BPUTRACE" record -F 'narrow@if:arg1==4' ./conditions 2>summary
	grep -F "'narrow@if:arg1==4' was met by none of 3 calls" summary
}

@test "without debug information, a guess at a register's type is announced, and can be overridden" {
	build conditions.c
	"$BPUTRACE" record -F 'narrow@if:arg1<0' ./conditions 2>summary
	same "$(outline)" 'narrow .minus'
	grep -F 'for a negative int; if it is wider or unsigned, write if:arg1/i64' summary
	recorded 'narrow .minus wide .minus' -F 'narrow@if:arg1/i32<0' -F 'wide@if:arg1/i64<0' ./conditions
}

@test "conditions hold in an attached process and in top" {
	build conditions.c -g
	record_round -F 'narrow@if:arg1<=0' -F 'main@if:arg1==2' -D 1 -- ./conditions wait
	same "$(outline)" 'narrow narrow'
	grep -F 'calls to main that were already open count as not meeting its condition' summary
	same "$("$BPUTRACE" top -F 'narrow@if:arg1<=0' -D 1 ./conditions |
		sed -n '/^# whole run/,$p' | awk '$NF == "narrow" { print $2 }')" 2
}

@test "views test the recorded arguments by their numbers, and refuse one that is missing" {
	build conditions.c -g
	"$BPUTRACE" record -F round_of_calls -A narrow@arg1/i32 -A late@arg7/i16,arg6 ./conditions
	same "$(outline --no-args -F 'narrow@if:arg1<0' -F 'late@if:arg7<0')" 'narrow .minus late .minus'
	same "$(outline --no-args -F late -N 'late@if:arg6==0')" 'late .plus'
	same "$("$BPUTRACE" report --no-event -F 'narrow@if:arg1>=0' -f call | awk '$NF == "narrow" { print $1 }')" 2
	uftrace replay -d bputrace.data | grep -F 'late(-2, 0)'
	for filter in 'late@if:arg1==0' 'wide@if:arg1==0'; do
		run -1 "$BPUTRACE" replay -F "$filter"
		[[ $output == *"does not hold; record with -A '${filter%@*}@arg1'"* ]]
	done
	"$BPUTRACE" record -F round_of_calls -a ./conditions
	same "$(outline --no-args -F 'wide@if:arg1>0' -F 'late@if:arg7>0')" 'wide .huge late .plus'
}

@test "views test the arguments in a trace of uftrace's" {
	build conditions.c -O0 -pg
	uftrace record -d bputrace.data -F round_of_calls -A narrow@arg1/i32 -A wide@arg1 ./conditions
	same "$(outline --no-args -F 'narrow@if:arg1==3' -F 'wide@if:arg1==-5')" 'narrow .plus wide .minus'
}

# site_of WORD: the line of call_sites.c that has this comment.
site_of() {
	echo "/* from $PROGRAMS/call_sites.c:$(grep -n "/\* $1 \*/" "$PROGRAMS/call_sites.c" | cut -d : -f 1) */"
}

sites() {
	"$BPUTRACE" replay --no-event "$@" | grep -o '/\* [^*]*from [^*]* \*/'
}

@test "callsite names the line of each kind of call, in each kind of plan, and needs no binary later" {
	build_both call_sites.c -g
	for selection in ./call_sites ./call_sites-large "-F main --engine=uprobe ./call_sites" \
		"-F callee -F getpid ./call_sites"; do
		echo "with $selection"
		# shellcheck disable=SC2086
		"$BPUTRACE" record --srcline -T 'callee@callsite;getpid@callsite' $selection
		same "$(sites)" "$(for kind in direct pointer tail inlined library; do site_of $kind; done)"
	done
	rm call_sites
	[[ $(sites --srcline | head -n 1) == "/* "*"call_sites.c:6 $(site_of direct | cut -c 4-)" ]]
	run -1 sites --no-callsite
	"$BPUTRACE" dump --chrome | grep -F "\"callsite\":\"$PROGRAMS/call_sites.c:"
	uftrace replay -d bputrace.data | grep -F 'callee()'
}

@test "without debug information, callsite names the caller and the offset" {
	build call_sites.c
	"$BPUTRACE" -F callee@callsite ./call_sites >output 2>summary
	same "$(grep -oE 'from [a-z]+\+0x' output | paste -sd ' ')" 'from main+0x from main+0x from jumps+0x from main+0x'
	grep -F 'its call sites have no source lines' summary
}
