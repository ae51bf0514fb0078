# shellcheck shell=bash
# What must hold on every kernel, shared by the host's forced fallbacks and the guests. Each
# record_* function runs where the kernel is, and each check_* function reads its trace.

record_siblings() {
	record_unharmed -F first -- ./siblings
}

check_siblings() {
	same "$(count_calls first/second/third/fourth/fifth/sixth)$(remarks)" 3
}

record_threads() {
	record_unharmed -F worker -- ./call_counts threads
}

check_threads() {
	same "$(tree | grep -c ^worker) $(count_calls worker/leaf)$(remarks)" "4 2000"
}

# record_attached OPTION...: attaches to one of two processes that run the same file, and has both work.
record_attached() {
	local other untouched before

	start_service other
	other=$SERVICE untouched=$(code_checksum "$SERVICE")
	start_service
	before=$(code_checksum "$SERVICE")
	attach "$@" --max-overhead=off
	tell "work 2"
	tell "work 7" other
	tell nap
	has_code "$other" "$untouched"
	[[ $(code_checksum "$SERVICE") != "$before" ]]
	detach
	has_code "$SERVICE" "$before"
	# It exits if epoll_wait was ever interrupted.
	tell "work 1"
	rm service.in other.in
}

check_nap() {
	[[ $("$BPUTRACE" replay -F nap -t 40ms -f none) == *"  usleep() {"*"    /* linux:schedule */"*"  } /* usleep */"* ]]
}

check_attached() {
	same "$(tree -F work -F nap | xargs)" "work step step nap usleep"
	same "$(count_calls handle/work/step) $(count_calls handle/nap/usleep)" "2 1"
	check_nap
}

check_live_stack_was_rebuilt() {
	same "$(tree | head -n 3 | xargs)" "serve next_command epoll_wait"
	same "$(grep -c 'live stacks' summary)" 0
}

check_live_stack_was_disclaimed() {
	grep -q 'without BTF, live stacks cannot be rebuilt on attaching' summary
}

record_after_main_thread() {
	start "$BPUTRACE" record -F after_main ./main_leaves 2>summary
	eventually trace_shows after_main
	touch enough
	wait "$PID"
}

check_after_main_thread() {
	(($(count_calls after_main) > 0))
	grep -q 'went with an exiting thread and were placed again; the calls in between are missing' summary
}

# Many more functions than a plan may have probes.
write_large_program() {
	printf 'void f%d(void) {}\n' {1..2100}
	echo 'int main(void) { return 0; }'
}

check_refusal() {
	[[ $1 == "bputrace: the plan needs "*" probes, and without uprobe_multi the limit is 2000"*"choose less with -F and -D"* ]]
	[[ ! -e bputrace.data ]]
}
