#!/usr/bin/env bats
# A program with stubs behaves as if untraced, and each of its calls is counted once.

load common
load recording
load plans
load stubs

# The counts of these functions in each thread that has any, with how many threads have them.
counts_by_thread() {
	local tid

	for tid in $("$BPUTRACE" info | sed -n 's/^# task list *: //p' | grep -oE '[0-9]+\(' | tr -d '('); do
		TID=$tid counts "$@"
		echo
	done | sort | paste -sd ,
}

# Records ./batches, which reads descriptor 8. Sets PID, and TARGET once the first batch is done.
start_batches() {
	build batches.c
	mkfifo input
	# shellcheck disable=SC2016
	start bash -c 'exec "$@" <input >output 2>summary' - "$BPUTRACE" record "$@" ./batches
	exec 8>input
	run_batch 8
	read -r TARGET _ <output
	STARTED+=("$TARGET")
	grep -q bputrace-stubs "/proc/$TARGET/maps"
}

has_lines() {
	(($(wc -l <output) == $1))
}

# begin_batch COUNT: the count is a multiple of 8.
begin_batch() {
	BATCHES=$((${BATCHES:-0} + 1))
	SUM=$(($1 * 7 / 8)).00
	echo "$1" >&8
}

finish_batch() {
	eventually has_lines "$BATCHES"
	same "$(tail -1 output | cut -d ' ' -f 2)" "$SUM"
}

run_batch() {
	begin_batch "$1"
	finish_batch
}

is_hot() {
	(($(stat -c %s "bputrace.data/$TARGET.dat") > 100000))
}

end_batches() {
	exec 8>&-
	wait "$PID"
}

@test "registers, flags, the red zone and errno survive a stub" {
	build_both stub_state.c "$PROGRAMS/stub_shapes.S"
	same "$(./stub_state registers)" "0 changes"
	for plan in "-F run_registers -- ./stub_state" "-- ./stub_state-large" "-A pass_on@arg1,fparg1 -- ./stub_state"; do
		# shellcheck disable=SC2086
		with_stubs $plan registers
		same "$(counts fill_red_zone pass_on read_red_zone)" "40000 40000 40000"
		(($(stub_hits) > 3 * 40000))
	done
}

@test "nothing is new in the environment, the descriptors or the signal mask" {
	build stub_state.c "$PROGRAMS/stub_shapes.S"
	with_stubs -- ./stub_state surroundings
	with_stubs -- env --block-signal=USR1 ./stub_state surroundings
}

# storm HANDLER [above]: sets WORKS and HANDLER_CALLS to what the thread TID counted.
storm() {
	echo "storm $*"
	"$BPUTRACE" record ./signal_storm "$@" >output 2>summary
	# shellcheck disable=SC2034
	read -r WORKS HANDLER_CALLS TID <output
	cat summary
	(($(stub_hits) > WORKS))
}

@test "signal handlers that interrupt stubs and return leave the counts exact" {
	build signal_storm.c
	for handler in only_return make_calls "make_calls above" jump_within "jump_within above" in_thread; do
		# shellcheck disable=SC2086
		storm $handler
		same "$(counts work in_handler)" "$WORKS $HANDLER_CALLS"
		same "$(remarks)" ""
	done
}

@test "signal handlers that leave a stub by siglongjmp lose no call, and the stubs go on" {
	local works

	build signal_storm.c
	for stack in "" above; do
		storm jump_out $stack
		same "$(counts in_handler)" "$HANDLER_CALLS"
		# A jump can end a call before that has counted itself.
		works=$(counts work)
		((works >= WORKS && works <= WORKS + $(counts siglongjmp)))
		same "$(remarks)" ""
	done
}

@test "a child that is forked in a signal handler leaves its parent's ring alone" {
	build signal_storm.c
	storm fork_and_return
	same "$(counts work in_handler)$(remarks)" "$WORKS $HANDLER_CALLS"
}

