# shellcheck shell=bash
# What every end-to-end test loads.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BPUTRACE=${BPUTRACE:-$ROOT/build/bputrace}
export ROOT BPUTRACE
# It multiplies node's start-up work.
unset NODE_EXTRA_CA_CERTS

# Skips the test, which in CI is a failure.
cannot_run() {
	if [[ -n ${CI:-} ]]; then
		echo "cannot run in CI: $1" >&2
		return 1
	fi
	skip "$1"
}

# Debian's node is a few lines of code around libnode.so.
node_is_launcher() {
	ldd "$(command -v node)" | grep -q libnode
}
