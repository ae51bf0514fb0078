#!/usr/bin/env bats
# Binaries as they are deployed: in containers, replaced, linked in other ways, stripped.

load common
load recording
load shop

unset DEBUGINFOD_URLS

# records_handle [OPTION...] -- COMMAND...
records_handle() {
	record_unharmed -F handle -D 4 "$@"
	same "$(tree)" "$HANDLE_TREE"
}

attaches_to_handle() {
	attach_until "$HANDLE_TREE" "$BPUTRACE" record -F handle -D 4 -p "$@"
}

has_no_symbols() {
	run -1 "$BPUTRACE" plan -F handle "$@"
	[[ ${lines[-1]} == "bputrace: -F handle matches no function; "* ]]
}

# Moves the shop to /app of an image, and writes ./contain, which runs a command in it.
make_image() {
	needs_root
	mkdir -p base/{proc,host} layer/app merged
	ldd shop | grep -o '/\(usr/\)\?lib[^ ]*' | grep -v libstore |
		xargs cp --parents --dereference -t base
	mv shop* libstore.so* layer/app
	cat >contain <<-'END'
		#!/bin/sh -e
		[ $$ = 1 ] || exec unshare --pid --mount --kill-child "$0" "$@"
		mount -t overlay overlay -o lowerdir=layer:base merged
		mount -t proc proc merged/proc
		cd merged
		PATH=$PATH:/usr/sbin pivot_root . host
		exec "$@"
	END
	chmod +x contain
}

link_debug_files() {
	local file

	for file in shop libstore.so; do
		split_debug "$file"
		objcopy --add-gnu-debuglink="$file.debug" "$file"
	done
}

# name_of SYMBOL FILE: the name that it will have once FILE is stripped.
name_of() {
	printf '%s+0x%x' "$2" "0x$(nm "$2" | awk -v name="$1" '$3 == name { print $1 }')"
}

@test "a process in a container is attached to by the id that the host sees" {
	build_shop
	make_image
	start_shop ./contain /app/shop forever
	attaches_to_handle "$(pgrep -P "$PID")"
}

@test "a launched command is followed into a container" {
	build_shop
	make_image
	record_unharmed -F handle@shop -D 4 -- ./contain /app/shop
	same "$(tree)" "$HANDLE_TREE"
}

@test "debug files are found inside a container" {
	build_shop
	link_debug_files
	local id
	id=$(build_id libstore.so)
	mkdir -p "base/usr/lib/debug/.build-id/${id:0:2}"
	mv libstore.so.debug "base/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	make_image
	start_shop ./contain /app/shop forever
	attaches_to_handle "$(pgrep -P "$PID")"
}

@test "debug files are found inside a chroot" {
	build_shop
	link_debug_files
	make_image
	cp -r layer/app base
	start_shop env LD_LIBRARY_PATH=/app PATH="$PATH:/usr/sbin" chroot base /app/shop forever
	attaches_to_handle "$PID"
}

@test "bputrace launches and attaches inside a container, and records the ids seen there" {
	needs_root
	build_shop
	unshare --pid --mount-proc --kill-child "$BPUTRACE" record -F handle -D 4 ./shop
	same "$(tree)" "$HANDLE_TREE"
	# The keeper has the id before it.
	grep -q 'TASK .* tid=3 pid=3$' bputrace.data/task.txt

	start_shop unshare --pid --mount-proc --kill-child ./shop forever
	rm -r bputrace.data
	start nsenter --target "$(pgrep -P "$PID")" --pid --mount --wd="$PWD" \
		"$BPUTRACE" record -F handle -D 4 -p 1
	eventually has_tree "$HANDLE_TREE"
	grep -q 'TASK .* tid=1 pid=1$' bputrace.data/task.txt
}

@test "the /proc of another pid namespace is refused" {
	needs_root
	build_shop
	fails_with '/proc does not show*; mount*' unshare --pid --fork "$BPUTRACE" record ./shop
}

@test "deleted files are traced" {
	build_shop
	start_shop ./shop forever
	rm shop libstore.so
	attaches_to_handle "$PID"
	"$BPUTRACE" info | grep -q "exe image *: $PWD/shop\$"
}

