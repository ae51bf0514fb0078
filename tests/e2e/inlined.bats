#!/usr/bin/env bats
# Functions that the compiler inlined: in samples, in @stack, and as the copies that -F cannot see.

load common
load recording
load service
load sampling

MIX='mix inlining.h:[0-9]+ \(inlined\)'
ROTATE='rotate inlining.h:[0-9]+ \(inlined\)'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build inlining.c -g
}

# line_of TEXT FILE
line_of() {
	grep -nF "$1" "$PROGRAMS/$2" | head -n 1 | cut -d : -f 1
}

move_dwarf_out() {
	objcopy --only-keep-debug --compress-debug-sections "$1" "$1.debug"
	objcopy "$2" --add-gnu-debuglink="$1.debug" "$1"
}

# Turns "CHILDREN SELF NAME" into a line for each inlined function, by the last part of its name.
inlined_shares() {
	awk '/\(inlined\)/ {
		name = $3 == "[.]" ? $4 : $3
		sub(/\(.*/, "", name)
		sub(/.*::/, "", name)
		children[name] += $1
	}
	END { for (name in children) if (name) print name, children[name] }' | sort
}

# agrees_with_perf PROGRAM NAME...: both watch the same run, so that load cannot tell them apart.
agrees_with_perf() {
	rm -f go control acknowledged
	mkfifo go control acknowledged
	start bash -c "read -r <go; exec ./$1 600"
	SERVICE=$PID
	attach -g --freq 7001
	start perf record -o perf.data -q -N -B -e cpu-clock -F 6997 --call-graph dwarf,512 -p "$SERVICE" \
		-D -1 --control fifo:control,acknowledged
	echo enable >control
	read -r <acknowledged
	echo >go
	wait "$PID" "$TRACER"
	perf report -i perf.data --stdio --children -g none --inline --comms "$1" --sort sym | inlined_shares >theirs
	"$BPUTRACE" report --comms "$1" --sort symbol | inlined_shares >ours
	join ours theirs | grep -wF -f <(printf '%s\n' "${@:2}") | tee both
	same "$(cut -d ' ' -f 1 both | xargs)" "${*:2}"
	same "$(awk '($2 - $3) ^ 2 > 9 || $2 < 5' both)" ""
}

@test "the shares of inlined functions agree with perf, in C" {
	needs_command perf
	for compiler in gcc clang; do
		COMPILER=$compiler build inlining.c -g -gdwarf-4
		agrees_with_perf inlining mix relay rotate
	done
}

@test "they agree in C++, and from a debug file" {
	needs_command perf
	for compiler in g++ clang++; do
		COMPILER=$compiler build inlined_methods.cc -g -gdwarf-4
		[[ $compiler != g++ ]] || move_dwarf_out inlined_methods --strip-all
		agrees_with_perf inlined_methods mix price rotate
		at_least 30 ';shop::pay' ';shop::pay;shop::Cart::price inlined_methods.cc:[0-9]+ \(inlined\)'
		at_least 20 ';shop::pay' ';shop::\(anonymous namespace\)::twice [^;]*;shop::pay::[^;]*::operator\(\) inlined_methods.cc:[0-9]+ '
	done
}

