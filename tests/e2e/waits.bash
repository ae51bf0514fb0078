# shellcheck shell=bash
# For tests that compare times with uftrace's, which knows nothing of waits for the tracer.

# replay_with_waits [OPTION...]: replays bputrace.data with its waits left in the durations.
replay_with_waits() {
	local file size

	rm -rf without-waits
	cp -r bputrace.data without-waits
	# The trace lists its files and their sizes, so each wait becomes one of no length.
	for file in without-waits/*.waits; do
		[[ -e $file ]] || continue
		size=$(stat -c %s "$file")
		truncate -s 16 "$file"
		truncate -s "$size" "$file"
	done
	"$BPUTRACE" replay -d without-waits "$@" 2>/dev/null
}