@test "replaced files are traced as they were loaded" {
	build_shop
	start_shop ./shop forever
	rm shop libstore.so
	build_shop -O0 -Dparse=new_parse -Dchecksum=new_checksum
	attaches_to_handle "$PID"
}

@test "every way to link gives the same tree, launched and attached" {
	local flags

	for flags in -no-pie -fno-plt -Wl,-z,now -Wl,-z,noseparate-code '-fcf-protection -Wl,-z,ibtplt' \
		-fuse-ld=gold -fuse-ld=lld '-fuse-ld=lld -Wl,-z,now,--no-rosegment' \
		'-fuse-ld=lld -Wl,-z,max-page-size=0x200000'; do
		echo "with $flags"
		if [[ $flags == -no-pie ]]; then
			build_shop
			build shop.c -O1 -fno-inline -fno-pie -no-pie -L. -lstore -Wl,-rpath,"$PWD"
		else
			# shellcheck disable=SC2086
			build_shop $flags
		fi
		records_handle -- ./shop
		start_shop ./shop forever
		attaches_to_handle "$PID"
		kill "$PID"
		rm shop libstore.so
	done
}

@test "static executables are traced, launched and attached" {
	local flags

	for flags in -static -static-pie '-static -fuse-ld=lld'; do
		echo "with $flags"
		rm -f shop
		# shellcheck disable=SC2086
		build shop.c -O1 -fno-inline "$PROGRAMS/shop_store.c" $flags
		records_handle -- ./shop
		record_unharmed -- ./shop
		same "$(tree -F handle)" "$HANDLE_TREE"
		start_shop ./shop forever
		attaches_to_handle "$PID"
		kill "$PID"
	done
}

@test "an IFUNC is chosen by its own name, or by that of the version that runs" {
	build_shop
	record_unharmed -F scale_plain -- ./shop
	same "$(tree)" scale_plain
	record_unharmed -F scale -- ./shop
	same "$(tree)" scale
}

@test "a library's IFUNC keeps the name that its caller used" {
	local flags

	echo 'int main(int, char **argv) { return __builtin_strlen(*argv); }' >length.cc
	for flags in -Wl,-z,lazy -fno-plt; do
		g++ length.cc $flags -o length
		record_unharmed -F main -D 2 -- ./length
		same "$(tree)" $'main\n  strlen'
		record_unharmed -F strlen -- ./length
		same "$(tree)" strlen
	done
}

@test "a view does not repeat what the recorder's notes say is incomplete" {
	build_shop -fno-asynchronous-unwind-tables
	"$BPUTRACE" record -F main -D 2 ./shop
	run -0 --separate-stderr "$BPUTRACE" report
	# shellcheck disable=SC2154
	[[ ${stderr_lines[0]} == *"no call frame information"* ]]
	same "${stderr_lines[*]:1}" "bputrace: figures with ! include incomplete calls (children unseen)"
}

@test "source lines come from the debug file" {
	build_shop -g
	link_debug_files
	"$BPUTRACE" record -F handle -D 4 --srcline ./shop
	"$BPUTRACE" replay --srcline | grep "checksum.*shop_store.c:$(grep -n 'int checksum' "$PROGRAMS/shop_store.c" | cut -d : -f 1) "
}

@test "paths with spaces give a trace that uftrace reads too" {
	needs_command uftrace
	build_shop
	mkdir "my apps"
	mv libstore.so "my apps"
	mv shop "my apps/the \"best\" shop"
	records_handle -- "my apps/the \"best\" shop"
	same "$(uftrace replay --no-event -d bputrace.data | as_tree)" "$HANDLE_TREE"
	start_shop "my apps/the \"best\" shop" forever
	attaches_to_handle "$PID"
	[[ $(uftrace replay --no-event -d bputrace.data | as_tree) == *"$HANDLE_TREE"* ]]
}

@test "a debuglink leads beside the file and into .debug, with or without a build id" {
	local style

	for style in sha1 none; do
		build_shop -Wl,--build-id=$style
		link_debug_files
		mkdir -p .debug
		mv libstore.so.debug .debug
		records_handle -- ./shop
	done
}

