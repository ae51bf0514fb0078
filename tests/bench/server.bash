# shellcheck shell=bash
# A node HTTP server on loopback, in a scratch directory, for the recording benchmarks.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BPUTRACE=${BPUTRACE:-$ROOT/build/bputrace}
SCRATCH=$(mktemp -d)
STARTED=()
SERVERS=()
URLS=()
unset NODE_EXTRA_CA_CERTS

clean_up() {
	kill "${STARTED[@]}" 2>/dev/null || true
	wait
	rm -rf "$SCRATCH"
}
trap clean_up EXIT
cd "$SCRATCH" || exit

# Adds to SERVERS and URLS. Every server runs on CPU 0.
start_server() {
	rm -f port
	taskset -c 0 node "$ROOT/tests/programs/node/http_server.js" >port &
	SERVERS+=($!)
	STARTED+=($!)
	until [[ -s port ]]; do
		sleep 0.1
	done
	URLS+=("http://127.0.0.1:$(<port)/")
}

# Reads numbers and prints their median, least and greatest.
spread() {
	sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}
