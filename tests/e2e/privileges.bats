#!/usr/bin/env bats
# Recording without root, who owns a trace, and a target's files as untrusted input.

load common
load recording
load shop

unset DEBUGINFOD_URLS SUDO_UID SUDO_GID
USER_ID=54321
OTHER_ID=54322

# Other users cannot reach the directories that bats makes.
setup() {
	needs_root
	needs_bpf
	WORK=$(mktemp -d)
	chown "$USER_ID" "$WORK"
	chmod 755 "$WORK"
	cd "$WORK" || return
	cp "$BPUTRACE" bputrace
	build_shop
}

teardown() {
	((${#STARTED[@]} == 0)) || kill -KILL "${STARTED[@]}" 2>/dev/null || true
	[[ -z ${WORK:-} ]] || rm -rf "$WORK"
}

# become ID CAPABILITY,...: sets AS to a command prefix.
become() {
	local capabilities=-all${2:+,+${2//,/,+}}

	AS=(setpriv --reuid "$1" --regid "$1" --clear-groups --inh-caps "$capabilities"
		--ambient-caps "$capabilities")
}

grant() {
	PATH=$PATH:/usr/sbin setcap "$1=ep" bputrace
	become "$USER_ID"
}

start_shop_as() {
	become "$1"
	start_shop "${AS[@]}" ./shop forever
}

launches_and_attaches() {
	"${AS[@]}" ./bputrace record -F handle -D 4 ./shop
	same "$(tree)" "$HANDLE_TREE"
	same "$(stat -c '%u %a' bputrace.data)" "$USER_ID 700"
	attach_until "$HANDLE_TREE" "${AS[@]}" ./bputrace record -F handle -D 4 -p "$PID"
}

command_has_no_capabilities() {
	"${AS[@]}" ./bputrace record --no-libcall -D 1 grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status >held
	same "$(cut -f 2 held | uniq -c | xargs)" "4 0000000000000000"
}

@test "CAP_BPF and CAP_PERFMON are enough, and the command does not inherit them" {
	start_shop_as "$USER_ID"
	become "$USER_ID" bpf,perfmon
	launches_and_attaches
	command_has_no_capabilities
}

@test "file capabilities are enough, and the command does not inherit them" {
	start_shop_as "$USER_ID"
	grant cap_bpf,cap_perfmon
	launches_and_attaches
	command_has_no_capabilities
}

@test "the missing capability is named" {
	become "$USER_ID"
	fails_with 'recording needs CAP_BPF and CAP_PERFMON; *' "${AS[@]}" ./bputrace record ./shop
	become "$USER_ID" bpf
	fails_with 'recording needs CAP_PERFMON; *' "${AS[@]}" ./bputrace record ./shop
	become "$USER_ID" perfmon
	fails_with 'recording needs CAP_BPF; *' "${AS[@]}" ./bputrace ./shop
	[[ ! -e bputrace.data ]]
}

@test "another user's process needs CAP_SYS_PTRACE" {
	start_shop_as "$OTHER_ID"
	become "$USER_ID" bpf,perfmon
	fails_with '*; *grant CAP_SYS_PTRACE' "${AS[@]}" ./bputrace record -p "$PID"
	become "$USER_ID" bpf,perfmon,sys_ptrace
	attach_until "$HANDLE_TREE" "${AS[@]}" ./bputrace record -F handle -D 4 -p "$PID"
}

@test "another user's private library needs CAP_DAC_READ_SEARCH" {
	chown "$OTHER_ID" libstore.so
	chmod 700 libstore.so
	start_shop_as "$OTHER_ID"
	become "$USER_ID" bpf,perfmon,sys_ptrace
	fails_with '*libstore.so*; *grant CAP_DAC_READ_SEARCH' "${AS[@]}" ./bputrace record -p "$PID"
	become "$USER_ID" bpf,perfmon,sys_ptrace,dac_read_search
	attach_until "$HANDLE_TREE" "${AS[@]}" ./bputrace record -F handle -D 4 -p "$PID"
}

@test "a deleted library needs CAP_CHECKPOINT_RESTORE, and a deleted program nothing more" {
	start_shop_as "$USER_ID"
	rm shop
	become "$USER_ID" bpf,perfmon
	attach_until "$HANDLE_TREE" "${AS[@]}" ./bputrace record -F handle -D 4 -p "$PID"
	rm libstore.so
	fails_with '*libstore.so (deleted)*; *grant CAP_CHECKPOINT_RESTORE' \
		"${AS[@]}" ./bputrace record -p "$PID"
	become "$USER_ID" bpf,perfmon,checkpoint_restore
	attach_until "$HANDLE_TREE" "${AS[@]}" ./bputrace record -F handle -D 4 -p "$PID"
}

@test "under sudo the caller owns the trace, and nobody else can read it" {
	umask 0
	SUDO_UID=$USER_ID SUDO_GID=$OTHER_ID ./bputrace record -F handle -D 4 ./shop
	same "$(find bputrace.data -printf '%y %U:%G %m\n' | sort -u)" \
		"d $USER_ID:$OTHER_ID 700"$'\n'"f $USER_ID:$OTHER_ID 600"
	become "$USER_ID"
	same "$("${AS[@]}" ./bputrace replay --no-event | as_tree)" "$HANDLE_TREE"
	become "$OTHER_ID"
	fails_with '*bputrace.data: Permission denied; read it as the user*' "${AS[@]}" ./bputrace replay
}

@test "another user's trace is left alone" {
	./bputrace record -F handle -D 4 ./shop
	become "$USER_ID" bpf,perfmon
	fails_with '*bputrace.data: Permission denied; *-d' "${AS[@]}" ./bputrace record ./shop
	same "$(tree)" "$HANDLE_TREE"
}

@test "plan needs no privileges" {
	start_shop_as "$USER_ID"
	"${AS[@]}" ./bputrace plan -F handle -D 4 ./shop | grep -q parse
	"${AS[@]}" ./bputrace plan -F handle -D 4 -p "$PID" | grep -q parse
}

@test "doctor reports what is held and what is missing" {
	run -0 ./bputrace doctor
	[[ $output != *MISSING* && $output == *"ok "*lockdown* ]]

	become "$USER_ID" bpf
	run -1 "${AS[@]}" ./bputrace doctor
	same "$(awk '$2 ~ /^CAP_(BPF|PERFMON|SYS_PTRACE)$/ { print $1 }' <<<"$output" | xargs)" \
		"ok MISSING limited"

	# The remedy that it prints works.
	grant "$(sed -nE 's/^ *setcap (.*)=ep .*/\1/p' <<<"$output")"
	run -0 "${AS[@]}" ./bputrace doctor
	[[ $output != *MISSING* && $output != *"limited  CAP"* ]]
}

# Starts the stripped shop in ./jail, with a debuglink of this name.
start_jailed() {
	mkdir -p jail
	gcc -O1 -fno-inline -static "$PROGRAMS"/shop{,_store}.c -o shop
	split_debug shop
	# The name is padded to four bytes, and a checksum follows.
	{ printf %s "$1" && head -c $((8 - ${#1} % 4)) /dev/zero; } >debuglink
	objcopy --add-section .gnu_debuglink=debuglink shop jail/shop
	start_shop env PATH="$PATH:/usr/sbin" chroot jail /shop forever
}

finds_no_symbols() {
	fails_with '-F handle matches no function; *' timeout 60 ./bputrace record -F handle -p "$PID"
}

@test "a debuglink with a path in it is not followed" {
	start_jailed ../shop.debug
	cp shop.debug jail
	finds_no_symbols
}

@test "a link to a debug file stays inside the target's root, and a FIFO is not opened" {
	start_jailed symbols
	ln -s "$PWD/shop.debug" jail/symbols
	finds_no_symbols
	ln -sf ../shop.debug jail/symbols
	finds_no_symbols
	mkfifo jail/shop.debug
	finds_no_symbols
	rm jail/shop.debug
	cp shop.debug jail
	./bputrace plan -F handle -p "$PID" | grep -q parse
}

@test "a target's names stay inside the trace directory, as text" {
	objcopy --redefine-sym parse=$'../../x\n0 T \e[2J' shop $'..\n..'
	mkdir out
	./bputrace record -d out/trace -F handle -D 2 $'./..\n..'
	same "$(ls -A out)" trace
	same "$(tree -d out/trace)" $'handle\n  ../../x\\x0a0 T \\x1b[2J\n  scale_plain'
}

@test "a link is not followed to or out of the trace directory" {
	mkdir elsewhere
	ln -s elsewhere bputrace.data
	fails_with 'bputrace.data exists and is not a trace*' ./bputrace record ./shop
	fails_with 'bputrace.data exists and is not a trace*' ./bputrace record -d bputrace.data/ ./shop
	rm bputrace.data

	echo kept >elsewhere/file
	start_shop ./shop forever
	start ./bputrace record -F handle -D 4 -p "$PID" 2>said
	eventually has_tree "$HANDLE_TREE"
	ln -sf "$PWD/elsewhere/file" "bputrace.data/${STARTED[0]}.dat"
	wait "$PID" || echo "status $?" >>said
	[[ $(<said) == *"cannot write bputrace.data/"*"status 1" ]]
	same "$(cat elsewhere/*)" kept
}

@test "a truncated program is refused" {
	local size

	for size in 4 63 64 500 4200 8300; do
		head -c "$size" shop >short
		chmod +x short
		fails_with "*/short is*; *" ./bputrace record ./short
	done
	[[ ! -e bputrace.data ]]
}

@test "a program keeps its setuid, setgid and capabilities, and what was not traced is said" {
	build job.c
	for kind in setuid setgid capable; do
		install -o "$OTHER_ID" -g "$OTHER_ID" job "$kind"
	done
	chmod u+s setuid
	chmod g+s setgid
	PATH=$PATH:/usr/sbin setcap cap_net_raw=ep capable
	printf '#!%s privileges\n' "$PWD/setuid" >script
	chmod +x script
	grant cap_bpf,cap_perfmon
	plain=$("${AS[@]}" ./job privileges)
	for command in ./setuid ./setgid ./capable ./script; do
		expected=$("${AS[@]}" "$command" privileges)
		[[ $expected != "$plain" ]]
		for how in "-F main -D 1" -g "-F main -D 1 sh -c \"\$@\" -"; do
			read -ra words <<<"$how"
			same "$("${AS[@]}" ./bputrace record "${words[@]}" "$command" privileges 2>summary)" "$expected"
			"${AS[@]}" ./bputrace info | grep -q "not traced.* ${command#./}, so that it could keep its"
		done
	done
	grant cap_bpf,cap_perfmon,cap_sys_ptrace,cap_dac_read_search
	same "$("${AS[@]}" ./bputrace record -F main -D 1 ./setuid privileges 2>summary)" "$("${AS[@]}" ./setuid privileges)"
	same "$(tree)$(remarks | sed '/setuid is traced with uprobes alone/d')" main
}

@test "a command gets the variables that the C library hides from a bputrace with capabilities" {
	grant cap_bpf,cap_perfmon
	variables=(env -i "PATH=$PATH" LD_LIBRARY_PATH=/opt/lib TMPDIR=/var/tmp)
	same "$("${AS[@]}" "${variables[@]}" ./bputrace record -F main -D 1 env)" "$("${variables[@]}" env)"
}

@test "no ptrace is left after a fork that fails" {
	build job.c
	grant cap_bpf,cap_perfmon
	same "$("${AS[@]}" ./bputrace record -F main -D 1 ./job fail)" "$("${AS[@]}" ./job fail)"
}

# script_rights COMMAND...: records with a script that prints what it has.
script_rights() {
	cat >rights.py <<-'END'
		import os
		def uftrace_end():
		    status = dict(line.split(":", 1) for line in open("/proc/self/status"))
		    capabilities = [int(status["Cap" + kind], 16) for kind in ("Inh", "Prm", "Eff", "Amb")]
		    descriptors = [fd for fd in range(1000) if os.path.lexists(f"/proc/self/fd/{fd}")]
		    print("rights", {*os.getresuid(), *os.getresgid()}, os.getgroups(), max(capabilities), descriptors)
	END
	PATH=/usr/bin "$@" record -S rights.py -F handle ./shop | grep -o 'rights.*'
	rm -rf bputrace.data
}

@test "a script has only the rights of its user, under sudo, capabilities and setuid" {
	local plain="rights {$USER_ID} [] 0 [0, 1, 2, 3]"
	local sudo=(setpriv --groups 0 env "SUDO_UID=$USER_ID" "SUDO_GID=$USER_ID")

	same "$(script_rights "${sudo[@]}" ./bputrace)" "$plain"
	install -m 600 rights.py private.py
	fails_with 'cannot read private.py: Permission denied; *' "${sudo[@]}" ./bputrace record -S private.py ./shop
	mkdir -m 700 private
	ln -s /usr/bin/python3 private
	fails_with 'scripts need python3*' "${sudo[@]}" PATH="$PWD/private" ./bputrace record -S rights.py ./shop

	become "$USER_ID" bpf,perfmon
	same "$(script_rights "${AS[@]}" ./bputrace)" "$plain"
	grant cap_bpf,cap_perfmon,cap_dac_read_search
	same "$(script_rights "${AS[@]}" ./bputrace)" "$plain"
	fails_with 'cannot read private.py: Permission denied; *' "${AS[@]}" ./bputrace record -S private.py ./shop

	# Only the test's own group can run this copy.
	install -m 6750 -g "$USER_ID" "$BPUTRACE" setuid
	same "$(script_rights "${AS[@]}" env "SUDO_UID=$OTHER_ID" ./setuid)" "$plain"
}
