# shellcheck shell=bash
# Drives tests/programs/service.c and a bputrace attached to it.

has_lines() {
	(($(wc -l <"$1") >= $2))
}

serve() {
	exec ./service <"$1.in" >"$1.out"
}

# start_service [NAME]: sets SERVICE to its pid.
start_service() {
	local name=${1:-service} input

	[[ -e service ]] || build service.c
	mkfifo "$name.in"
	: >"$name.out"
	# Held open, so that the service never reads an end of file.
	# shellcheck disable=SC2034
	exec {input}<>"$name.in"
	start serve "$name"
	SERVICE=$PID
	eventually has_lines "$name.out" 1
}

# tell COMMAND [NAME]: returns once the service has answered.
tell() {
	local name=${2:-service} before

	before=$(wc -l <"$name.out")
	echo "$1" >"$name.in"
	eventually has_lines "$name.out" $((before + 1))
}

trace_shows() {
	"$BPUTRACE" replay "${@:2}" 2>/dev/null | grep -q -- "$1"
}

# Records the service until detach. Sets TRACER.
attach() {
	rm -f summary
	start "$BPUTRACE" record -p "$SERVICE" "$@" 2>summary
	TRACER=$PID
	eventually grep -qs "^bputrace: recording" summary
}

detach() {
	kill -"${1:-INT}" "$TRACER"
	wait "$TRACER"
	cat summary >&2
}

# A checksum of the code that a process has mapped from files.
code_checksum() {
	local range permissions inode start end

	while read -r range permissions _ _ inode _; do
		[[ $permissions == r-xp && $inode != 0 ]] || continue
		start=$((16#${range%-*})) end=$((16#${range#*-}))
		dd if="/proc/$1/mem" bs=4096 skip=$((start / 4096)) count=$(((end - start) / 4096)) status=none
	done <"/proc/$1/maps" | cksum
}

has_code() {
	[[ $(code_checksum "$1") == "$2" ]]
}
