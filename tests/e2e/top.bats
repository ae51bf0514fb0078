#!/usr/bin/env bats
# top, on a launched command and on a running service.

load common
load recording
load service
load terminal

# calls_of NAME: the Calls column of each table on stdin that has the function.
calls_of() {
	awk -v name="$1" '$NF == name { print $2 }'
}

whole_run() {
	sed -n '/^# whole run/,$p'
}

printed_calls() {
	[[ $(calls_of "$1" <tables | awk '{ sum += $1 } END { print sum }') == "$2" ]]
}

@test "top: attached and piped, it prints each interval as it ends and writes no file" {
	start_service
	mkdir scratch
	TMPDIR=$PWD/scratch start "$BPUTRACE" top -p "$SERVICE" -F work -D 2 --max-overhead=off >tables 2>summary
	TRACER=$PID
	eventually grep -qs '^bputrace: recording' summary
	tell 'work 300'
	eventually printed_calls step 300
	tell 'work 200'
	eventually printed_calls step 500
	# The only files open for writing are the test's own.
	same "$(find "/proc/$TRACER/fd" -perm -u+w -xtype f -lname '/*' ! -lname '*.out' ! -lname '/memfd:*' ! -name '[12]')" ''
	detach
	same "$(whole_run <tables | calls_of work) $(whole_run <tables | calls_of step)" '2 500'
	same "$(ls -A . scratch)" $'.:\nscratch\nservice\nservice.in\nservice.out\nsummary\ntables\n\nscratch:'
	tell 'work 1'
}

@test "top: a launched command keeps its output and exit status" {
	build service.c
	echo 'work 7' | "$BPUTRACE" top -F work -D 2 -s call ./service >tables
	same "$(whole_run <tables | awk '$NF ~ /^(work|step)$/ { print $2, $NF }')" $'7 step\n1 work'
	same "$(grep -x 'ready\|done' tables)" $'ready\ndone'
	run "$BPUTRACE" top -D 1 sh -c 'exit 3'
	((status == 3))
}

@test "top: --duration ends it, and so does a reader that goes away" {
	start_service
	timeout 60 "$BPUTRACE" top -p "$SERVICE" -F work --duration 0.2 >tables
	grep -E '^# whole run, [0-9.]+ s; no calls$' tables
	timeout 60 "$BPUTRACE" top -p "$SERVICE" -F work | true
	((PIPESTATUS[0] == 0))
	run ! "$BPUTRACE" top -p "$SERVICE" -s size
	same "$output" "bputrace: -s: 'size' is not a sort key here; use one of call, total, self, p99, func"
}

@test "top: lost calls are shown" {
	start_service
	start "$BPUTRACE" top -p "$SERVICE" -F work -D 2 -b 4K --max-overhead=off >tables 2>summary
	TRACER=$PID
	eventually grep -qs '^bputrace: recording' summary
	tell 'work 1'
	kill -STOP "$TRACER"
	tell 'work 2000'
	kill -CONT "$TRACER"
	detach
	grep -E '^# whole run, [0-9.]+ s; [0-9]+ calls lost(;|$)' tables
}

@test "top: on a terminal it sorts, follows a resize, and q restores the screen" {
	start_service
	open_terminal top -p "$SERVICE" -F serve -D 3
	STARTED+=("$(terminal display-message -p '#{pid}')")
	expect screen '\*Total time.* serve.*q quits'
	tell nap
	press n
	expect screen '\*Function.* next_command.* serve'
	terminal resize-window -x 100 -y 30
	expect screen $'^([^\n]*\n){29}[^\n]*q quits[^\n]*$'
	press q
	expect screen '# whole run.* 1 .* nap.*exit status 0'
	[[ $(screen) != *'q quits'* ]]
	stty -a -F "$(terminal display-message -p '#{pane_tty}')" | grep -E ' icanon .* echo '
}

@test "top: functions of one name have a row each" {
	gcc -O0 -shared -fPIC "$PROGRAMS/namesakes/library.c" -o libthird.so
	gcc -O0 "$PROGRAMS"/namesakes/{main,second}.c -o app -L. -lthird -Wl,-rpath,"$PWD"
	"$BPUTRACE" top -F main ./app >tables
	same "$(whole_run <tables | awk '/ worker / { sub(/0x.*/, "", $NF); print $2, $NF }' | sort -n)" \
		$'3 [app+\n5 [app+\n7 [libthird.so+'
}
