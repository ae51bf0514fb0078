#!/usr/bin/env bats
# Names agree with c++filt, and each can be pasted into a pattern as it was printed.

load common
load recording

# names [REPLAY OPTION...]: those of the calls in bputrace.data.
names() {
	"$BPUTRACE" report --no-event --format=json "$@" 2>/dev/null | jq -r '.[].function' | LC_ALL=C sort -u
}

# selects_itself NAME [OPTION...]: when recording ./odd_names, and when reading the trace in all/.
selects_itself() {
	same "$(names -d all -F "$1" -D 1 "${@:2}")" "$1"
	"$BPUTRACE" record -F "$1" -D 1 "${@:2}" ./odd_names >/dev/null
	same "$(names "${@:2}")" "$1"
}

@test "C++ names are c++filt's without parameters, and select just their functions" {
	build odd_names.cc -O0
	"$BPUTRACE" record -d all -F main -D 2 --no-libcall ./odd_names
	expected=$(nm odd_names | awk '$2 ~ /[TtW]/ && $3 ~ /3box|hidden|Z4main|3run/ { print $3 }' | c++filt -p | LC_ALL=C sort)
	same "$(names -d all | grep -E 'box|hidden|main::|^run$')" "$expected"
	for name in 'box::operator*' 'box::operator,' 'box::operator/' 'box::operator char const*' \
		'(anonymous namespace)::hidden' 'main::{lambda(int)#1}::operator()' 'box::label[abi:cxx11]'; do
		selects_itself "$name"
	done
	selects_itself 'box::operator char const*' --match=glob
	selects_itself 'run()' --demangle=full
	selects_itself _Z3runv --demangle=no
	same "$(names -d all -F '^run')" $'run\nrun_again'
}

# shellcheck disable=SC2016
@test "uftrace's spellings, and names without their tags, still select" {
	build odd_names.cc -O0
	"$BPUTRACE" record -D 1 -F '_GLOBAL__N_1::hidden;main::$_0::operator()' -F box::label -F 'run()' ./odd_names
	same "$(names --demangle=uftrace)" '_GLOBAL__N_1::hidden
box::label::cxx11
main::$_0::operator()
run'
	same "$(names -F '^_GLOBAL__N_1::')" '(anonymous namespace)::hidden'
}

@test "Rust names have no escapes in either mangling, and select just their functions" {
	needs_command rustc
	rustc -C symbol-mangling-version=v0 "$PROGRAMS/odd_names.rs"
	"$BPUTRACE" record -d all -F odd_names::größe -D 3 ./odd_names
	for name in '<[u8; 2] as odd_names::Price>::price' '<odd_names::Cart as odd_names::Price>::price' \
		'odd_names::main::{closure#0}' odd_names::größe; do
		selects_itself "$name"
	done
	rustc "$PROGRAMS/odd_names.rs"
	nm odd_names | grep -q '_ZN9odd_names4main' || cannot_run "this rustc has no legacy mangling"
	"$BPUTRACE" record -d all -F odd_names::größe -D 3 ./odd_names
	for name in '<[u8; 2] as odd_names::Price>::price' '<odd_names::Cart<T> as odd_names::Price>::price' \
		'odd_names::main::{{closure}}' odd_names::größe; do
		selects_itself "$name"
	done
}

@test "Go names select just their functions, in every option that takes a pattern" {
	local get='main.(*Box).Get'

	needs_command go
	GOCACHE=${GOCACHE:-$BATS_SUITE_TMPDIR/go} go build "$PROGRAMS/odd_names.go"
	"$BPUTRACE" record -d all -F main.main -D 2 --no-libcall ./odd_names
	for name in "$get" main.work "$(names -d all | grep -F 'first[')"; do
		selects_itself "$name"
	done
	selects_itself "$get" --match=glob
	same "$(names -d all -F 'main.wor')" $'main.work\nmain.worker'
	others=$(names -d all | grep -vxF "$get")
	for option in "-N$get" "-H$get" "-T$get@hide"; do
		same "$(names -d all "$option")" "$others"
	done
	same "$(names -d all -C "$get")" "$get"$'\nmain.main'
	"$BPUTRACE" graph -d all "$get" | grep -F "(1) $get"
	"$BPUTRACE" record -P "$get" -P main.work -P main.worker --no-libcall -R 'main.work@retval/i%rax' ./odd_names
	same "$("$BPUTRACE" replay -f none --no-event)" "$get();"$'\nmain.work() = 3;\nmain.worker();'
	run -1 "$BPUTRACE" record -F 'main.(*Box).Put' ./odd_names
	[[ $output == *"matches no function, and is not a valid regular expression either; did you mean $get"* ]]
}

@test "the label of one of two namesakes selects that one" {
	cp "$PROGRAMS"/namesakes/* .
	gcc -O0 -g -shared -fPIC library.c -o libthird.so
	gcc -O0 -g main.c second.c -o app -L. -lthird -Wl,-rpath,"$PWD"
	for lines in --srcline --no-event; do
		"$BPUTRACE" record -d all $lines -F main ./app
		label=$("$BPUTRACE" report -d all -f call | sed -n 's/^ *5  *\(worker .*\)/\1/p')
		same "$("$BPUTRACE" report -d all --format=json --no-event -F "$label" -D 1 | jq '.[].calls')" 5
		"$BPUTRACE" record -F "$label" -D 1 ./app
		same "$(count_calls worker)" 5
	done
}

@test "JavaScript names select their samples, with or without their script" {
	needs_command node
	mkdir -p @scope/lib@1.0
	cp "$PROGRAMS/node/odd_names.js" @scope/lib@1.0
	"$BPUTRACE" record -g node --no-opt @scope/lib@1.0/odd_names.js
	handlers() {
		"$BPUTRACE" report --samples --children --sort symbol --format=json "$@" | jq -r '.[].symbol' | grep -E '^(text|get\.x)' | sort
	}
	mapfile -t labels < <(handlers)
	same "${#labels[@]}" 3
	for label in "${labels[@]}"; do
		same "$(handlers -F "$label")" "$label"
		same "$(handlers -F "${label% *}")" "$label"
		same "$(handlers --symbols "$label")" "$label"
	done
}
