#!/usr/bin/env bats
# dump --jsonl, read with jq, whose numbers are doubles as JavaScript's are.

load common
load export

setup() {
	needs jq
	cd "$BATS_TEST_TMPDIR" || return
}

# records FILTER [DUMP OPTION...]
records() {
	dump --jsonl "${@:2}" >records.jsonl
	jq --compact-output "$1" records.jsonl
}

detailed() {
	[[ -x $ROOT/build/detailed_trace ]] || cannot_run "run make unit-tests first"
	"$ROOT/build/detailed_trace" bputrace.data
}

@test "a header, tasks, calls and sleeps, in time order" {
	sample small
	records 'del(.date, .recorder, .command_line, .module, .address, .file, .line)' -N step | is \
		'{"type":"header","schema":"bputrace","version":1,"time_origin":"1000000000","program":"app"}
{"type":"task","tid":100,"pid":100,"name":"app","program":"/bin/app"}
{"type":"entry","time":0,"tid":100,"depth":0,"name":"main"}
{"type":"event","time":0,"tid":100,"name":"linux:task-name","text":"comm=\"app\""}
{"type":"entry","time":100000,"tid":100,"depth":1,"name":"parse"}
{"type":"exit","time":200000,"tid":100,"depth":1,"name":"parse","total_ns":100000,"self_ns":100000}
{"type":"entry","time":300000,"tid":100,"depth":1,"name":"work"}
{"type":"sched_out","time":400000,"tid":100,"preempted":true}
{"type":"sched_in","time":450000,"tid":100,"preempted":true,"total_ns":50000}
{"type":"task","tid":101,"pid":100,"name":"worker","program":"/bin/app"}
{"type":"entry","time":600000,"tid":101,"depth":0,"name":"work"}
{"type":"sched_out","time":650000,"tid":101}
{"type":"sched_in","time":750000,"tid":101,"total_ns":100000}
{"type":"exit","time":800000,"tid":101,"depth":0,"name":"work","total_ns":200000,"self_ns":100000,"off_cpu_ns":100000}
{"type":"exit","time":900000,"tid":100,"depth":1,"name":"work","total_ns":600000,"self_ns":470000,"off_cpu_ns":50000}
{"type":"exit","time":1000000,"tid":100,"depth":0,"name":"main","total_ns":1000000,"self_ns":300000,"off_cpu_ns":50000}
{"type":"end","gaps":[]}'
	dump -N step -o by-suffix.jsonl
	cmp by-suffix.jsonl records.jsonl
}

@test "values have types, and bytes that are no text are kept" {
	detailed
	records '(.args // [.retval | values])[] | del(.text)' | is '{"type":"string","value":"a.c"}
{"type":"int","value":-2}
{"type":"float","value":1.5}
{"type":"int","value":3}
{"type":"string","value":"\"\\\n\u001b�","hex":"225c0a1bff"}
{"type":"int","value":7}
{"type":"unavailable"}
{"type":"unavailable"}
{"type":"unavailable"}
{"type":"int","value":1}
{"type":"float","value":0}
{"type":"uint","value":48879}
{"type":"enum","value":1}
{"type":"char","value":"x"}
{"type":"enum","value":1}'
	records '.args[]? | select(.type == "enum").text' | is $'"ON"\n"READ"'
	[[ -z $(records 'select(.args or .retval)' --no-args) ]]
}

@test "64-bit integers and infinities come through jq unchanged" {
	needs uftrace
	gcc -O0 -g -pg -pthread "$ROOT/tests/programs/every_type.c" -o every_type
	uftrace record -d bputrace.data --no-sched --no-libcall -T others@read=page-fault \
		-A 'integers@arg1/i8,arg2/i16,arg3/u32,arg4/i64,arg5/u64' -A 'edges@arg1/i64,arg2/i64' \
		-A 'reals@fparg1/32,fparg2/64,fparg3/64' ./every_type
	records 'select(.args) | [.args[].value]' | is \
		'[-1,-2,4000000000,"-9223372036854775808","18446744073709551615"]
[9007199254740991,"9007199254740994"]
[1.5,2,"-Infinity"]'
	records 'select(.name == "read:page-fault") | .text == "major=\(.counters.major) minor=\(.counters.minor)"' |
		is true
}