@test "backtrace sees the true return addresses, also from the handler of a fault" {
	build control_flow.c
	with_stubs -- ./control_flow backtrace
	build_both faults.cc
	same "$(./faults | grep -c caught)" 10
	for plan in "-F main -- ./faults" "-- ./faults" "-- ./faults-large"; do
		# shellcheck disable=SC2086
		with_stubs $plan
		same "$(counts at_entry after_call in_call in_tail_call in_division)" "2 2 2 2 2"
	done
}

@test "a backtrace from a timer meets no false address, wherever it interrupts a patch" {
	build_both timer_backtraces.c
	for plan in "-F calls_at_once -- ./timer_backtraces" "-- ./timer_backtraces" \
		"-- ./timer_backtraces-large"; do
		# shellcheck disable=SC2086
		with_stubs -t 100us $plan
	done
}

@test "with -fnon-call-exceptions, a fault beside a probe is caught" {
	build_both faults.cc -DTHROWS -fnon-call-exceptions
	same "$(./faults | grep -c caught)" 10
	for plan in "-F main -- ./faults" "-- ./faults" "-- ./faults-large"; do
		# shellcheck disable=SC2086
		with_stubs $plan
		same "$(counts at_entry after_call in_call in_tail_call in_division)" "2 2 2 2 2"
	done
}

@test "parent and child each keep their own calls, however the child is made" {
	build stub_tasks.c
	for way in fork vfork spawn exec clone; do
		with_stubs -- ./stub_tasks "$way"
		same "$(counts_by_thread in_parent in_child)" "0 20000,60000 0"
		# Under either engine, a child of clone() leaves its parent's calls for a stack of its own.
		same "$(remarks | sed '/changed stacks: .*by_clone/d')" ""
	done
}

@test "a program has stubs again after an exec" {
	build stub_tasks.c
	with_stubs -- ./stub_tasks replace
	same "$(counts in_parent in_child)$(remarks)" "20000 20000"
	(($(stub_hits) > 3 * 20000))
}

@test "threads that reuse stacks, and more threads than rings, each keep their own calls" {
	build stub_tasks.c
	for way in churn crowd; do
		with_stubs -- ./stub_tasks "$way"
		same "$("$BPUTRACE" replay --no-event -f tid | awk -F '|' '/in_thread\(/ { calls[$1]++ }
			END { for (tid in calls) print calls[tid] }' | uniq -c | xargs)$(remarks)" "300 1000"
	done
}

@test "a fiber moves between threads" {
	build stub_tasks.c
	with_stubs -- ./stub_tasks moving_fiber
	same "$(count_calls fiber/in_fiber)" 20000
}

@test "libraries take turns at one address, also among threads" {
	build stub_tasks.c
	for name in first second; do
		gcc -O2 -shared -fPIC -DNAME=$name -DHELPER=${name}_helper "$PROGRAMS/plugin.c" -o $name.so
	done
	with_stubs -F load_plugins -- ./stub_tasks plugins
	same "$(counts first first_helper second second_helper)$(remarks)" "1000 1000 1000 1000"
	with_stubs -F load_plugins -- ./stub_tasks plugins_in_threads
	same "$(counts first first_helper second second_helper)$(remarks)" "3000 3000 3000 3000"
}

@test "the plan grows into code that other threads are running" {
	build stub_tasks.c
	with_stubs -F grow -- ./stub_tasks growth
	same "$(counts stage11 inner11 stage23 inner23 stage44 inner44)$(remarks)" "1000 2000 1000 2000 1000 2000"
}

@test "a seccomp filter that forbids every new system call does not kill" {
	build confined.c
	with_stubs -- ./confined filter
	same "$(counts work)$(remarks)" 100000
	(($(stub_hits) > 3 * 50000))
}

@test "a program that gives up the CPU's clock is not killed" {
	build confined.c
	for way in strict strict_by_syscall clock; do
		with_stubs -F make_calls -- ./confined "$way"
		same "$(counts work)$(remarks)" 100000
	done
}

