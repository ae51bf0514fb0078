#!/usr/bin/env bats
# -k: system calls and page faults in the tree, and the kernel's functions in samples.

load common
load recording
load service

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build kernel_calls.c -fno-optimize-sibling-calls -Wl,-z,now
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_bpf
	cp "$BATS_FILE_TMPDIR/kernel_calls" .
}

# lines [REPLAY OPTION...]: the calls without their times, and with N for each descriptor.
lines() {
	"$BPUTRACE" replay --no-event --no-sample -f none -N page_fault "$@" 2>/dev/null |
		sed -E 's/\([0-9]+, "/(N, "/; s/(sys_(openat|accept)\(.*\) = )[0-9]+/\1N/; /^$/d'
}

calls_of() {
	"$BPUTRACE" report --format=json 2>/dev/null | jq -s --arg name "$1" '[.. | objects | select(.function == $name) | .calls] | add // 0'
}

@test "a system call lies beneath the function that made it, with its arguments and its result" {
	for engine in stub uprobe; do
		record_unharmed -k --engine=$engine -- ./kernel_calls files
		same "$(lines -F save)" 'save() {
  open() {
    sys_openat(-100, "notes \"1\".txt", O_TRUNC|O_CREAT|O_WRONLY) = N;
  } /* open */
  write() {
    sys_write(N, "notes \"1\".txt", 5) = 5;
  } /* write */
  lseek() {
    sys_lseek(N, "notes \"1\".txt", 5000000000, SEEK_SET) = 5000000000;
  } /* lseek */
  close() {
    sys_close(N, "notes \"1\".txt") = 0;
  } /* close */
} /* save */'
		same "$(lines -F miss -F sys_unknown | grep -o 'sys_.*')" "sys_access(\"/none\", 4) = -ENOENT;
sys_access(<unavailable at 0x8>, 4) = -EFAULT;
sys_access(\"$(printf 'x%.0s' {1..256})...\", 4) = -ENAMETOOLONG;
sys_unknown(999) = -ENOSYS;"
		same "$(remarks)" ""
	done
}

