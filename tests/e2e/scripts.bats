#!/usr/bin/env bats
# uftrace's Python scripts, on a trace and while recording.

load common
load export
load recording
load shop

# Under sudo, the scripts would run as a user who cannot reach the directories that bats makes.
unset SUDO_UID SUDO_GID
# uftrace would leave a __pycache__ in the checkout.
export PYTHONDONTWRITEBYTECODE=1 PATH=/usr/bin:$PATH
CONTEXTS=$ROOT/tests/programs/python/contexts.py

script() {
	"$BPUTRACE" script "$@"
}

# agrees SCRIPT [OPTION...]: uftrace and bputrace print the same, and more than the begin and the end.
agrees() {
	echo "$*"
	uftrace script -d bputrace.data -S "$@" >expected
	script -S "$@" >actual
	diff -u expected actual
	(($(wc -l <actual) > 2))
}

has_ended() {
	[[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

@test "a script gets the contexts that uftrace gives it, under each filter" {
	needs_command uftrace
	build every_type.c -O0 -g -pg
	uftrace record -d bputrace.data --no-sched -a -A 'integers@arg1/i8,arg2/i16,arg3/u32,arg4/i64,arg5/u64' \
		-T work@read=page-fault ./every_type
	agrees "$CONTEXTS" one 'two words'
	grep -F "'args': (-1, -2, -294967296, 9223372036854775808, 18446744073709551615)" actual
	grep -F "'name': 'read:page-fault', 'args': 'major=" actual
	for options in '-F texts' '-N work' '-D 1' '-H main' '--no-libcall' '--no-args' '--no-event'; do
		# shellcheck disable=SC2086
		agrees "$CONTEXTS" $options
	done
	{ cat "$CONTEXTS" && echo 'UFTRACE_FUNCS = ["edges", "^re.ls", "o*s"]'; } >chosen.py
	agrees chosen.py
	agrees chosen.py --match glob
	agrees "$ROOT/examples/slowest.py" 4
}

@test "sleeps and threads come as under uftrace" {
	needs_command uftrace
	sample small
	agrees "$CONTEXTS"
	grep -F "'address': 200007, 'name': 'linux:sched-out (pre-empted)', 'args': ''" actual
	agrees "$CONTEXTS" -F step
	agrees "$CONTEXTS" -t 90us --no-event
	agrees "$CONTEXTS" --tid 101
	agrees "$CONTEXTS" --no-sched
}

@test "spans, unread values, marks and waits reach a script" {
	cat >show.py <<-'END'
		def uftrace_entry(c):
		    if c["name"] == "open": print(c["args"])
		def uftrace_exit(c):
		    if "marks" in c or "waited" in c: print(c["name"], c["duration"], c.get("marks"), c.get("waited"))
		def uftrace_event(c):
		    if c["name"].startswith("v8:gc"): print(c["depth"], c["name"], repr(c["args"]))
	END
	"$ROOT/build/detailed_trace" details
	script -S show.py -d details --tid 100 | is "('a.c', -2, 1.5)
('<invalid value>', 7, None)
(None, 1, 0.0)
(48879,)
1 v8:gc-begin 'scavenge'
1 v8:gc-end ''"
	sample waiting
	script -S show.py | is $'quick 20000 None 500000\nmain 400000 None 600000'
	sample incomplete
	script -S show.py 2>said | is "hot 300000 ('children unseen',) None"
	grep '7 records were lost' said
	run -3 script -S show.py --strict
}

@test "a script that fails says why, and sets the status" {
	sample small
	printf 'def uftrace_exit(c):\r\n    print(c["name"])\r\n    c["retval"]\r\ndef uftrace_end(): print("end")\r\n' >'raises it.py'
	run -1 script -S 'raises it.py'
	same "$(grep -v '^    ' <<<"$output")" "parse
Traceback (most recent call last):
  File \"raises it.py\", line 3, in uftrace_exit
KeyError: 'retval'
bputrace: the script raises it.py ended with status 1"
	echo 'def uftrace_end(): raise SystemExit(7)' >exits.py
	run -7 script -S exits.py
	echo 'def uftrace_entry(c): __import__("os").abort()' >aborts.py
	run -1 script -S aborts.py
	same "$output" 'bputrace: the script aborts.py was killed by SIGABRT'
	echo 'UFTRACE_FUNCS = "main"' >funcs.py
	run -1 script -S funcs.py
	[[ $output == *'TypeError: UFTRACE_FUNCS must be a list'*'did not load' ]]
	echo 'UFTRACE_FUNCS = ["a("]' >funcs.py
	fails_with "UFTRACE_FUNCS of funcs.py: 'a(' is not a valid regular*" script -S funcs.py
	fails_with 'no script to run; *-S*' script
	fails_with 'cannot read none.py: No such file*' script -S none.py
	fails_with 'count.lua is a Lua script*' script -S count.lua
	fails_with 'scripts need python3*' env PATH=/nowhere "$BPUTRACE" script -S exits.py
	fails_with 'cannot open the trace none*' script -S exits.py -d none
	fails_with '--ring leaves no trace*' "$BPUTRACE" record -S exits.py --ring 1M true
}

@test "many batches arrive whole, and a closed pipe is no error" {
	sample brief 20000
	script -S "$CONTEXTS" --no-event >all
	same "$(grep -c ^entry all) $(grep -c ^exit all)" "$(dump | grep -cF '[entry]') $(dump | grep -cF '[exit ]')"
	script -S "$CONTEXTS" 2>said | head -n 1
	same "${PIPESTATUS[0]} $(<said)" '0 '
}

@test "a script imports what is beside it, and nothing runs from the trace or the current directory" {
	sample small
	mkdir tools
	echo 'WORD = "beside"' >tools/helper.py
	echo 'import helper; print(helper.WORD)' >tools/uses.py
	echo 'open("ran", "w")' | tee json.py struct.py >bputrace.data/planted.py
	echo '-S bputrace.data/planted.py' >bputrace.data/default.opts
	same "$(script -S tools/uses.py)" beside
	run -1 script
	[[ ! -e ran ]]
}

names_script() {
	cat >names.py <<-'END'
		# uftrace-option: -F handle -A 'parse@arg1/i32' --no-event
		def uftrace_begin(c): print("begin", c["record"], c["cmds"])
		def uftrace_entry(c): print("  " * c["depth"] + c["name"], *c.get("args", ()))
		def uftrace_end(): print("end")
	END
}

@test "record -S, live -S and script --record, with the options that the script names" {
	local calls=${HANDLE_TREE/parse/parse 1}$'\nend'

	build_shop
	names_script
	"$BPUTRACE" record -S names.py ./shop >printed
	same "$(sed 's/ready [0-9]*//' printed | grep .)" $'begin True (\'./shop\',)\n'"$calls"
	script -S names.py --record -d second ./shop >printed
	same "$(sed '1s/ready [0-9]*/ready/' printed)" $'ready\nbegin False (\'./shop\',)\n'"$calls"
	same "$(script -S names.py -d second)" $'begin False ()\n'"$calls"
	"$BPUTRACE" -S names.py -D 1 ./shop >printed
	[[ $(<printed) == *$'end\n# DURATION'*'| handle()'* ]]
}

@test "a script that does not load, or asks for too much, starts nothing" {
	echo 'def broken(:' >broken.py
	run -1 "$BPUTRACE" record -S broken.py touch ran
	[[ $output == *SyntaxError*'the script broken.py did not load' ]]
	for option in '-d elsewhere' '--opt-file more' '--with-syms .' '-S other.py'; do
		echo "# uftrace-option: $option" >greedy.py
		fails_with 'the uftrace-option line of greedy.py: a script may not set --*' \
			"$BPUTRACE" record -S greedy.py touch ran
	done
	[[ ! -e ran && ! -e bputrace.data ]]
}

@test "a command outlives a script that crashes, and does not wait for one that is stuck" {
	build_shop
	echo 'def uftrace_begin(c): __import__("os").abort()' >aborts.py
	run -1 "$BPUTRACE" record -S aborts.py -F handle ./shop
	[[ $output == *ready*'killed by SIGABRT' ]]
	same "$(tree)" "$HANDLE_TREE"

	# Far more calls than the socket holds.
	build many_calls.c -O0
	cat >stuck.py <<-'END'
		import os, time
		def uftrace_entry(c):
		    print(os.getpid(), file=open("script.pid", "w"), flush=True)
		    time.sleep(600)
	END
	start "$BPUTRACE" record -S stuck.py -d many ./many_calls 20000 >printed 2>said
	eventually grep -q 'stuck.py is still at work' said
	eventually test -s script.pid
	"$BPUTRACE" info -d many | grep 'exit status.*exited with code: 0'
	kill -TERM "$PID"
	wait "$PID" && false
	grep 'stuck.py was stopped before its end' said
	has_ended "$(<script.pid)"
}

@test "with -p a script sees calls as they come, ends after Ctrl-C, and can end the recording" {
	build_shop
	names_script
	start_shop ./shop forever
	shop=$PID
	start setsid "$BPUTRACE" script -S names.py -p "$shop" >printed
	eventually grep -q '^  parse 2' printed
	kill -INT -- "-$PID"
	wait "$PID"
	same "$(sed -n '1p; $p' printed)" $'begin True ()\nend'

	echo 'def uftrace_exit(c): raise SystemExit(4)' >enough.py
	run -4 timeout 60 "$BPUTRACE" script -S enough.py -F handle -p "$shop"
	kill -0 "$shop"
}

@test "the counters and call sites that bputrace records reach scripts" {
	needs_command uftrace
	build every_type.c -O0 -g
	"$BPUTRACE" record --no-sched -F edges -T edges@read=page-fault -T edges@callsite ./every_type
	printf '%s\n' 'def uftrace_event(c): print(c)' 'def uftrace_end(): print("end")' >events.py
	agrees events.py
	grep -E "'name': 'diff:page-fault', 'args': 'major=[0-9]+ minor=[0-9]+'" actual
	[[ $(dump --jsonl | jq --raw-output '.call_site | values') == *every_type.c:* ]]
}
