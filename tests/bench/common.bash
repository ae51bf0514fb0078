# shellcheck shell=bash
# What every benchmark loads. It runs in a scratch directory, and what it started is ended afterwards.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BPUTRACE=$(realpath -e "${BPUTRACE:-$ROOT/build/bputrace}") || exit
SCRATCH=$(mktemp -d)
STARTED=()
# awk and bash must agree on the decimal point.
export BPUTRACE LC_ALL=C
# Chromium and others keep files in the home directory.
export HOME=$SCRATCH TMPDIR=$SCRATCH FONTCONFIG_FILE=$ROOT/tests/browser/fonts.conf
unset XDG_{CACHE,CONFIG,DATA,STATE}_HOME XDG_RUNTIME_DIR
# One multiplies node's start-up work, and the other would add downloads to the times.
unset NODE_EXTRA_CA_CERTS DEBUGINFOD_URLS

clean_up() {
	kill "${STARTED[@]}" 2>/dev/null || true
	wait
	rm -rf "$SCRATCH"
}
trap clean_up EXIT
set -E
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
cd "$SCRATCH" || exit

# Reads numbers and prints their median, least and greatest.
spread() {
	sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

calculate() {
	awk "BEGIN { print $1 }"
}
