#!/usr/bin/env bats
# Source lines and values from every form of DWARF, and a note in the trace where there are none.

load common
load recording
load values

EXPECTED='main(1, ADDRESS) { /* described.cc:37 */
  number::plus(ADDRESS, 2) = 3; /* described.cc:19 */
  shapes::after_pair(pair{...}, GREEN, 7) = 10; /* described.cc:29 */
  in_c("hi", CALM) = 107; /* described_part.c:6 */
} = 0; /* main */'

# compile COMPILER [FLAG...]: makes ./described.
compile() {
	rm -f ./*.dw[op]
	"$1" -O2 -g "${@:2}" -c "$PROGRAMS/described.cc" "$PROGRAMS/described_part.c"
	"$1" -O2 -g "${@:2}" -Wno-unused-command-line-argument described.o described_part.o -o described
}

record() {
	"$BPUTRACE" record --srcline -a -A in_c@arg1/s,arg2/e:mood --no-libcall -F main "$@" ./described 2>summary
}

shown() {
	calls --srcline | sed -E 's, +/\* [^ ]*/, /* ,'
}

described_whole() {
	record "$@"
	same "$(shown)" "$EXPECTED"
	same "$(remarks)" ""
}

# noted TEXT: it was said once while recording, views repeat it, and the trace counts as incomplete.
noted() {
	cat summary
	same "$(grep -cF -- "$1" summary)" 1
	"$BPUTRACE" info 2>&1 | grep -F -- "$1"
	"$BPUTRACE" report 2>&1 | grep -F -- "$1"
	run -3 "$BPUTRACE" report --strict
	[[ $output == *"names or values missing"* ]]
}

each_form() {
	for flags in "${@:2}"; do
		echo "$1 $flags"
		# shellcheck disable=SC2086
		compile "$1" $flags
		described_whole
	done
}

COMMON=(-gdwarf-{2,3,4,5} -gdwarf64 -gz -fdebug-types-section{," -gdwarf-4"}
	-gsplit-dwarf{," -gdwarf-4"," -fdebug-types-section"} "-ffunction-sections -fno-plt")

@test "gcc's forms of DWARF give the same lines and values" {
	each_form gcc "${COMMON[@]}" -flto -gz=zlib-gnu "-gsplit-dwarf -gz"
}

@test "clang's forms of DWARF give the same lines and values" {
	each_form clang "${COMMON[@]}" "-O0 -flto -fuse-ld=lld" -gsplit-dwarf=single
}

@test "zstd sections are read, also in a debug file beside a program that kept its symbols" {
	compile gcc
	objcopy --compress-debug-sections=zstd --remove-section=.debug_aranges described
	described_whole
	same "$(calls -L described_part.c)" 'in_c("hi", CALM) = 107;'
	objcopy --only-keep-debug --compress-debug-sections=zstd described described.debug
	objcopy --strip-debug --add-gnu-debuglink=described.debug described
	described_whole
}

@test "split DWARF is found in a package and in --with-syms" {
	for flags in "gcc -gdwarf-4" "clang -gdwarf-5"; do
		# shellcheck disable=SC2086
		compile $flags -gsplit-dwarf
		mkdir -p moved
		mv ./*.dwo moved
		described_whole --with-syms moved
		packer=dwp
		[[ $flags == gcc* ]] || packer=llvm-dwp
		needs_command $packer
		$packer -o described.dwp moved/*.dwo
		described_whole
	done
}

@test "a .dwo that is missing, a FIFO or of another build is noted, and the lines remain" {
	compile gcc -gsplit-dwarf
	mv described_part.dwo described.dwo
	record
	noted "described.dwo is damaged or for another build"
	rm described.dwo
	mkfifo described.dwo
	record
	noted "described.dwo is missing"
	shown | grep -F 'shapes::after_pair(); /* described.cc:30 */'
}

@test "what dwz moved to a shared file is read, or noted as missing" {
	needs_command dwz
	compile gcc
	cp described other
	dwz -m shared.debug described other
	described_whole
	rm shared.debug
	mkfifo shared.debug
	record
	noted "dwz moved a part to shared.debug, which is missing"
}

@test "line tables alone give lines, and a note that values are missing" {
	for flags in "gcc -g1" "clang -gline-tables-only"; do
		# shellcheck disable=SC2086
		compile $flags
		record
		noted "described has debug information without types"
		shown | grep -E 'shapes::after_pair\(\); /\* described.cc:(29|30) '
	done
}

@test "absent and damaged debug information are noted" {
	compile gcc -g0
	record
	noted "described has no debug information, so its functions have no source lines"
	noted "described has no debug information, so most of its functions have no values"
	compile gcc
	printf '\20\0\0\0\77\0%016d' 0 >damaged
	objcopy --update-section .debug_info=damaged described
	record
	noted "debug information of described"
}

@test "stripped functions, a debug file of another build and idle patterns are noted" {
	compile gcc -O1
	objcopy --only-keep-debug described described.debug
	compile gcc
	objcopy --strip-all --add-gnu-debuglink=described.debug described
	"$BPUTRACE" record -F main -R nothing@retval -E no:event ./described 2>summary
	noted "described.debug is for another build"
	noted "functions of described have no symbols"
	noted "-R 'nothing@retval' matched no traced function"
	noted "-E 'no:event' matched no event"
}

@test "Rust and Go have source lines, and a note that -a cannot serve them" {
	needs_command rustc
	needs_command go
	for split in off unpacked packed; do
		rustc -g -C split-debuginfo=$split "$PROGRAMS/odd_names.rs"
		"$BPUTRACE" record --srcline -a -F odd_names::größe -D 1 ./odd_names 2>summary
		same "$(shown)" 'odd_names::größe(); /* odd_names.rs:22 */'
		noted "the Rust functions of odd_names"
	done
	GOCACHE=${GOCACHE:-$BATS_SUITE_TMPDIR/go} go build "$PROGRAMS/odd_names.go"
	"$BPUTRACE" record --srcline -a -F main.work ./odd_names 2>summary
	same "$(shown)" 'main.work(); /* odd_names.go:17 */'
	noted "the Go functions of odd_names"
}

@test "the samples of a stripped program are noted" {
	echo 'static volatile long sum; static void spin(void) { while (sum < 200000000) sum++; } int main(void) { spin(); }' |
		gcc -s -x c - -o stripped
	"$BPUTRACE" record -g ./stripped 2>summary
	noted "functions of stripped have no symbols"
}