@test "the debug file of another build is not used" {
	local style

	mkdir symbols
	for style in sha1 none; do
		build_shop -O0 -Wl,--build-id=$style
		objcopy --only-keep-debug shop other.debug
		build_shop -Wl,--build-id=$style
		link_debug_files
		cp other.debug symbols/shop.debug
		mv other.debug shop.debug
		has_no_symbols ./shop
		same "${lines[0]}" "bputrace: $PWD/shop.debug is for another build of shop and is not used"
		has_no_symbols --with-syms symbols ./shop
		[[ ${lines[0]} == "bputrace: symbols/shop.debug is for another build"* ]]
	done
}

@test "MiniDebugInfo names functions" {
	local file

	build_shop
	for file in shop libstore.so; do
		split_debug "$file"
		xz "$file.debug"
		objcopy --add-section .gnu_debugdata="$file.debug.xz" "$file"
	done
	records_handle -- ./shop
}

@test "debuginfod is asked only when DEBUGINFOD_URLS is set, and its answer is checked" {
	build_shop
	split_debug shop
	build one_file_server.c
	start ./one_file_server shop.debug >requests
	eventually test -s requests
	local url
	url=http://127.0.0.1:$(<requests)
	export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1

	has_no_symbols ./shop
	[[ ! -e cache && $(wc -l <requests) == 1 ]]
	DEBUGINFOD_URLS=$url records_handle -- ./shop
	same "$(tail -n +2 requests)" "GET /buildid/$(build_id shop)/debuginfo HTTP/1.1"
	build_shop -O0
	strip shop
	DEBUGINFOD_URLS=$url has_no_symbols ./shop
	[[ ${lines[0]} == *"debuginfod is for another build"* ]]
}

@test "--with-syms takes unstripped copies, debug files and the .sym files of uftrace" {
	needs_command uftrace
	build_shop
	mkdir "my symbols"
	uftrace record --force --no-libcall -d uftrace.data ./shop
	cp shop "my symbols"
	strip shop
	split_debug libstore.so
	mv libstore.so.debug "my symbols"
	records_handle --with-syms "my symbols" -- ./shop
	records_handle --with-syms uftrace.data -- ./shop
}

@test "without symbols, functions get names that -F takes back" {
	build_shop
	local handle parse checksum expected
	handle=$(name_of handle shop) parse=$(name_of parse shop)
	checksum=$(name_of checksum libstore.so)
	expected=$(printf '%s\n' "$handle" "  $parse" "    store" "      $checksum")
	strip shop libstore.so

	record_unharmed -F "$handle" -D 4 -- ./shop
	same "$(tree | head -n 4)" "$expected"
	record_unharmed -F "$checksum" -- ./shop
	same "$(tree)" "$checksum"
	record_unharmed -- ./shop
	same "$(count_calls "main/$handle/$parse/store")" 1
	start_shop ./shop forever
	attach_until "$expected" "$BPUTRACE" record -F "$handle" -D 4 -p "$PID"
}

@test "main is found from the entry point of a stripped program" {
	local flags handle

	for flags in -pie -no-pie -static -static-pie -fuse-ld=lld '-no-pie -fuse-ld=lld' \
		'-no-pie -Wl,--no-relax' '-pie -Wl,--no-relax' '-fuse-ld=lld -Wl,--no-relax'; do
		echo "with $flags"
		# shellcheck disable=SC2086
		build shop.c -O1 -fno-inline "$PROGRAMS/shop_store.c" $flags
		handle=$(name_of handle shop)
		strip shop
		record_unharmed -F main -D 2 -- ./shop
		same "$(tree | head -n 2)" "main"$'\n'"  $handle"
	done
}

@test "a program without section headers is traced" {
	build_shop
	local handle
	handle=$(name_of handle shop)
	# e_shoff, then e_shnum and e_shstrndx
	dd if=/dev/zero of=shop bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=shop bs=1 seek=60 count=4 conv=notrunc status=none
	record_unharmed -F main -D 2 -- ./shop
	same "$(tree | head -n 2)" "main"$'\n'"  $handle"
}
