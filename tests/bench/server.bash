# shellcheck shell=bash
# A node HTTP server on loopback, for the benchmarks that attach to one.
# shellcheck source=common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

SERVERS=()
URLS=()

# Adds to SERVERS and URLS. Every server runs on CPU 0.
start_server() {
	rm -f port
	taskset -c 0 node "$ROOT/tests/programs/node/http_server.js" >port &
	SERVERS+=($!)
	STARTED+=($!)
	until [[ -s port ]]; do
		kill -0 "${SERVERS[-1]}"
		sleep 0.1
	done
	URLS+=("http://127.0.0.1:$(<port)/")
}
