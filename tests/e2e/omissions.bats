#!/usr/bin/env bats
# What runs beneath a leaf, or is reached by no call, is either seen or marked.

load common
load recording
load plans

# The names of the calls that are marked as having unseen children.
marked() {
	"$BPUTRACE" replay --no-event 2>/dev/null | grep 'children unseen' | as_tree | sed 's/^ *//' | paste -sd ' '
}

@test "a callback from the C library is seen at its depth, wherever its address came from" {
	build callbacks.c -shared -fPIC
	mv callbacks plugin.so
	build callbacks.c
	recorded "sorts .qsort" -F sorts -D 2 ./callbacks
	recorded "sorts .qsort ..compare" -F sorts -D 3 ./callbacks
	recorded "sorts .qsort ..compare ...deeper" -F sorts -D 4 ./callbacks
	recorded "sorts .qsort ..compare ...deeper ....deepest" -F sorts ./callbacks
	recorded "sorts .compare ..deeper" -F sorts -D 3 --no-libcall ./callbacks
	recorded "searches .bsearch ..compare .lfind ..compare" -F searches -D 3 ./callbacks
	recorded "initialises .pthread_once ..once" -F initialises -D 3 ./callbacks
	recorded "leaves .exit ..farewell ..last_of_all" -F leaves -D 3 ./callbacks
	recorded "loads .dlopen ..first_of_all .dlclose ..last_of_all" -F loads -D 3 ./callbacks ./plugin.so
	"$BPUTRACE" record -F main -D 4 ./callbacks
	same "$(count_calls main/sorts/qsort/compare) $(count_calls deeper)" "1 0"
}

@test "a callback beneath an -N function stays hidden" {
	build callbacks.c
	"$BPUTRACE" record -F main -D 4 -N sorts ./callbacks
	same "$(count_calls compare)" 2
}

@test "std::call_once leads to its function" {
	build slow_clean_up.cc
	"$BPUTRACE" record -F main -D 4 ./slow_clean_up
	same "$(tree -F pthread_once | grep -cx ' *prepare')" 1
}

@test "a signal handler that was installed elsewhere is seen beneath the root that it interrupts" {
	build callbacks.c
	recorded "is_interrupted .raise" -F is_interrupted -D 2 ./callbacks
	recorded "is_interrupted .raise ..on_signal ...deeper" -F is_interrupted -D 4 ./callbacks
	build callbacks.c -static
	"$BPUTRACE" record -F is_interrupted ./callbacks
	same "$(count_calls on_signal/deeper/deepest)" 1
}

@test "a large program's signal handler is seen, though no thread waits for its probe" {
	start "$BPUTRACE" record -F uv_run -D 4 node -e '
		process.on("SIGUSR2", () => process.exit());
		setInterval(() => console.log(process.pid), 500)' >pid
	eventually test -s pid
	eventually bash -c "'$BPUTRACE' replay 2>/dev/null | grep -q uv__io_poll"
	kill -USR2 "$(head -1 pid)"
	wait "$PID"
	same "$(count_calls uv__signal_handler -F uv__io_poll)" 1
}

@test "a signal handler that was installed before an attach is seen, or without BTF is noted" {
	build awaits_signal.c
	record_round -F is_interrupted -D 4 -- ./awaits_signal
	same "$(count_calls is_interrupted/raise/on_signal)" 1
	BPUTRACE_WITHOUT=btf record_round -F is_interrupted -D 4 -- ./awaits_signal
	"$BPUTRACE" info | grep -q 'signal handlers that were installed before the attach are missing'
}

@test "the functions of a fopencookie stream are seen, and in a large program their caller is marked" {
	build_both replacements.c -fno-builtin
	recorded "flushes .fflush ..write_cookie" -F flushes -D 3 ./replacements
	recorded "flushes .fflush ..write_cookie ...deeper" -F flushes ./replacements
	recorded "flushes .write_cookie" -F flushes -D 2 --no-libcall ./replacements
	"$BPUTRACE" record -F main ./replacements
	"$BPUTRACE" report --strict
	record_unharmed -F main -D 4 -- ./replacements-large
	same "$(marked)" "fputs fflush"
	record_unharmed -F main --no-libcall -- ./replacements-large
	"$BPUTRACE" info | grep -q 'back into the program may be missing'
}

