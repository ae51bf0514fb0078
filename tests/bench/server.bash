# shellcheck shell=bash
# An HTTP server on loopback, for the benchmarks that attach to one. RUNTIME is node, python or go.
# shellcheck source=common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

SERVERS=()
URLS=()
# Real clients are on other machines, so wrk is not to wait for a CPU that it shares with bputrace.
# shellcheck disable=SC2034
LOAD=(nice -n -20 wrk)

# Adds to SERVERS and URLS. Every server runs on CPU 0.
start_server() {
	local command programs=$ROOT/tests/programs

	case ${RUNTIME:-node} in
	node) command=(node "$programs/node/http_server.js") ;;
	python) command=(/usr/bin/python3 "$programs/python/http_server.py") ;;
	go)
		[[ -e go_server ]] || go build -o go_server "$programs/go_server.go"
		command=(./go_server)
		;;
	*) echo "RUNTIME is $RUNTIME; use node, python or go" >&2 && return 2 ;;
	esac
	rm -f port
	taskset -c 0 "${command[@]}" >port &
	SERVERS+=($!)
	STARTED+=($!)
	until [[ -s port ]]; do
		kill -0 "${SERVERS[-1]}"
		sleep 0.1
	done
	URLS+=("http://127.0.0.1:$(<port)/")
}

# The commands that the benchmarks of a saturated server measure, less -p.
# shellcheck disable=SC2034
SELECTIONS=(stalls "record -F main -D 3" "record -F uv_run -D 4" "record -F uv__stream_io -D 1"
	"record -F ^v8::internal::(Factory|Heap|Json) -D 2" "record -F uv_run" "record -t 5ms" record)

# attach SELECTION PID: sets TRACER, and returns once it records. "clock" is a bare sampling clock.
attach() {
	rm -f summary
	if [[ $1 == clock ]]; then
		"$ROOT/build/baseline" clock "$2" 2>summary &
	else
		# shellcheck disable=SC2086
		"$BPUTRACE" $1 -p "$2" 2>summary >/dev/null &
	fi
	TRACER=$!
	until grep -qsE '^(bputrace: recording|attached)' summary; do
		kill -0 "$TRACER" 2>/dev/null || { cat summary >&2 && return 1; }
		sleep 0.05
	done
}
