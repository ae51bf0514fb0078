# shellcheck shell=bash
# tests/programs/shop.c and its library, for tests of how a program is deployed or refused.

# shellcheck disable=SC2034
HANDLE_TREE='handle
  parse
    store
      checksum
  scale_plain'

needs_root() {
	((EUID == 0)) || cannot_run "it needs root"
}

# build_shop [FLAG...]: makes ./shop and ./libstore.so.
build_shop() {
	local flags=(-O1 -fno-inline "$@")

	gcc "${flags[@]}" -shared -fPIC "$PROGRAMS/shop_store.c" -o libstore.so
	gcc "${flags[@]}" "$PROGRAMS/shop.c" -L. -lstore -Wl,-rpath,"\$ORIGIN" -o shop
}

# split_debug FILE: strips it, and leaves its symbols in FILE.debug.
split_debug() {
	objcopy --only-keep-debug "$1" "$1.debug"
	strip "$1"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# Starts a command that ends up running the shop, and sets PID.
start_shop() {
	rm -f ready
	start "$@" >ready
	eventually grep -q ready ready
}

# Whether some call of handle has been recorded with all of this tree.
has_tree() {
	[[ $(tree)$'\n' == *"$1"$'\n'* ]]
}

has_tree_or_ended() {
	has_tree "$1" || ! kill -0 "$PID" 2>/dev/null
}

# attach_until TREE COMMAND...: runs a recorder until bputrace.data holds TREE.
attach_until() {
	local PID

	rm -rf bputrace.data
	start "${@:2}"
	eventually has_tree_or_ended "$1" || tree | tail -n 20
	kill -TERM "$PID"
	wait "$PID"
	has_tree "$1"
}

# fails_with MESSAGE COMMAND...: it fails by itself, with one line that matches the glob.
fails_with() {
	local said status=0

	said=$("${@:2}" 2>&1 >printed) || status=$?
	echo "${*:2}: status $status: $said"
	((status == 1 || status == 2))
	[[ ! -s printed && $said != *$'\n'* && $said == *"; "* ]]
	# shellcheck disable=SC2053
	[[ $said == "bputrace: "$1 ]]
}