@test "a malloc that the C library calls is seen, and in a large program its caller is marked" {
	build_both replacements.c -fno-builtin -DINTERPOSES
	recorded "copies .strlen .strdup" -F copies -D 2 ./replacements
	recorded "copies .strlen .strdup ..malloc" -F copies -D 3 ./replacements
	recorded "copies .strlen .strdup ..malloc ...__libc_malloc ...deeper" -F copies ./replacements
	recorded "main .copies ..strlen ..strdup ...malloc" -F main -D 4 -N opens -N flushes ./replacements
	record_unharmed -F copies -- ./replacements-large
	same "$(marked)" strdup
}

@test "an operator new of the program's is seen beneath the C++ library, and marks no call to the C library" {
	build_both own_new.cc -fno-builtin
	"$BPUTRACE" record -F main -D 3 ./own_new
	same "$(tree | grep -cx '    operator new')" 1
	record_unharmed -F main -D 3 -- ./own_new-large
	[[ $(marked) == *runtime_error* && $(marked) != *strdup* ]]
}

@test "virtual functions that the C++ library calls are seen, or else their caller is marked" {
	local flags

	for flags in "-fno-pie -no-pie" -pie; do
		# shellcheck disable=SC2086
		build_both derived.cc $flags
		recorded "puts_one .std::basic_ostream::put ..Sink::overflow ...deeper" -F puts_one ./derived
		"$BPUTRACE" record -F formats -D 5 ./derived
		same "$(count_calls Comma::do_decimal_point) $(count_calls Sink::overflow)" "1 1"
		"$BPUTRACE" record -F catches -D 3 ./derived
		same "$(count_calls '__cxa_end_catch/Plain::~Plain')" 1
		run "$BPUTRACE" record -F gives_up -D 3 ./derived uncaught
		same "$(count_calls __cxa_throw/Failure::what)" 1
	done
	record_unharmed -F puts_one -- ./derived-large
	same "$(marked)" std::basic_ostream::put
	build derived.cc -fno-rtti
	record_unharmed -F puts_one -- ./derived
	same "$(marked)" std::basic_ostream::put
}

@test "what Go defers is seen on a return, and marked in a panic" {
	needs_command go
	GOCACHE=${GOCACHE:-$BATS_SUITE_TMPDIR/go} go build "$PROGRAMS/deferring.go"
	record_unharmed -F main.loops -D 5 -- ./deferring
	same "$(count_calls main.cleanUp/main.deeper -F runtime.deferreturn)" 2
	record_unharmed -F main.survives -D 3 -- ./deferring
	same "$(marked)" main.fault
}

@test "a call that an exception ends is not billed for the destructors that run afterwards" {
	for link in -pie -static; do
		build slow_clean_up.cc "$link"
		for selection in "-F thrower -D 1" "-P thrower --no-libcall"; do
			# shellcheck disable=SC2086
			recorded thrower $selection ./slow_clean_up
			# The destructor sleeps for 400 ms.
			same "$(tree -t 400ms)" ""
		done
	done
}

@test "a library call that hides other calls is marked, and one that hides none is not" {
	build calling_library.c -DLIBRARY -shared -fPIC
	mv calling_library libcalling.so
	build calling_library.c ./libcalling.so
	record_unharmed -- ./calling_library
	same "$(outline): $(marked)" "main .delegates .computes .strlen: delegates"
	grep -q '1 call is marked because some calls beneath were not seen: delegates' summary
	recorded "main .delegates .computes .strlen" -D 2 ./calling_library
	recorded "main .delegates ..hidden .computes .strlen" -F main ./calling_library
}

@test "generated code is marked, and the vDSO is not" {
	build runs_generated.c
	record_unharmed -F main -- ./runs_generated
	same "$(outline): $(marked)" "main .mmap .[jit] .gettimeofday: [jit]"
	recorded "main .mmap .[jit] .gettimeofday" -F main -D 2 ./runs_generated
	build runs_generated.c -static
	record_unharmed -F main -- ./runs_generated
	same "$(marked)" "[jit]"
}

@test "the trace says that an -F function has inlined copies" {
	for compiler in gcc clang; do
		COMPILER=$compiler build inlined_root.c -g
		record_unharmed -F step -- ./inlined_root
		same "$(outline)" step
		"$BPUTRACE" info | grep -q 'the compiler inlined an -F function.*: step (in 1 place)'
		recorded whole -F whole ./inlined_root
	done
}

@test "the trace says that an -F function takes no probe" {
	cat >locked.c <<-'END'
		__asm__(".type locked, @function\nlocked: lock incl (%rdi)\n ret\n.size locked, . - locked");
		void locked(int *count);
		int main(void) { int count = -1; locked(&count); return count; }
	END
	gcc locked.c -o locked
	record_unharmed -F locked -- ./locked
	"$BPUTRACE" info | grep -q "an -F function's entry takes no probe.*: locked"
}
