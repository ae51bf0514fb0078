#!/usr/bin/env bats
# scripts/lint.d/layers, on small trees that each break one of its rules.

load common

# source_file PATH [HEADER...]: writes a file that includes these headers.
source_file() {
	local header

	mkdir -p "$(dirname "$1")"
	for header in "${@:2}"; do
		echo "#include \"$header\""
	done >"$1"
}

# modules PREFIX COUNT: writes that many modules, each a header and a source file.
modules() {
	local number

	for number in $(seq "$2"); do
		source_file "$1$number.h"
		source_file "$1$number.c" "$1$number.h"
	done
}

# Each test starts from a tree that passes.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir vmlinux schema arch bpf packaging
	source_file user/base/text.h
	source_file user/base/text.c user/base/text.h
	source_file user/trace/reader.h user/base/text.h
	source_file user/view/report.h user/trace/reader.h
	source_file user/record/session.h user/trace/reader.h
	source_file user/cli/main.c user/record/session.h user/view/report.h
}

passes() {
	run -0 "$ROOT/scripts/lint.d/layers" "$PWD"
	[[ -z $output ]]
}

# fails_with LINE...: these are all that it prints.
fails_with() {
	run -1 "$ROOT/scripts/lint.d/layers" "$PWD"
	diff <(printf '%s\n' "$@") - <<<"$output"
}

@test "a tree whose includes run one way passes" {
	passes
}

@test "two modules may not include each other" {
	source_file user/base/a.h user/base/b.h
	source_file user/base/b.h user/base/a.h
	fails_with "these modules include each other in a circle:" \
		"  user/base/a.h includes user/base/b.h" \
		"  user/base/b.h includes user/base/a.h"
}

@test "a circle of three is found through source files" {
	source_file user/base/a.c user/base/a.h user/base/b.h
	source_file user/base/b.c user/base/b.h user/base/c.h
	source_file user/base/c.c user/base/c.h user/base/a.h
	fails_with "these modules include each other in a circle:" \
		"  user/base/a.c includes user/base/b.h" \
		"  user/base/b.c includes user/base/c.h" \
		"  user/base/c.c includes user/base/a.h"
}

@test "of circles that overlap only the shortest is shown, and a separate one is shown too" {
	source_file user/base/a.h user/base/b.h
	source_file user/base/b.h user/base/c.h
	source_file user/base/c.h user/base/a.h user/base/b.h
	source_file user/view/x.h user/base/a.h user/view/y.h
	source_file user/view/y.h user/view/x.h
	fails_with "these modules include each other in a circle:" \
		"  user/base/b.h includes user/base/c.h" \
		"  user/base/c.h includes user/base/b.h" \
		"these modules include each other in a circle:" \
		"  user/view/x.h includes user/view/y.h" \
		"  user/view/y.h includes user/view/x.h"
}

@test "two folders may not include each other, even if no modules do" {
	source_file user/trace/read/a.c user/trace/write/b.h
	source_file user/trace/write/c.c user/trace/read/d.h
	fails_with "these folders include each other in a circle:" \
		"  user/trace/read/a.c includes user/trace/write/b.h" \
		"  user/trace/write/c.c includes user/trace/read/d.h"
}

@test "a folder and its sub-folder may not include each other" {
	source_file arch/table.c arch/cpu/ops.h
	source_file arch/cpu/ops.h arch/types.h
	fails_with "these folders include each other in a circle:" \
		"  arch/cpu/ops.h includes arch/types.h" \
		"  arch/table.c includes arch/cpu/ops.h"
}

@test "a layer may not include a later one" {
	source_file schema/ring.h user/base/text.h
	fails_with "schema/ring.h includes user/base/text.h, but schema may not include from user/base"
}

@test "a folder that is in no layer is refused" {
	source_file user/misc/a.c user/base/text.h
	fails_with "user/misc/a.c includes user/base/text.h, but user/misc may not include from user/base"
}

@test "a view may not include the recorder, even a part in an earlier layer" {
	source_file user/view/a.c user/proc/maps.h
	fails_with "user/view/a.c includes user/proc/maps.h, but user/view may not include from user/proc"
}

@test "the recorder may not include a view" {
	source_file user/record/a.c user/view/report.h
	fails_with "user/record/a.c includes user/view/report.h, but user/record may not include from user/view"
}

@test "a folder may have 20 modules and no more" {
	modules user/plan/part 20
	passes
	modules user/plan/part 21
	fails_with "user/plan has 21 modules, and 20 is the limit; give it sub-folders"
}

@test "a sub-folder that sorts among a folder's modules does not hide that it is crowded" {
	modules user/plan/a 11
	modules user/plan/middle/part 1
	modules user/plan/z 10
	fails_with "user/plan has 21 modules, and 20 is the limit; give it sub-folders"
}

@test "only arch/ may test for a CPU" {
	echo '#ifdef __x86_64__' >arch/cpu.c
	passes
	echo '#if defined(__aarch64__)' >user/base/cpu.c
	fails_with "user/base/cpu.c:1:#if defined(__aarch64__)" "a test for a CPU belongs in arch/"
}

@test "a folder named arch elsewhere may not test for a CPU" {
	mkdir user/base/arch
	echo '#ifdef __arm__' >user/base/arch/cpu.c
	fails_with "user/base/arch/cpu.c:1:#ifdef __arm__" "a test for a CPU belongs in arch/"
}
