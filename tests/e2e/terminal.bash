# shellcheck shell=bash
# Drives a full-screen command through tmux.

terminal() {
	tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

# open_terminal ARGUMENT...: runs bputrace, and then shows its exit status.
open_terminal() {
	terminal new-session -d -x 80 -y 24 \
		"$(printf '%q ' "$BPUTRACE" "$@"); echo \"exit status \$?\"; read -r _"
}

close_terminal() {
	terminal kill-server 2>/dev/null || true
}

press() {
	terminal send-keys "$@"
}

screen() {
	terminal capture-pane -p
}

# The line under the cursor is the one in reverse video.
cursor() {
	terminal capture-pane -p -e | grep -m1 $'\e\\[\\([0-9]*;\\)*7m' | sed $'s/\e\\[[0-9;]*m//g'
}

# Waits until the output of `screen` or `cursor` matches a pattern, which may span lines.
expect() {
	for _ in $(seq 200); do
		[[ $("$1") =~ $2 ]] && return
		sleep 0.05
	done
	echo "no '$2' in the $1:"
	screen
	return 1
}
