# shellcheck shell=bash
# For tests that compare times with uftrace's, which knows nothing of waits or costs.

# replay_with_waits [OPTION...]: replays bputrace.data with its waits left in the durations.
replay_with_waits() {
	rm -rf without-waits
	cp -r bputrace.data without-waits
	blank_side_files without-waits/*.waits
	forget_costs without-waits
	"$BPUTRACE" replay -d without-waits "$@" 2>/dev/null
}