@test "a socket shows its peer" {
	"$BPUTRACE" record -k -F talk --no-libcall ./kernel_calls sockets >ports
	read -r server client <ports
	same "$(lines | grep -o 'sys_.*')" "sys_connect(N, \"tcp\", \"127.0.0.1:$server\") = 0;
sys_accept(N, \"tcp :$server\") = N;
sys_write(N, \"tcp 127.0.0.1:$server\", 4) = 4;
sys_read(N, \"tcp 127.0.0.1:$client\", 8) = 4;
sys_connect(N, \"unix\", \"shop.sock\") = 0;
sys_accept(N, \"unix shop.sock\") = N;
sys_write(N, \"unix shop.sock\", 4) = 4;
sys_read(N, \"unix shop.sock\", 8) = 4;"
}

@test "without BTF a descriptor is only a number" {
	BPUTRACE_WITHOUT=btf "$BPUTRACE" record -k -F save --no-libcall ./kernel_calls files
	[[ $(lines) == *'sys_openat(-100, "notes \"1\".txt", '*'sys_write('[0-9]', 5) = 5;'* ]]
}

sleeps_in_open() {
	[[ $(<"/proc/$1/wchan") == @(wait_for_partner|fifo_open) ]]
}

find_child() {
	TAR=$(pgrep -x -P "$(pgrep -x -P "$1" probe-keeper)" tar)
}

# strace attaches while tar waits for its list, which restarts that call. Both count from there on.
compare_with_strace() {
	local strace

	eventually sleeps_in_open "$TAR"
	start strace -c -U name,calls,errors -o strace.out -p "$TAR" 2>strace.err
	strace=$PID
	eventually grep -qs attached strace.err
	eventually sleeps_in_open "$TAR"
	printf '%s\n' "$ROOT/user" missing >list
	wait "$strace"
	wait "$TRACER" || true
	cat summary >&2
	same "$("$BPUTRACE" replay -F .@kernel -N 'page_fault;sys_exit_group' --no-event --no-sample -f none |
		awk '!begun { begun = /-ERESTARTSYS/; next }
			match($0, /^sys_[a-z0-9_]+/) { name = substr($0, 5, RLENGTH - 4); calls[name]++; errors[name] += / = -E[A-Z]+;$/ }
			END { for (name in calls) print name, calls[name], errors[name] }' | sort)" \
		"$(awk '$2 ~ /^[0-9]+$/ && $1 != "total" { print $1, $2, $3 + 0 }' strace.out | sort)"
	(($(awk '$1 == "total" { print $2 }' strace.out) > 2000))
}

@test "counts and errors equal strace's on the same run of tar, launched with either engine" {
	needs_command strace
	mkfifo list
	for engine in stub uprobe; do
		start "$BPUTRACE" record -k --engine=$engine tar -cf out.tar -T list 2>summary
		TRACER=$PID
		eventually find_child "$TRACER"
		compare_with_strace
		[[ $engine == uprobe ]] || grep -qE '^ENGINES [1-9][0-9]* [0-9]+ [1-9]' bputrace.data/bputrace.txt
		# Setting up the stubs takes system calls, which are not the program's.
		same "$(calls_of sys_memfd_create)" 0
		rm strace.err
	done
}

@test "they do so too after an attach, which finds the call that a thread sleeps in" {
	needs_command strace
	mkfifo list
	start tar -cf out.tar -T list 2>/dev/null
	SERVICE=$PID TAR=$PID
	eventually sleeps_in_open "$TAR"
	attach -k --max-overhead=off
	compare_with_strace
	"$BPUTRACE" replay --no-sample -f none | grep -m 1 -A 2 sys_ >first
	[[ $(<first) == *'sys_openat(-100, "list", O_RDONLY) {'*linux:schedule*'= -ERESTARTSYS;'*'began earlier'* ]]
}

@test "a fork, an exec and an exit each end" {
	"$BPUTRACE" record -k ./kernel_calls spawn
	read -r parent child < <(sed -nE 's/^FORK .* pid=([0-9]+) ppid=([0-9]+)/\2 \1/p' bputrace.data/task.txt)
	spawning=(-F 'sys_clone;sys_execve;sys_wait4;sys_exit_group')
	same "$(lines "${spawning[@]}" --tid "$parent" | sed -E 's/0x[0-9a-f]+/FLAGS/')" "sys_clone(FLAGS) = $child;
sys_wait4(-1) = $child;
sys_exit_group(0);"
	same "$(lines "${spawning[@]}" --tid "$child")" 'sys_execve("./kernel_calls") = 0;
sys_exit_group(0);'
	needs_command uftrace
	same "$(uftrace replay -d bputrace.data --no-pager | grep -c sys_exit_group)" 2
}

@test "the filters, the triggers and the views take system calls as they take functions" {
	"$BPUTRACE" record -k -F save -N sys_lseek -H close -D 2 ./kernel_calls files
	same "$(lines --no-args | grep -v '}')" 'save() {
  open();
  write();
  lseek();
  sys_close();'
	"$BPUTRACE" record -k -C sys_write -T sys_write@stack ./kernel_calls files
	[[ $(lines) == 'main() {'*'save() {'*'write() {'*'sys_write(N, '*'/* at save '*'/* at main '* ]]
	"$BPUTRACE" record -k -F sys_write -F sys_close@kernel ./kernel_calls files
	same "$("$BPUTRACE" report --format=csv | sed 1d | grep -o 'sys_[a-z]*\|^$' | sort | xargs)" 'sys_close sys_write'
	for view in graph 'dump --chrome' 'dump --flame-graph --sample-time 1ns' 'dump --graphviz' 'dump --html' dump; do
		# shellcheck disable=SC2086
		"$BPUTRACE" $view | grep -q sys_write
	done
	run ! "$BPUTRACE" record -F sys_write@kernel ./kernel_calls
	[[ $output == *'matches no function; give -k to trace system calls' ]]
}

@test "a goroutine's system calls lie beneath its own calls, whether or not its waits are watched" {
	needs_command go
	GOCACHE=$BATS_SUITE_TMPDIR/go CGO_ENABLED=0 go build -o visits "$PROGRAMS/kernel_calls.go"
	for option in --no-sample --no-event; do
		"$BPUTRACE" record -k -F main.visit "$option" ./visits
		same "$(calls_of main.visit) $(calls_of sys_getppid) $(calls_of sys_getuid)" '20 40 0'
	done
}

@test "uftrace opens the trace" {
	needs_command uftrace
	"$BPUTRACE" record -k ./kernel_calls files
	uftrace replay -d bputrace.data --no-pager -f none >replayed
	[[ $(<replayed) == *'sys_openat(-100, "notes "1".txt", O_TRUNC|O_CREAT|O_WRONLY)'*'sys_access("/none", 4)'*'= -2;'* ]]
	same "$(uftrace report -d bputrace.data --no-pager | awk '$NF == "sys_close" { print $(NF - 1) }')" "$(calls_of sys_close)"
}

@test "a page fault that takes time shows with its sleep, and quick ones do not" {
	for engine in stub uprobe; do
		address=$("$BPUTRACE" record -k --engine=$engine -F touch -F touch_many ./kernel_calls faults)
		same "$("$BPUTRACE" replay -F touch -t 25ms -f none --no-sched-preempt | sed -E 's| /\* woken.*||; s/major/minor/; /^$/d' | uniq)" "touch() {
  page_fault($address, \"minor\") {
    /* linux:schedule */
  } /* page_fault */
} /* touch */"
		(($(calls_of page_fault) < 100))
	done
}

@test "the governor watches a busy system call in windows if it is named, and else mutes it" {
	start ./kernel_calls storm -1
	SERVICE=$PID
	attach -k -F sys_getppid --max-overhead=2
	eventually grep -q 'tracing sys_getppid only part of the time' summary
	eventually trace_shows sys_getppid
	detach
	"$BPUTRACE" report 2>/dev/null | grep -E 'sys_getppid \(watched [0-9.<]+% of the time\)'
	attach -k -P rare --no-libcall --max-overhead=2
	eventually grep -q 'no longer tracing .*sys_getppid' summary
	detach
	grep -q 'the governor muted sys_getppid;' summary
}

@test "if passing over the system calls costs too much, all are given up" {
	start ./kernel_calls storm -1
	# shellcheck disable=SC2034 # attach reads it.
	SERVICE=$PID
	attach -k -F sys_access --no-sample --max-overhead=0.1
	eventually grep -q 'no longer tracing .*system calls' summary
	detach
	grep -q 'the governor muted all system calls' summary
}

@test "system calls that do not fit in the buffer are counted" {
	"$BPUTRACE" record -k -F sys_getppid -b 4K ./kernel_calls storm 50 2>summary
	lost=$(sed -nE 's/^bputrace: ([0-9]+) system calls and page faults were lost.*/\1/p' summary)
	((lost > 0))
	same "$((lost + $(calls_of sys_getppid)))" 100000
}

kernel_stacks() {
	"$BPUTRACE" dump --flame-graph --samples "$@" 2>/dev/null | grep -o '\[kernel\].*'
}

@test "samples and sleeps carry the kernel's functions by name, and no address" {
	"$BPUTRACE" record --off-cpu sh -c 'sleep 0.05 | cat; dd if=/dev/urandom of=/dev/null bs=1M count=20 status=none'
	kernel_stacks | grep -E '^\[kernel\];.*sys_read;.*(urandom_read|get_random_bytes)'
	kernel_stacks --off-cpu | grep -E '^\[kernel\];.*sys_read;.*pipe_read [0-9]+$'
	same "$(kernel_stacks --off-cpu | grep -E 'bpf_|;_*schedule[; ]|do_syscall' || true)" ""
	same "$(kernel_stacks -H '^\w@kernel' | grep -v '^\[kernel\] ' || true)" ""
	# The kernel's addresses start with 32 ones, in text or in binary.
	run ! env LC_ALL=C grep -raP 'ffffffff[89a-f][0-9a-f]{7}|[\x80-\xc1]\xff{4}' bputrace.data/samples.side
}

@test "so does a thread that has slept since before the attach" {
	start_service
	"$BPUTRACE" record --off-cpu -p "$PID" --duration 0.2
	kernel_stacks --off-cpu | grep -E '^\[kernel\];.*(ep_poll|epoll_wait)'
}

@test "a stall says what its sleep waited for" {
	build event_loops.c
	"$BPUTRACE" stalls -t 390ms ./event_loops epoll >stalls.out
	cat stalls.out
	grep -A 1 'nanosleep (kernel)$' stalls.out | grep -q 'linux:schedule$'
}

@test "where the kernel's symbols are hidden, the recording says so and goes on" {
	sed 's/^[0-9a-f]*/0000000000000000/; 100q' /proc/kallsyms >hidden
	unshare -m sh -c 'mount --bind hidden /proc/kallsyms && exec "$@"' sh \
		"$BPUTRACE" record --strict -g ./kernel_calls storm 200 2>summary
	grep -q "time in the kernel is shown only as \[kernel\]: /proc/kallsyms hides the kernel's symbols; run it with sudo" summary
	same "$(kernel_stacks | cut -d ' ' -f 1 | sort -u)" '[kernel]'
}
