#!/usr/bin/env bats
# Before and after: diffs of samples, differential flame graphs and --diff-threshold.

load common
load export

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# trace NAME SCRIPT
trace() {
	sampled "$2"
	rm -rf "$1"
	mv bputrace.data "$1"
}

# shop NAME COUNT...: the samples in parse, price, check and render.
shop() {
	trace "$1" "sampled
		0 cpu $2 main;handle;parse
		10000 cpu $3 main;handle;price
		20000 cpu $4 main;handle;check
		30000 cpu $5 main;handle;render"
}

# calls NAME COUNT LENGTH...: main calls parse, price and render COUNT times, for so many ms each.
calls() {
	local time=1 script='0 enter 0 main' lengths=("${@:3}") names=(parse price render) round i

	for ((round = 0; round < $2; round++)); do
		for i in "${!lengths[@]}"; do
			script+=$'\n'"$time call ${lengths[i]} ${names[i]}"
			time=$((time + lengths[i]))
		done
	done
	trace "$1" "$script"$'\n'"$time leave 0"
}

compare() {
	"$BPUTRACE" report -d base --diff other "$@"
}

draw() {
	"$BPUTRACE" dump -d base --diff other "$@"
}

# "SYMBOL MILLISECONDS" for the rows that have changed by more than their noise.
changes() {
	compare --format=json "$@" | jq -r '.[] | select(.verdict) |
		"\(.symbol) \((.change_own_ns // .change_self_ns) / 1e6 | round)"'
}

# ends_with STATUS MESSAGE ARGUMENT...
ends_with() {
	local status=0

	"${@:3}" >/dev/null 2>said || status=$?
	cat said
	((status == $1))
	grep -qF -- "$2" said
}

@test "diff: the slower function comes first, and its callers last" {
	shop base 1000 1000 1000 1000
	shop other 1000 2000 1000 1000
	compare 2>&1 | is 'Base: base (from bputrace record -g app)
Other: other (from bputrace record -g app)
Scale: the times of other are divided by 1.000, so that the typical function is unchanged

Event: cpu-clock
Base: 4.000  s in 4000 samples at 1000 Hz
Other: 5.000  s in 5000 samples at 1000 Hz

Verdict  Own change  Percent       Noise        Base       Other     Children  Shared Object  Symbol
slower    +1.000  s  +100.0%  204.939 ms    1.000  s    2.000  s    +1.000  s  app            price
               0 us    +0.0%  154.919 ms    1.000  s    1.000  s         0 us  app            check
               0 us    +0.0%  154.919 ms    1.000  s    1.000  s         0 us  app            parse
               0 us    +0.0%  154.919 ms    1.000  s    1.000  s         0 us  app            render
               0 us                 0 us        0 us        0 us    +1.000  s  app            handle
               0 us                 0 us        0 us        0 us    +1.000  s  app            main'
	compare --csv | head -2 | is 'event,dso,symbol,base_symbol,verdict,base_own_ns,other_own_ns,change_own_ns,base_children_ns,other_children_ns,change_children_ns,base_self_ns,other_self_ns,change_self_ns,noise_ns,base_samples,other_samples,scale,complete,caveats
cpu-clock,app,price,price,slower,1000000000,2000000000,1000000000,1000000000,2000000000,1000000000,1000000000,2000000000,1000000000,204939015,1000,2000,1,true,'
	compare --percent-limit 30 --csv | cut -d , -f 3 | xargs | is 'symbol price handle main'
	compare -s comm --csv | cut -d , -f 2,6 | is $'comm,change_own_ns\napp,1000000000'
}

@test "diff: a fixed time, a longer run and a filter all give the same change" {
	shop base 1000 1000 1000 1000
	shop other 800 1600 800 800
	changes | is 'price 1000'
	changes -F price | is 'price 1000'
	changes --symbols price | is 'price 1000'
	changes -D 2 | is 'handle 1000'
	changes --diff-scale=1 | is $'price 600\ncheck -200\nparse -200\nrender -200'
	shop other 3000 6000 3000 3000
	changes | is 'price 1000'
	# A function with most of the time does not set the scale, so its speed-up blames no other.
	shop base 300 9000 300 300
	shop other 300 4500 300 300
	changes | is 'price -4500'
	ends_with 0 "no row's own time grew" compare --diff-threshold=0
}

