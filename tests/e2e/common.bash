# shellcheck shell=bash
# What every end-to-end test loads.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BPUTRACE=${BPUTRACE:-$ROOT/build/bputrace}
export ROOT BPUTRACE
# It multiplies node's start-up work, so only npm gets it.
export NPM_CA_CERTS=${NPM_CA_CERTS:-${NODE_EXTRA_CA_CERTS:-}}
unset NODE_EXTRA_CA_CERTS
# A test that wants a debuginfod server or a core file asks for it.
unset DEBUGINFOD_URLS
ulimit -Sc 0

# Chromium, Go, perf and shells keep files in the home directory, so each file of tests has its own.
# Links lead from there to the tests' cache, and to what rustup, micromamba and npm need to read.
use_private_home() {
	local home name

	home=$(mktemp -d -p "$BATS_RUN_TMPDIR" home.XXXXXX)
	mkdir "$home/.cache"
	ln -s "${XDG_CACHE_HOME:-$HOME/.cache}/bputrace" "$home/.cache/bputrace"
	for name in .rustup .condarc .mambarc .npmrc; do
		[[ ! -e $HOME/$name ]] || ln -s "$HOME/$name" "$home"
	done
	export HOME=$home FONTCONFIG_FILE=$ROOT/tests/browser/fonts.conf
	unset XDG_{CACHE,CONFIG,DATA,STATE}_HOME XDG_RUNTIME_DIR GOCACHE HISTFILE
}
[[ $HOME == "$BATS_RUN_TMPDIR"/* ]] || use_private_home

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