@test "events, spans, stacks and wakers" {
	detailed
	records 'select(.name == "app:start" or .span == 1 or .span == 4 or .stack or .waker.tid == 101 or
		.waker.type == "timer") | del(.address, .module)' | is \
		'{"type":"event","time":2000,"tid":100,"name":"app:start","text":"1, \"</b>\\x1b\""}
{"type":"span_begin","time":99000,"tid":100,"name":"v8:gc","text":"scavenge","span":1}
{"type":"span_end","time":109000,"tid":100,"name":"v8:gc","span":1,"total_ns":10000,"self_ns":10000}
{"type":"span_begin","time":179000,"tid":100,"name":"v8:trace","title":"Read","category":"node.fs","span":4,"async":true,"id":"7"}
{"type":"entry","time":199000,"tid":100,"depth":1,"name":"read","stack":[{"name":"node::fs::Read","module":"node"},{"name":"handler","file":"/srv/\\x1bapp.js","line":42},{"name":"[js]"}]}
{"type":"sched_in","time":229000,"tid":100,"total_ns":20000,"waker":{"type":"thread","time":226000,"tid":101,"pid":100,"name":"worker"}}
{"type":"sched_in","time":289000,"tid":100,"total_ns":20000,"waker":{"type":"timer","time":286000}}
{"type":"span_end","time":499000,"tid":101,"name":"v8:trace","title":"Read","category":"node.fs","span":4,"async":true,"id":"7","total_ns":320000,"self_ns":320000}'
}

@test "what is lost, incomplete or waited for is marked" {
	sample incomplete
	records 'select(.marks or .records or .gaps or .type == "caveat") |
		[.type, .name, .marks, .made_up, .records, .text, .gaps | values]' | is '["entry","hot",["children unseen"]]
["exit","hot",["children unseen"]]
["lost",7]
["exit","main",["still open","data lost"],true]
["caveat","2 calls are incomplete: 1 may have unseen children, 1 spanned a loss; 7 records were lost"]
["caveat","1 call was still open at the end"]
["end",["children unseen","still open","data lost"]]'
	run -3 dump --jsonl --strict
	sample waiting
	records 'select(.waited_ns) | [.type, .total_ns, .waited_ns]' | is '["wait",null,100000]
["wait",null,500000]
["exit",20000,500000]
["exit",400000,600000]'
}

@test "any name stays valid JSON and UTF-8" {
	awkward_sample
	dump --jsonl | iconv -f UTF-8 -t UTF-8 | jq --raw-output 'select(.type == "entry" and .name != "main").name' |
		is "$(awkward_names)"
}

@test "a corrupt trace gives whole lines, and no end" {
	sample small
	printf '\0\0\0\0\0\0\0\0' | dd of=bputrace.data/100.dat bs=8 seek=7 conv=notrunc status=none
	run -1 --separate-stderr dump --jsonl
	jq --raw-output .type <<<"$output" | sed -n '1p; /^end$/p' | is header
}

@test "samples, with the filters of report" {
	local brief='select(.time) | [.time / 1e6, .tid, .state, .weight_ns, .samples, .broken, .stack[]?.name | values]'

	sampled 'sampled off-cpu
		0 cpu 1 main;handler@/srv/app.js:42
		5 lost 5
		10 off 30 main;read@/lib/libc.so.6
		thread 100 101 worker
		1 cpu 1 ?memcpy@/lib/libc.so.6'
	records "$brief" | is '[0,100,"cpu",1000000,"handler /srv/app.js:42","main"]
[1,101,"cpu",1000000,true,"memcpy"]
[5,5]
[10,100,"off-cpu",30000000,"read","main"]'
	records '.gaps | values' | is '["data lost","broken call chains"]'
	records '.stack[]?' -F handler | is '{"name":"handler /srv/app.js:42","module":"[js]","file":"/srv/app.js","line":42}'
	records "$brief" -r 20ms~ | is '[20,100,"off-cpu",20000000,"read","main"]'
}

@test "samples lie among the calls" {
	local brief='select(.time) | "\(.time / 1e6) \(.type) \(.name // .stack[0].name)"'

	sampled 'sampled
		0 call 3 a
		1 cpu 1 main;a;x
		5 cpu 1 main;y
		10 call 3 b
		11 cpu 1 main;b;z'
	records "$brief" | xargs -n 99 | is '0 entry a 1 sample x 3 exit a 5 sample y 10 entry b 11 sample z 13 exit b'
	records "$brief" -F b | xargs -n 99 | is '10 entry b 11 sample z 13 exit b'
	records "$brief" --samples | xargs -n 99 | is '1 sample x 5 sample y 11 sample z'
	records "$brief" --no-sample | xargs -n 99 | is '0 entry a 3 exit a 10 entry b 13 exit b'
}