@test "diff: a function owns the runtime and the libraries beneath it" {
	for side in 'base 500' 'other 1000'; do
		trace "${side% *}" "sampled
			0 cpu 500 main;serve@/a.js:1;parse@/a.js:5
			1000 cpu 500 main;serve@/a.js:1;route@/node_modules/r/r.js:1
			2000 cpu ${side#* } main;serve@/a.js:1;render@/a.js:9;write@node:fs:3;memcpy@/lib/libc.so.6"
	done
	changes | is 'render /a.js:9 500'
	changes --no-children | is 'memcpy 500'
	changes --dsos libc.so.6 | is 'memcpy 500'
}

@test "diff: functions pair up across checkouts, moved lines, JIT addresses and inlining" {
	trace base 'sampled
		0 add 0x1000 16 jitted@/tmp/perf-1.map
		1 cpu 1 (anonymous)@/old/app.js:1;named@/old/app.js:5;(anonymous)@/old/app.js:6
		2 cpu 1 (anonymous)@/old/app.js:8;(anonymous)@/old/app.js:10
		3 cpu 1 get@/old/a/index.js:1;get@/old/b/index.js:2;get@/old/index.js:3
		4 cpu 1 main@/old/app;+mix@/old/hash.h:5;0x1000'
	trace other 'sampled
		0 add 0x9000 16 jitted@/tmp/perf-2.map
		1 cpu 1 (anonymous)@/ci/new/app.js:1;named@/ci/new/app.js:7;(anonymous)@/ci/new/app.js:8
		2 cpu 1 (anonymous)@/ci/new/app.js:12
		3 cpu 1 get@/ci/new/a/index.js:3;get@/ci/new/b/index.js:2;get@/ci/new/index.js:1
		4 cpu 1 main@/ci/new/app2;mix;0x9000'
	compare --format=json | jq -r '.[] | "\(.base_symbol) = \(select(.other_children_ns > 0).symbol // "-")"' |
		LC_ALL=C sort | is '(anonymous) /old/app.js:1 = (anonymous) /ci/new/app.js:1
(anonymous) /old/app.js:10 = (anonymous) /ci/new/app.js:12
(anonymous) /old/app.js:6 = (anonymous) /ci/new/app.js:8
(anonymous) /old/app.js:8 = -
get /old/a/index.js:1 = get /ci/new/a/index.js:3
get /old/b/index.js:2 = get /ci/new/b/index.js:2
get /old/index.js:3 = get /ci/new/index.js:1
jitted = jitted
main = main
mix hash.h:5 (inlined) = mix
named /old/app.js:5 = named /ci/new/app.js:7'
}

@test "diff: blocked time is compared where both have it, and judged with --off-cpu" {
	for side in 'base 2' 'other 6'; do
		trace "${side% *}" "sampled off-cpu
			0 cpu 100 main;parse
			100 cpu 100 main;render
			$(seq -f "%g off ${side#* } main;save;fsync@/lib/libc.so.6" 200 10 1190)"
	done
	changes | is 'save 400'
	compare | grep ^Event | is $'Event: cpu-clock\nEvent: off-cpu'
	compare --diff-threshold=20
	ends_with 4 'save: blocked time went from 200.000 ms to 600.000 ms' compare --off-cpu --diff-threshold=20
	draw --off-cpu --flame-graph | is 'main;save;fsync 200000 600000'
	shop other 1 1 1 1
	ends_with 0 'only base has time off the CPU' compare
}

@test "threshold: samples fail with status 4 above the threshold and the noise, if the row matters" {
	shop base 1000 1000 1000 1000
	shop other 1000 2000 1000 1000
	ends_with 4 'regression: price: own time went from 1.000  s to 2.000  s (+100.0%, noise 204.939 ms)' \
		compare --diff-threshold=20%
	compare --diff-threshold=20 --format=json | jq -r '.[] | select(.regressed).symbol' | is price
	ends_with 4 '1 row grew by more than 79%' compare --diff-threshold=79
	ends_with 0 'longer runs would settle 1 row within the noise, such as price' compare --diff-threshold=80
	shop base 9000 30 9000 9000
	shop other 9000 290 9000 9000
	changes | is 'price 260'
	compare --diff-threshold=20
	shop other 9000 310 9000 9000
	ends_with 4 'regression: price' compare --diff-threshold=20
}

@test "threshold: a slowdown of everything is mentioned, and fails with --diff-scale=1" {
	shop base 1000 1000 1000 1000
	shop other 2000 2000 2000 2000
	ends_with 0 'the typical function grew 2.00 times' compare --diff-threshold=20
	ends_with 4 '4 rows grew' compare --diff-threshold=20 --diff-scale=1
}

@test "threshold: a regression outranks --strict" {
	shop base 1000 1000 1000 1000
	trace other $'sampled\n0 cpu 1000 main;new\n1000 lost 5'
	ends_with 4 '--strict: the result is incomplete' compare --diff-threshold=20 --diff-scale=1 --strict
	ends_with 3 '--strict: the result is incomplete' compare --strict
	ends_with 3 'other: 5 samples were lost' draw --flame-graph --strict
}

@test "threshold: calls are judged by self time for the same work, or by the first sort key" {
	calls base 10 5 5 5
	calls other 30 5 5 5
	compare --diff-threshold=0
	calls other 30 5 10 5
	ends_with 4 'regression: price: self time went from 50.000 ms to 100.000 ms (+100.0%, noise 1.000 ms)' \
		compare --diff-threshold=50
	compare --diff-threshold=50 --format=json | jq -r '.[] | select(.regressed).function' | is price
	compare --diff-threshold=99
	ends_with 4 'price: p99 went from 5.000 ms to 10.000 ms' compare --diff-threshold=50 -s p99
	ends_with 4 'main: total time went from 151.000 ms to 200.333 ms' compare --diff-threshold=20 -s total
	compare --diff-threshold=0 -s call
	ends_with 4 'parse: number of calls went from 10 to 30' compare --diff-threshold=0 -s call --diff-scale=1
	# One slow call among ten is within their spread.
	trace other "$(seq -f '%g call 5 price' 0 10 80)"$'\n100 call 55 price'
	ends_with 0 'within the noise, such as price' compare --diff-threshold=50
}

@test "threshold: calls allow for a slower machine up to a point, and a pass mentions longer sleeps" {
	calls base 10 10 10 10
	calls other 10 14 14 14
	ends_with 0 'the typical function grew 1.40 times' compare --diff-threshold=20
	ends_with 4 '3 rows grew' compare --diff-threshold=20 --diff-scale=1
	calls other 10 20 20 20
	ends_with 4 '3 rows grew' compare --diff-threshold=20
	trace base $'0 enter 0 save\n5 sleep 10\n20 leave 0'
	trace other $'0 enter 0 save\n5 sleep 30\n40 leave 0'
	ends_with 0 'the time asleep grew by more than that' compare --diff-threshold=20
	ends_with 4 'save: total time went from 20.000 ms to 40.000 ms' compare --diff-threshold=20 -s total
}

@test "dump --diff: folded stacks have a column for each trace, and the SVG what only the base has" {
	trace base $'sampled\n0 cpu 400 main;same\n400 cpu 200 main;work\n600 cpu 100 main;old;deep'
	trace other $'sampled\n0 cpu 800 main;same\n800 cpu 800 main;work\n1600 cpu 200 main;new'
	draw --diff-scale=2 --flame-graph --sample-time=1ms |
		is $'main;same 400 400\nmain;work 200 400\nmain;new 0 100\nmain;old;deep 100 0'
	draw --diff-scale=2 | sed -nE 's|.*<title>(.*)</title>.* fill="([^"]*)"/>.*|\1 \2|p' |
		is 'main (700.000 ms to 900.000 ms, +28.6%, 700 to 1800 samples) hsl(4,85%,81%)
same (400.000 ms to 400.000 ms, +0.0%, within noise, 400 to 800 samples) #e6e8ec
work (200.000 ms to 400.000 ms, +100.0%, 200 to 800 samples) hsl(4,85%,66%)
new (0 us to 100.000 ms, new, 0 to 200 samples) hsl(4,85%,66%)
[only in the base] (100.000 ms only in the base) #cbb8e8
main (100.000 ms beneath it is only in the base) #cbb8e8
old (100.000 ms only in the base) #cbb8e8
deep (100.000 ms only in the base) #cbb8e8'

	calls base 2 5 5 5
	calls other 2 5 2
	draw --flame-graph | is $'main 1000 1000\nmain;parse 10000 10000\nmain;price 10000 4000\nmain;render 10000 0'
	draw -o out.svg
	grep -F 'price (10.000 ms to 4.000 ms, -60.0%, 2 to 2 calls)' out.svg | grep -F 'hsl(212,85%,66%)'
	grep -F 'render (10.000 ms only in the base)' out.svg
}

@test "diff: what cannot be compared is refused" {
	shop base 1 1 1 1
	shop other 1 1 1 1
	ends_with 2 '--diff-threshold needs two traces' "$BPUTRACE" report -d base --diff-threshold=5
	ends_with 2 "'-5' is not a percentage" compare --diff-threshold=-5
	ends_with 2 "'0' is not a scale" compare --diff-scale=0
	ends_with 1 'two runs share no pid or tid' compare -s pid
	ends_with 1 'draw them with bputrace dump --diff' compare -g
	ends_with 1 'the format html cannot hold a diff' draw -o out.html
	ends_with 1 'other/out.svg is inside the trace' draw -o other/out.svg
	trace other sampled
	ends_with 1 'other shows no samples of CPU time to judge' compare --diff-threshold=5
	calls other 1 1
	ends_with 1 'other has no samples' compare
	ends_with 1 'other has no samples' "$BPUTRACE" report -d other --diff base
	calls base 1 1
	ends_with 1 'cannot judge this one' compare --diff-threshold=5 -s size
	ends_with 1 'base shows no calls to judge' compare --diff-threshold=5 -t 1s
}
