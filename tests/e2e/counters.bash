# shellcheck shell=bash
# For tests of the read= trigger and of --watch, on tests/programs/counted.c.

# events [REPLAY OPTION...]: the calls with their events. Readings lose their numbers, which vary.
events() {
	"$BPUTRACE" replay --no-sched -f none "$@" 2>/dev/null |
		sed -E '/^$/,$d; \|^ */\* ~|d; s/(read:[^ ]*) \([a-z]+=.*\)/\1/'
}

# changes [REPLAY OPTION...]: only the diff: and watch: events, with no indent.
changes() {
	events "$@" | sed -nE 's,^ */\* ((diff|watch):.*) \*/$,\1,p'
}

faults() {
	printf 'diff:page-fault (major=+0 minor=+%s)\n' "$@"
}

GROW_AND_SHRINK='diff:proc/statm (vmsize=+40KB vmrss=+40KB shared=+0KB)
diff:proc/statm (vmsize=-40KB vmrss=-40KB shared=+0KB)'
export GROW_AND_SHRINK
