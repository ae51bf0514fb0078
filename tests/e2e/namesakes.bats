#!/usr/bin/env bats
# Functions of one name stay apart, and a library call names the library that it reached.

load common
load recording

# build_namesakes PROGRAM [FLAG...]
build_namesakes() {
	cp "$PROGRAMS"/namesakes/* .
	gcc -O0 -g -shared -fPIC library.c -o libthird.so
	gcc -O0 -g "${@:2}" main.c second.c -o "$1" -L. -lthird -Wl,-rpath,"$PWD"
}

# workers [REPORT OPTION...]: the calls and the place of each worker, without offsets.
workers() {
	"$BPUTRACE" report --format=json "$@" | jq -r '.[] | select(.function == "worker") |
		"\(.calls) \(.place | sub(".*/"; "") | sub("0x.*"; ""))"' | sort -n
}

@test "statics of one name have a row each, told apart by source or else by module and offset" {
	build_namesakes app
	"$BPUTRACE" record --srcline -F main ./app
	same "$(workers)" $'3 main.c:11\n5 second.c:5\n7 library.c:5'
	same "$("$BPUTRACE" report --srcline -f call -s call | sed -nE 's/^ *| \[[^]]*\//&/; /worker/s/\[.*\//[/; /worker/s/^ *//p')" \
		$'7  worker [library.c:5]\n5  worker [second.c:5]\n3  worker [main.c:11]'
	"$BPUTRACE" record -F main ./app
	same "$(workers)" $'3 app+\n5 app+\n7 libthird.so'
	for offset in $(nm app | awk '$3 == "worker" { print $1 }'); do
		"$BPUTRACE" report | grep -F "worker [app+$(printf '%#x' "0x$offset")]"
	done
}

@test "a function keeps one row across a fork and an exec" {
	build_namesakes app
	"$BPUTRACE" record -F main ./app 1 again
	same "$(workers)" $'6 app+\n10 app+\n14 libthird.so'
	same "$("$BPUTRACE" report --format=json | jq -c '[.[] | select(.place) | .function] | unique')" '["worker"]'
}

@test "graph, --hist and the exports keep namesakes apart, and take a label as printed" {
	build_namesakes app
	"$BPUTRACE" record -F worker --no-event ./app
	same "$("$BPUTRACE" graph -f none | grep -o '(.) worker \[[a-z.]*')" \
		$'(3) worker [app\n(5) worker [app\n(7) worker [libthird.so'
	same "$("$BPUTRACE" graph -f none worker | grep -o '^(.) worker')" $'(3) worker\n(5) worker\n(7) worker'
	same "$("$BPUTRACE" graph -f none 'worker [libthird.so]' | grep '^(')" '(7) worker [libthird.so]'
	same "$(workers -F 'worker [libthird.so]')" '7 libthird.so'
	same "$("$BPUTRACE" report --hist worker | grep -o '(. calls)')" $'(3 calls)\n(5 calls)\n(7 calls)'
	same "$("$BPUTRACE" report --hist worker --format=json |
		jq -c 'group_by(.place) | map(map(.calls) | add) | sort')" '[3,5,7]'
	# A folded stack that is all overhead has no line.
	forget_costs bputrace.data
	for format in '--flame-graph --sample-time=1ns' --graphviz --mermaid --svg --html --pprof; do
		read -ra words <<<"$format"
		same "$("$BPUTRACE" dump "${words[@]}" | zcat -f | grep -aoE 'worker \[[a-z0-9.+]*\]' | sort -u | wc -l)" 3
	done
}

@test "--diff pairs each namesake with itself in another build" {
	build_namesakes old
	build_namesakes new -falign-functions=256
	for lines in --srcline --no-event; do
		"$BPUTRACE" record -d before "$lines" -F main ./old
		"$BPUTRACE" record -d after "$lines" -F main ./new 1 again
		same "$("$BPUTRACE" report -d before --diff after --format=json |
			jq -c 'map(select(.function == "worker") | [.base_calls, .other_calls]) | sort')" \
			'[[3,6],[5,10],[7,14]]'
	done
}

@test "samples keep namesakes apart" {
	build_namesakes app
	"$BPUTRACE" record -g ./app 20000000
	same "$("$BPUTRACE" report -s symbol --format=json | jq -r '.[].symbol' | grep '^worker' | sed 's/0x.*//' | sort)" \
		$'worker [app+\nworker [app+\nworker [libthird.so]'
	same "$("$BPUTRACE" report --format=json | jq '[.[] | select(.symbol | startswith("worker"))] | length')" 3
	"$BPUTRACE" dump --flame-graph >folded
	[[ $(grep -om1 'main;worker \[app[^]]*' folded | sed 's/.*;//') != $(grep -om1 'run_second;worker \[app[^]]*' folded | sed 's/.*;//') ]]
}

# build_library_calls [FLAG...]
build_library_calls() {
	gcc -O0 -shared -fPIC -DLIBRARY "$PROGRAMS/library_calls.c" -o libhelper.so
	build library_calls.c -O0 -fno-builtin -L. -lhelper -lm -Wl,-rpath,"$PWD" "$@"
}

# Counts the calls in replay text on stdin, but for dlsym's.
named_calls() {
	as_tree | tr -d ' ' | grep -v '^dlsym' | LC_ALL=C sort | uniq -c | awk '{ print $1, $2 }'
}

@test "--libname shows the called library, however the call is bound" {
	local expected='2 cos@libm.so.6
2 getpid@libc.so.6
4 getppid@libc.so.6
2 gettimeofday@libc.so.6
2 getuid@libc.so.6
4 helper@libhelper.so
1 main
4 strlen@libc.so.6'

	for binding in -Wl,-z,lazy -Wl,-z,now -fno-plt; do
		build_library_calls "$binding"
		same "$("$BPUTRACE" live -d kept --libname --no-event -F main ./library_calls | named_calls)" "$expected"
		same "$("$BPUTRACE" replay -d kept --libname | named_calls)" "$expected"
	done
	# A function is one row, whether it was reached by name or through a pointer.
	same "$("$BPUTRACE" report -d kept --format=json | jq -c 'map(select(.place))')" '[]'
	needs_command uftrace
	same "$(uftrace replay -d kept --no-pager | as_tree)" "$(tree -d kept)"
}

@test "--libname follows a call to the library that each process binds it to" {
	build_library_calls
	gcc -O0 -shared -fPIC -DLIBRARY -DINTERPOSE "$PROGRAMS/library_calls.c" -o libfirst.so
	"$BPUTRACE" record -F main -D 2 env sh -c "./library_calls; LD_PRELOAD=$PWD/libfirst.so ./library_calls"
	same "$(tree --libname -F cos -F getpid | tr -d ' ' | grep -E '@lib(m|first)' | sort | uniq -c | awk '{ print $1, $2 }')" \
		$'4 cos@libm.so.6\n2 getpid@libfirst.so'
	tree --libname | grep -q 'getpid@libc.so.6'
}

@test "--libname names each plugin's own library, even before the call is bound" {
	for name in first second; do
		gcc -shared -fPIC -DLIBRARY "$PROGRAMS/two_plugins.c" -o "lib$name.so"
		gcc -shared -fPIC -DPLUGIN "$PROGRAMS/two_plugins.c" -o "$name.so" -L. "-l$name" -Wl,-z,lazy,-rpath,"$PWD"
	done
	build two_plugins.c
	"$BPUTRACE" record -F main ./two_plugins
	same "$(tree --libname | grep -o 'which.*')" $'which@libfirst.so\nwhich@libfirst.so\nwhich@libsecond.so\nwhich@libsecond.so'
}
