# shellcheck shell=bash
# For tests that choose a version of node. Each function sets NODE.

use_node() {
	NODE=$("$ROOT/scripts/fetch-node" "$1") || cannot_run "node $1 is not available"
}

# Copies the file that holds V8, so that the test can replace it. Sets V8_FILE.
use_private_node() {
	local library

	use_node 20
	library=$(ldd "$NODE" | awk '/libnode/ { print $3 }')
	V8_FILE=$PWD/$(basename "${library:-$NODE}")
	cp "${library:-$NODE}" "$V8_FILE"
	if [[ $library ]]; then
		printf '#!/bin/sh\nLD_LIBRARY_PATH=%s LD_PRELOAD=%s exec %s "$@"\n' "$(dirname "$library")" "$V8_FILE" "$NODE" >node
		chmod +x node
	fi
	NODE=$PWD/node
}
