# shellcheck shell=bash
# Drives headless Chromium through chromedriver, which speaks WebDriver on loopback. It starts Firefox too.

# webdriver METHOD PATH [JSON]: prints the value of the reply.
webdriver() {
	local body=()
	[[ $1 != POST ]] || body=(--header "Content-Type: application/json" --data-binary "$3")
	curl --silent --show-error --fail-with-body --noproxy '*' --max-time 120 \
		--request "$1" "${body[@]}" "$BROWSER_URL$2" >"$BROWSER_DIR/reply" || {
		cat "$BROWSER_DIR/reply" >&2
		return 1
	}
	jq --raw-output --compact-output '.value // empty' "$BROWSER_DIR/reply"
}

# browser_start DIR: DIR takes the profile, temporary files and the log.
browser_start() {
	local port='' flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-dev-shm-usage
		"--window-size=1280,800" "--user-data-dir=$1/profile")
	# Chromium's sandbox does not start as root.
	((EUID != 0)) || flags+=(--no-sandbox)
	export BROWSER_DIR=$1
	TMPDIR=$1 chromedriver --port=0 >"$1/log" 2>&1 3>&- &
	export BROWSER_DRIVER=$!
	until [[ $port ]]; do
		sleep 0.1
		kill -0 "$BROWSER_DRIVER" || return
		port=$(sed -n 's/.*started successfully on port \([0-9]*\).*/\1/p' "$1/log")
	done
	export BROWSER_URL=http://127.0.0.1:$port/session
	BROWSER_URL+=/$(webdriver POST '' "$(printf '%s\n' "${flags[@]}" | jq --raw-input --null-input '
		{capabilities: {alwaysMatch: {
			"goog:chromeOptions": {args: [inputs]},
			"goog:loggingPrefs": {browser: "SEVERE"},
			timeouts: {script: 100000}}}}')" | jq --raw-output .sessionId)
}

browser_stop() {
	[[ ${BROWSER_DRIVER:-} ]] || return 0
	webdriver DELETE '' || true
	kill "$BROWSER_DRIVER"
}

# firefox_start DIR GECKODRIVER: as browser_start, and sets FIREFOX_URL. It serves webdriver.js.
firefox_start() {
	local port='' BROWSER_DIR=$1 BROWSER_URL
	# Firefox's own window is otherwise at least 500 pixels wide.
	mkdir -p "$1/profile/chrome"
	echo ':root { min-width: 0 !important } #navigator-toolbox { display: none }' \
		>"$1/profile/chrome/userChrome.css"
	HOME=$1 TMPDIR=$1 MOZ_CRASHREPORTER_DISABLE=1 MOZ_REMOTE_SETTINGS_DEVTOOLS=1 \
		"$2" --port 0 --websocket-port 0 \
		--binary "$(command -v firefox-esr || command -v firefox)" >"$1/log" 2>&1 3>&- &
	export FIREFOX_DRIVER=$! FIREFOX_DIR=$1
	until [[ $port ]]; do
		sleep 0.1
		kill -0 "$FIREFOX_DRIVER" || return
		port=$(sed -n 's/.*Listening on 127.0.0.1:\([0-9]*\).*/\1/p' "$1/log")
	done
	BROWSER_URL=http://127.0.0.1:$port/session
	FIREFOX_URL=$BROWSER_URL/$(webdriver POST '' "$(jq --arg profile "$1/profile" '{capabilities: {alwaysMatch: {
		"moz:firefoxOptions": {args: ["-headless", "-profile", $profile], prefs: .},
		timeouts: {script: 100000}}}}' \
		"${BASH_SOURCE[0]%/*}/firefox_prefs.json")" | jq --raw-output .sessionId)
	export FIREFOX_URL
}

firefox_stop() {
	[[ ${FIREFOX_DRIVER:-} ]] || return 0
	BROWSER_DIR=$FIREFOX_DIR BROWSER_URL=$FIREFOX_URL webdriver DELETE '' || true
	kill "$FIREFOX_DRIVER"
}

# browser_open FILE
browser_open() {
	webdriver POST /url "$(jq --null-input --arg path "$(realpath "$1")" \
		'{url: ("file://" + ($path | split("/") | map(@uri) | join("/")))}')"
}

# browser_run SCRIPT: prints what it returns, once the page has drawn.
browser_run() {
	webdriver POST /execute/sync "$(jq --null-input --arg script "$1" '{args: [], script:
		"return new Promise(requestAnimationFrame).then(() => {\($script)\n})"}')"
}

# browser_text SELECTOR: the visible text of each match.
browser_text() {
	browser_run "return Array.from(document.querySelectorAll('$1'), e => e.innerText).join('\n')"
}

browser_element() {
	webdriver POST /element "$(jq --null-input --arg value "$1" '{using: "css selector", $value}')" |
		jq --raw-output '.[]'
}

# browser_type SELECTOR TEXT
browser_type() {
	webdriver POST "/element/$(browser_element "$1")/value" \
		"$(jq --null-input --arg text "$2" '{$text}')"
}

# browser_mouse SELECTOR X Y [click|double-click|drag PIXELS|wheel PIXELS]: X is a percentage of
# the element's width, and Y is in pixels from its top.
browser_mouse() {
	webdriver POST /actions "$(browser_run "
		const box = document.querySelector('$1').getBoundingClientRect();
		return {x: Math.round(box.x + box.width * $2 / 100), y: Math.round(box.y + $3)}" |
		jq --arg action "${4:-hover}" --argjson pixels "${5:-0}" '
			def move: . + {type: "pointerMove"};
			def down: {type: "pointerDown", button: 0};
			def up: {type: "pointerUp", button: 0};
			if $action == "wheel" then
				{type: "wheel", actions: [. + {type: "scroll", deltaX: 0, deltaY: $pixels}]}
			else
				{type: "pointer", actions: ([move] + {hover: [], click: [down, up],
					"double-click": [down, up, down, up],
					drag: [down, (.x += $pixels | move), up]}[$action])}
			end | {actions: [.id = .type]}')"
}

# browser_click SELECTOR
browser_click() {
	browser_mouse "$1" 50 5 click
}

# Script errors and blocked loads since the last call.
browser_errors() {
	webdriver POST /se/log '{"type": "browser"}' | jq --raw-output '.[].message'
}

# browser_screenshot FILE
browser_screenshot() {
	webdriver GET /screenshot | base64 --decode >"$1"
}
