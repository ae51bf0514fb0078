#!/usr/bin/env bats
# report and graph against uftrace's own, on traces that uftrace recorded.

load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -g -pg -pthread -o app "$ROOT/tests/programs/report_tasks.c"
	c++ -g -pg -o shapes "$ROOT/tests/programs/report_shapes.cc"
	for mode in plain threads exit; do
		uftrace record --srcline -d "$mode" ./app "$mode"
	done
	uftrace record --auto-args -d arguments ./app plain
	uftrace record -d c++ ./shapes
	# Where pre-emptions fall is chance, and uftrace miscounts them in --task, --diff and forks.
	for mode in plain threads fork exec; do
		uftrace record --no-event -d "quiet-$mode" ./app "$mode"
	done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# Debian 12's uftrace has no columns of deviations, which uftrace_habits.bats checks.
NO_STDV='s/ +((Total|Self) stdv|[0-9.]+%)//g; /^[ =]+$/d'

# Compares the two outputs, after the sed script in $MASK if there is one.
same() {
	local theirs ours
	theirs=$(uftrace "$@" --no-pager | sed -E "${MASK:-}")
	ours=$("$BPUTRACE" "$@" | sed -E "${MASK:-}")
	echo "$*"
	[[ $theirs == *$'\n'* ]]
	diff <(echo "$theirs") <(echo "$ours")
}

@test "report and graph equal uftrace's for threads, open calls, arguments and C++" {
	for trace in plain threads exit arguments c++; do
		# uftrace adds the time of an overload twice when another calls it, so those stay apart.
		apart=()
		[[ $trace != c++ ]] || apart=(--demangle=no)
		same report -d $trace "${apart[@]}"
		MASK=$NO_STDV same report -d $trace -f all --no-sched --srcline "${apart[@]}"
		same graph -d $trace -f +self --srcline
		same graph -d $trace -f total,addr main
	done
	same report -d c++ -f self,call -s func
	same graph -d c++ shapes::scale
	same graph -d threads fib
}

@test "after a fork or an exec they differ only in the calls that the child inherited or left" {
	MASK='/ (main|run_child)$/s/^.{24}//' same report -d quiet-fork -s func
	MASK='/ (app|main|run_child)$/s/^.{12}//' same graph -d quiet-fork
	MASK='/ execl$/d' same report -d quiet-exec
	MASK='/(app|execl)$/s/^.{12}//' same graph -d quiet-exec
	MASK='/(app|execl)$/s/^.{12}//' same graph -d quiet-exec -N work
	same graph -d quiet-exec work
}

@test "fields, sort keys and averages equal uftrace's" {
	for key in total total-avg total-min total-max self self-avg self_min self-max call,func \
		size,self func; do
		same report -d threads --no-sched -s "$key"
	done
	same report -d threads -f none
	same report -d threads -f call,total-max
	same report -d threads -f +self-min
	MASK=$NO_STDV same report -d threads --avg-total
	MASK=$NO_STDV same report -d threads --avg-self -s max,min
	same report -d threads --format=html
	same graph -d threads -f none
	same graph -d threads --format=html nap
}

@test "filters give uftrace's report and graph" {
	for filter in "-F work" "-N fib" "-H work" "-D 2" "-t 100us" "-C nap" "--no-libcall"; do
		read -ra words <<<"$filter"
		same report -d quiet-threads "${words[@]}"
		same graph -d quiet-threads "${words[@]}"
	done
	same graph -d quiet-threads -D 2 work
	same graph -d quiet-threads -D 1 nap
}

@test "--task equals uftrace's" {
	same report -d quiet-threads --task
	same report -d quiet-threads --task -f tid,func -s func,tid
	# uftrace lists threads as its recorder heard of them, which may not be as they started.
	diff <(uftrace graph -d quiet-threads --task | sort) \
		<("$BPUTRACE" graph -d quiet-threads --task | sort)
	same graph -d quiet-fork --task -f tid
}

# uftrace leaves a gain and a loss of the same size in no set order.
has_opposite_changes() {
	"$BPUTRACE" report -d "$1" --diff "$2" --format=json | jq -e '
		def has_opposites: . != . - map(select(. != 0) | -.);
		(map(.change_total_ns) | has_opposites) or
		(map(select(.base_total_ns > 0) | .change_total_ns / .base_total_ns) | has_opposites)'
}

@test "--diff equals uftrace's, but for the sign of a time" {
	for _ in 1 2 3 4 5; do
		has_opposite_changes quiet-plain quiet-threads || break
		uftrace record --no-event -d quiet-plain ./app plain
	done
	for policy in compact full percent full,percent no-abs; do
		MASK='s/[-+]([0-9]+\.[0-9]{3} )/ \1/g' same report -d quiet-plain --diff quiet-threads \
			--diff-policy $policy -f +size
	done
	MASK='s/[-+]([0-9]+\.[0-9]{3} )/ \1/g' same report -d quiet-threads --diff quiet-plain \
		--diff-policy full --sort-column 0
}

@test "JSON and CSV hold the same figures" {
	"$BPUTRACE" report -d threads --format=json >report.json
	jq -e '.[] | select(.function == "nap") | .calls == 4 and .off_cpu_ns > 0 and
		.on_cpu_ns + .off_cpu_ns == .total_ns and .p50_ns <= .p99_ns' report.json
	diff <("$BPUTRACE" report -d threads --format=csv) \
		<(jq -r '(.[0] | keys_unsorted), (.[] | [.[]]) | join(",")' report.json)
	[[ $("$BPUTRACE" report -d threads --hist fib --format=json | jq 'map(.calls) | add') == 41 ]]
}

@test "off-CPU time from a trace without schedule events comes with a warning" {
	[[ $("$BPUTRACE" report -d quiet-plain -f off-cpu 2>&1) == *"has no schedule events"* ]]
	[[ $("$BPUTRACE" report -d plain -f off-cpu 2>&1) != *"has no schedule events"* ]]
}

# Passes if the command fails with one line that holds the message, and prints nothing else.
refused() {
	local message=$1 said
	shift
	said=$("$BPUTRACE" "$@" 2>&1) && return 1
	[[ $said == "bputrace: "*"$message"* && $said != *$'\n'* ]]
}

@test "a bad field, key, name or combination gets one line" {
	refused "'speed' is not a field here; use total, total-avg" report -d plain -f speed
	refused "'tid' is not a field here" graph -d plain -f tid
	refused "'avg' is not a sort key here" report -d plain -s avg
	refused "'loud' is not a policy" report -d plain --diff exit --diff-policy loud
	refused "use one of 0, 1, 2" report -d plain --diff exit --sort-column 3
	refused "use one of normal, html" graph -d plain --format=json
	refused "exclude each other" report -d plain --avg-total --avg-self
	refused "exclude each other" report -d plain --task --hist main
	refused "no call to 'sleep'; did you mean 'usleep'?" report -d plain --hist sleep
	refused "no call to 'nap'; loosen the filters" graph -d plain -N work nap
	refused "missing" report -d plain --diff missing
}
