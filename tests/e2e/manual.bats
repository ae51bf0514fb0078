#!/usr/bin/env bats
# The manual's commands run and show something, and its links lead somewhere.

load common
load recording
load terminal

# Under sudo, scripts would run as a user who cannot reach the directories that bats makes.
unset SUDO_UID SUDO_GID
PAGES=("$ROOT/README.md" "$ROOT"/docs/*.md)

teardown() {
	close_terminal
	for pid in "${STARTED[@]}"; do
		kill -TERM "$pid" 2>/dev/null || continue
		kill -CONT "$pid" || true
		wait "$pid" || true
	done
}

# commands_in PAGE: those in blocks and in backquotes, in order, without prompt, sudo or comment.
commands_in() {
	# shellcheck disable=SC2016
	grep -oP '(^ {4}|^(?=\$ )|`)(\$ )?(sudo )?\K([A-Z_]+=\S+ )?(build/)?bputrace [^`]*' "$1" |
		sed -E 's/ +# .*//; s|^build/||'
}

start_shop() {
	needs_command curl
	TMPDIR=$PWD start "$ROOT/examples/run-shop" >shop
	CUSTOMERS=$PID
	SHOP_LOG=$PWD/shop
	eventually grep -q PID shop
	SHOP=$(grep -oE '[0-9]+' shop)
	kill -STOP "$CUSTOMERS"
}

has_size() {
	(($(stat -c %s "$1") >= $2))
}

# Attaches for one whole cycle of requests, whatever --duration says. The shop prints a dot for each.
attach_to_shop() {
	start bash -c "exec $(sed -E "s/-p PID/-p $SHOP/; s/ --duration [0-9]+//" <<<"$1")" >printed 2>said
	eventually eval "grep -q '^bputrace: recording' said || ! kill -0 $PID"
	kill -0 "$PID"
	kill -CONT "$CUSTOMERS"
	eventually has_size "$SHOP_LOG" $(($(stat -c %s "$SHOP_LOG") + 2))
	[[ $1 != *snapshot* ]] || eventually grep -q '^bputrace: wrote' said
	kill -STOP "$CUSTOMERS"
	kill -TERM "$PID"
	wait "$PID"
}

browse() {
	open_terminal tui
	expect screen 'TOTAL TIME.*main'
	screen >printed
	press q
	expect screen 'exit status 0'
	close_terminal
}

# Whether a file has more than headings and what the example programs print.
has_rows() {
	grep -avE '^(#|$|4 words|Hello|[A-Z][A-Za-z ]+: |[ =]+$)|(Function|Symbol)$' "$1" | grep -a . >/dev/null
}

run_example() {
	echo "[$SECONDS s] \$ $1"
	rm -f printed said
	case $1 in
	*"-p PID"*) attach_to_shop "$1" ;;
	"bputrace tui") browse ;;
	*) bash -c "$1" >printed ;;
	esac
	if [[ $1 =~ \ (-o\ |\>)([^ ]+) ]]; then
		[[ -s ${BASH_REMATCH[2]} ]]
	else
		[[ $1 != *"bputrace record "* || $1 == *--help ]] || bputrace report >printed
		has_rows printed
	fi
}

# Sets up what README.md says that the examples assume.
prepare() {
	needs_command node
	mkdir bin
	ln -s "$BPUTRACE" bin/bputrace
	PATH=$PWD/bin:$PATH
	start_shop
}

@test "every command in the manual runs and shows something" {
	needs_command /usr/bin/python3
	needs_command tmux
	prepare
	cc -g -o word_count "$ROOT/examples/word_count.c"
	strip -o stripped word_count
	ln -s "$ROOT/examples" .
	bputrace record -d first ./word_count
	ran=0
	for page in "${PAGES[@]}"; do
		[[ $page != */performance.md ]] || continue
		echo "${page#"$ROOT/"}:"
		rm -rf bputrace.data*
		cp -r first bputrace.data
		mapfile -t commands < <(commands_in "$page")
		for command in "${commands[@]}"; do
			run_example "$command"
			ran=$((ran + 1))
		done
	done
	((ran >= 40))
}

@test "the README's blocked request shows its JavaScript caller, the native call and the sleep" {
	prepare
	run_example "$(commands_in "$ROOT/README.md" | grep @stack)"
	[[ $(<printed) == *"uv_fs_read() {"*"at readFileSync node:fs:"*"at loadPage $ROOT/examples/shop.js:17 "*"/* linux:schedule */"*"} /* uv_fs_read */"* ]]
}

# The names that GitHub gives to a page's headings.
anchors_of() {
	sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

@test "every link leads to a file and a heading, and the README to every page" {
	for page in "${PAGES[@]}"; do
		while IFS='#' read -r file anchor; do
			echo "$page: $file#$anchor"
			target=${file:+$(dirname "$page")/$file}
			[[ -e ${target:=$page} ]]
			[[ -z $anchor ]] || grep -qxF -- "$anchor" <(anchors_of "$target")
		done < <(grep -oP '\]\(\K(?!https://)[^)]+' "$page")
		[[ $page == */README.md ]] || grep -qF "](docs/${page##*/})" "$ROOT/README.md"
	done
}