@test "a static program that inherits the loss of the CPU's clock is not killed" {
	build confined.c -static
	with_stubs -F make_calls -- ./confined clock_then_exec
	same "$(counts work)" 100000
	grep "traced with uprobes alone.*CPU's clock" summary
}

@test "a seccomp filter that is inherited across an exec leaves uprobes, and the summary says so" {
	build confined.c
	with_stubs -- ./confined filter_then_exec
	same "$(counts work)" 100000
	grep 'traced with uprobes alone.*seccomp' summary
}

@test "a limit on address space leaves uprobes, and the summary says so" {
	build stub_tasks.c
	record_unharmed -F child_calls -- bash -c 'ulimit -v 16000 && exec ./stub_tasks child'
	same "$(counts in_child)" 20000
	grep 'traced with uprobes alone.*limit on memory' summary
}

@test "builds with sanitizers" {
	# Older sanitizers fail at random with the address randomisation of newer kernels.
	for sanitizer in address thread undefined; do
		build stub_tasks.c -fsanitize=$sanitizer
		with_stubs --no-libcall -- setarch -R ./stub_tasks fork
		same "$(counts in_parent in_child)" "60000 20000"
	done
}

@test "a hot target runs on when the tracer is killed" {
	start_batches
	begin_batch 40000000
	eventually is_hot
	kill -KILL "$PID"
	finish_batch
	run_batch 8000
}

@test "a target runs on while the tracer is stopped, and the calls that are lost are marked" {
	start_batches -b 64K
	begin_batch 800000
	eventually is_hot
	kill -STOP "$PID"
	finish_batch
	# The first batch may have ended before the stop.
	run_batch 200000
	kill -CONT "$PID"
	run_batch 8
	end_batches
	cat summary
	(($(stub_hits) > 0 && $(counts step) < 1000016))
	grep -q lost summary
	"$BPUTRACE" replay | grep -qi lost
}

@test "a full ring slows the target and loses no call" {
	start_batches
	run_batch 2000000
	end_batches
	same "$(counts step)$(remarks)" 2000008
	(($(stub_hits) > 2000000))
}

@test "attaching to a process that has stubs is refused" {
	start_batches
	run -1 "$BPUTRACE" record -d second -F step --duration 1 -p "$TARGET"
	[[ $output == *"has the stubs of the recording that launched it"* ]]
	run_batch 8
	end_batches
	same "$(counts step)" 16
}

@test "stubs log integers and floats" {
	start_batches -A step@arg1/u32,fparg1 -R step@retval/f
	run_batch 8000
	end_batches
	(($(stub_hits) > 8000))
	same "$(marked_tree | grep -o 'step(.*' | tail -n 8000)" "$(awk 'BEGIN {
		for (i = 0; i < 8000; i++) { printf "step(%d, %f) = ", i, sum; printf "%f;\n", sum += i % 8 / 4 } }')"
}

@test "trace_on and trace_off in one thread switch the calls of another" {
	build stub_tasks.c
	with_stubs --disable -T switch_on@trace_on -T switch_off@trace_off -- ./stub_tasks switches
	same "$(counts in_thread)" 1000
}

@test "the flight recorder keeps the latest calls" {
	build stub_tasks.c
	with_stubs --ring 64K -T by_fork@snapshot -- ./stub_tasks fork
	# The latest are the child's, if it has run before the fork returns in the parent.
	(($(count_calls parent_calls/in_parent -d bputrace.data/snapshot-1) +
		$(count_calls child_calls/in_child -d bputrace.data/snapshot-1) > 100))
	(($(count_calls beside_child/by_fork -d bputrace.data/snapshot-1) > 0))
	(($(counts in_parent) > 100 && $(counts in_parent) < 20000))
}

@test "samples are taken beside stubs, and none lies in one" {
	start_batches -g -F batch -D 1
	run_batch 400000000
	end_batches
	(($(stub_hits) > 0))
	"$BPUTRACE" report -g >samples
	grep -qw step samples
	run -1 grep -E 'bputrace-stubs|unknown' samples
}