@test "no sample lacks its inlined frames, whatever form the DWARF has" {
	local mix

	mix="mix inlining.h:$(line_of 'void mix' inlining.h) \\(inlined\\)"
	for form in 'gcc -g -flto' 'gcc -g -gsplit-dwarf' 'clang -g' 'gcc -g -gz'; do
		# shellcheck disable=SC2086
		COMPILER=${form%% *} build inlining.c ${form#* }
		[[ $form != *-gz ]] || move_dwarf_out inlining --strip-debug
		"$BPUTRACE" record -g --freq 4999 ./inlining 100
		at_least 30 ';checksum' ";checksum;$mix"
		at_least 15 ';checksum' ";checksum;$mix;$ROTATE"
		at_least 100 ';leaf' ';checksum;relay inlining.c:[0-9]+ \(inlined\);leaf'
	done
}

@test "--no-inline leaves them out of a view or a recording" {
	"$BPUTRACE" record -g "$BATS_FILE_TMPDIR/inlining" 100
	at_least 30 ';checksum' "$MIX"
	same "$(share ';checksum' inlined --no-inline)" 0
	at_least 50 ';checksum' ';checksum$' --no-inline
	"$BPUTRACE" record -g --no-inline "$BATS_FILE_TMPDIR/inlining" 100
	same "$(share ';checksum' inlined)" 0
}

@test "DWARF that cannot be read is named, and costs no sample" {
	build inlining.c -g -gsplit-dwarf
	rm ./*.dwo
	"$BPUTRACE" record -g --strict ./inlining 100 2>summary
	grep 'some inlined functions count as their callers: .*\.dwo is missing' summary
	at_least 50 ';main' ';main;checksum'
}

@test "@stack shows the inlined callers, and none of the call's own" {
	for engine in stub uprobe; do
		"$BPUTRACE" record --engine=$engine -F leaf -T leaf@stack "$BATS_FILE_TMPDIR/inlining" 0
		same "$("$BPUTRACE" replay | sed -nE 's|.*/\* at (.*) \*/|\1|p' | head -n 2)" \
			"relay $PROGRAMS/inlining.c:$(line_of 'void relay' inlining.c) (inlined)
checksum $BATS_FILE_TMPDIR/inlining"
	done
	same "$("$BPUTRACE" replay --no-inline | sed -nE 's|.*/\* at ([a-z]+) .*|\1|p' | head -n 2 | xargs)" \
		"checksum main"
}

@test "they show beneath a traced call, and in a stall" {
	"$BPUTRACE" record -g -F checksum -D 1 "$BATS_FILE_TMPDIR/inlining" 200
	"$BPUTRACE" graph | grep -E "\\(~\\) $MIX"
	"$BPUTRACE" stalls -t 100ms "$BATS_FILE_TMPDIR/inlining" 300 loop | tee stalls
	grep -E "% +$ROTATE" stalls
}

@test "the count of an -F function with inlined copies is marked, and no other" {
	for form in 'gcc -g' 'clang -g' 'g++ -g -xc++' 'gcc -g -gsplit-dwarf'; do
		# shellcheck disable=SC2086
		$form -O2 "$PROGRAMS/inlined_root.c" -o inlined_root
		"$BPUTRACE" record -F step -F whole ./inlined_root 2>summary
		grep 'the compiler inlined an -F function.*: step (in 1 place)$' summary
		same "$("$BPUTRACE" report --no-event --format=csv | grep 'inlined copies unseen' | cut -d , -f 1)" step
	done
	"$BPUTRACE" report | grep -E ' 1! step$'
	"$BPUTRACE" report | grep -E ' 1\? whole$'
	"$BPUTRACE" report --format=json | grep '"function": "step".*"complete": false, "caveats": "inlined copies unseen'
	"$BPUTRACE" graph | grep -E '!: .*\(1\) step$'
	"$BPUTRACE" graph | grep -E '\?: .*\(1\) whole$'
}

@test "-F says so if a function has only inlined copies" {
	run -1 "$BPUTRACE" record -F rotate "$BATS_FILE_TMPDIR/inlining" 0
	[[ $output == *'matches no function'*'the compiler inlined it, in 2 places'* ]]
}

@test "--fold-runtime folds node's frames in the live report, @stack and stalls" {
	cat >app.js <<-'END'
		function encode() {
			for (const start = process.cpuUsage(); process.cpuUsage(start).user < 200e3; )
				JSON.parse(JSON.stringify(Array(100).fill(process.versions)));
			process.chdir(".");
			setTimeout(() => {}, 20);
		}
		setTimeout(() => setTimeout(encode, 20), 20);
	END
	"$BPUTRACE" -d bputrace.data -g --fold-runtime -F uv_chdir -T uv_chdir@stack -D 1 node app.js >live
	grep -E '%.* encode .*/app.js:1' live
	# A few samples lie in the event loop and in no script, so uv_run may have a small row.
	same "$(awk '$NF == "uv_run" && $1 + 0 > 20' live)" ""
	"$BPUTRACE" report --samples | awk '$NF == "uv_run" && $1 + 0 > 20' | grep .
	"$BPUTRACE" replay | grep 'at uv_run'
	"$BPUTRACE" replay --fold-runtime | grep -F '/* at ' >folded
	grep 'at encode .*/app.js:1' folded
	same "$(grep -vE ' (node:|/.*app.js:)' folded)" ""
	"$BPUTRACE" stalls -d bputrace.data -t 100ms | grep -E '% .*\((node|libnode[^)]*)\)$'
	"$BPUTRACE" stalls -d bputrace.data -t 100ms --fold-runtime | sed -n '/ encode /,/^$/p' >folded
	grep -E '% +encode ' folded
	run -1 grep -E '% .*\((node|libnode[^)]*)\)$' folded
}
