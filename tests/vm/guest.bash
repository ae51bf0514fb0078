# shellcheck shell=bash
# For tests that record in a guest. They run on the host, which compiles and reads traces, and
# `guest` does the rest. tests/vm/README.md tells how to write one.

# shellcheck source=../e2e/recording.bash
source "$ROOT/tests/e2e/recording.bash"
# shellcheck source=../e2e/service.bash
source "$ROOT/tests/e2e/service.bash"

GUEST_TIMEOUT=${GUEST_TIMEOUT:-240}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# cross_build SOURCE [FLAG...]: `build` for the guest. On armhf that is ARM code, unless -mthumb follows.
cross_build() {
	local compiler=gcc mode=()

	[[ $1 == *.c ]] || compiler=g++
	[[ $GUEST != armhf ]] || mode=(-marm)
	COMPILER=$TRIPLE-$compiler build "$1" "${mode[@]}" "${@:2}"
}

# Waits for the guest to write a file. In a shell of its own, since bats makes every command costly.
await_guest() {
	timeout $((GUEST_TIMEOUT + 60)) bash -s -- "$@" <<-'END' && return
		exec {silence}<> <(:)
		until test "$@"; do
			kill -0 "$GUEST_QEMU" 2>/dev/null || exit
			read -rt 0.05 -u "$silence"
		done
		exit 0
	END
	echo "the $GUEST guest does not answer; its console ends:" >&2
	tail -n 40 "$GUEST_SHARE/console" >&2
	kill "$GUEST_QEMU" 2>/dev/null
	return 125
}

# The caller's functions and a call of one, less the functions of bats itself.
guest_script() {
	local functions

	mapfile -t functions < <(compgen -A function | grep -vE '^(bats_|test_|run$|load$|skip$)')
	declare -f "${functions[@]}"
	declare -p GUEST GUEST_TIMEOUT
	cat <<-'END'
		BPUTRACE=/usr/local/bin/bputrace STARTED=() PATIENCE=$GUEST_TIMEOUT
		set -eE
		trap 'echo "failed in the guest: $BASH_COMMAND" >&2' ERR
		trap teardown EXIT
	END
	# A command's status is the caller's to judge, while a function stops at its first failure.
	declare -F -- "$1" >/dev/null || printf 'exec '
	printf '%q ' "$@"
}

# guest COMMAND [ARGUMENT...]: runs a program or a shell function in the guest, in a copy of this
# directory. Its output, its status and the files that it writes come back.
guest() {
	local job name

	job=$(mktemp -d -p "$GUEST_SHARE")
	echo "$PWD" >"$job/directory"
	guest_script "$@" >"$job/script"
	tar -cf "$job/sent.tar" --mtime=@0 --owner=0 --group=0 .
	await_guest -e "$GUEST_SHARE/up" || return
	echo "${job##*/} $GUEST_TIMEOUT" >"$GUEST_SHARE/keyboard"
	await_guest -s "$job/status" || return
	while read -r name; do
		[[ ! -d $name ]] || rm -r "./$name"
	done <"$job/changed"
	tar -xmf "$job/returned.tar" --no-same-owner
	rm "$job"/*.tar
	cat "$job/stdout"
	cat "$job/stderr" >&2
	return "$(<"$job/status")"
}
