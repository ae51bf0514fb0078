#!/usr/bin/env bats
# The functions of bundled and minified JavaScript.

load common
load recording
load javascript

# bundle KIND: builds dist/server.js, with a source map of that kind.
bundle() {
	needs_command esbuild
	rm -rf dist
	cp -r "$SCRIPTS/service" .
	esbuild service/server.ts --bundle --minify --platform=node --charset=utf8 --log-level=warning \
		"--sourcemap${1:+=$1}" --outfile=dist/server.js
	run ! grep -w burnCpu dist/server.js
}

check_typescript_names() {
	local names

	mapfile -t names < <(grep -n '// is ' service/*.ts | sed -E "s|^([^:]+:[0-9]+):.*// is (.*)|\2 $PWD/\1|")
	same "${#names[@]}" 6
	same "$(lacks_frames "${names[@]}")" ""
	same "$(stacks | grep -oE "\(anonymous\) $PWD/service/server.ts:11[^; ]*" | sort -u | wc -l)" 2
	run ! grep 'source map' summary
}

# check_own_names NOTE: the recording has the bundle's functions, and says why.
check_own_names() {
	grep "dist/server.js keeps its own names.*$1" summary
	same "$(samples_matching 'burnCpu|\.ts:')" 0
	(($(samples_matching 'dist/server.js:1') > 0))
}

@test "a TypeScript service that esbuild minified has its own names and lines" {
	for pair in 18: 22:inline 26:external; do
		use_node "${pair%:*}"
		bundle "${pair#*:}"
		sample_node dist/server.js 600
		# The trace does not depend on the map.
		rm -r dist
		check_typescript_names
	done
}

@test "a damaged or missing source map costs a note" {
	use_node 20
	bundle
	truncate -s 300 dist/server.js.map
	sample_node dist/server.js 250
	check_own_names 'cut short'
	"$BPUTRACE" info | grep 'cut short'
	rm dist/server.js.map
	mkfifo dist/server.js.map
	sample_node dist/server.js 250
	check_own_names 'not a regular file'
}

@test "a source map is not applied to a script that has been replaced since it was loaded" {
	use_node 20
	bundle
	echo 'setImmediate(() => require("fs").writeFileSync("loaded", "")); require("./dist/server.js");' >main.js
	start "$NODE" main.js 100000
	eventually test -e loaded
	sed -i '1s/^/;/' dist/server.js
	"$BPUTRACE" record -g -p "$PID" --duration 0.5 2>summary
	check_own_names 'not the one that runs'
}

@test "a source map is read from the target's mounts, and only if its user could read it" {
	((EUID == 0)) || cannot_run "it takes root to change the user"
	use_node 20
	bundle
	chmod -R a+rX dist
	chown root:4242 dist/server.js.map
	chmod 640 dist/server.js.map
	# shellcheck disable=SC2016
	as_user=(unshare --mount sh -c 'mount --bind . /mnt && exec setpriv --reuid 65534 --regid 65534 "$@"' sh)
	chmod a+x .
	"$BPUTRACE" record -g -- "${as_user[@]}" --clear-groups "$NODE" /mnt/dist/server.js 250 2>summary
	check_own_names 'user 65534 cannot open it: Permission denied'
	"$BPUTRACE" record -g -- "${as_user[@]}" --groups 4242 "$NODE" /mnt/dist/server.js 250 2>summary
	same "$(lacks_frames 'burnCpu /mnt/service/pricing.ts:7')" ""
}

@test "functions of one name on one line have a row each" {
	use_node 20
	body='{for(const e=process.cpuUsage().user+1e5;process.cpuUsage().user<e;);}'
	echo "[()=>$body,()=>$body].forEach(f=>f());{function t()$body;t()}(function(){function t()$body;t()})()" >min.js
	sample_node min.js
	stacks | grep -oE '[^;]+min.js:1[^; ]*;cpuUsage' | sort -u | tee callers
	same "$(grep -c '^t ' callers) $(grep -c '^(anonymous) ' callers)" "2 2"
}
