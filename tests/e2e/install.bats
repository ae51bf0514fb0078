#!/usr/bin/env bats
# What is installed works away from the checkout.

load common
load recording

HELLO=(-F main -D 2 --no-event node -e 'console.log("hello")')

run_make() {
	env -u MAKEFLAGS make -s -C "$ROOT" "$@"
}

# traces_node COMMAND...
traces_node() {
	needs_command node
	"$@" "${HELLO[@]}" >output
	grep -qx hello output
	same "$(as_tree <output | head -n 2)" $'main\n  node::Start'
}

# complete WORD...: what bash offers for the last word.
complete_in_bash() {
	bash -c 'source "$0"; COMP_WORDS=(bputrace "$@"); COMP_CWORD=$#; _bputrace; echo "${COMPREPLY[*]}"' \
		"$ROOT/build/reference.bash" "$@"
}

@test "install honours PREFIX and DESTDIR, and uninstall leaves no file" {
	run_make install PREFIX=/opt/tools DESTDIR="$PWD/a root"
	same "$(cd "a root" && find . -type f ! -path '*/doc/*' | sort)" "./opt/tools/bin/bputrace
./opt/tools/share/bash-completion/completions/bputrace
./opt/tools/share/man/man1/bputrace.1
./opt/tools/share/zsh/site-functions/_bputrace"
	traces_node "a root/opt/tools/bin/bputrace"
	run_make uninstall PREFIX=/opt/tools DESTDIR="$PWD/a root"
	same "$(find "a root" -type f)" ""
}

@test "the package depends on the libraries that the program loads" {
	needs_command dpkg-shlibdeps
	run_make deb
	version=$("$BPUTRACE" --version)
	package=$ROOT/build/${version/ /_}_$(dpkg --print-architecture).deb
	dpkg-deb -x "$package" root
	for library in $(readelf -d root/usr/bin/bputrace | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
		owner=$(dpkg -S "*/$(gcc -print-multiarch)/$library" | grep -v cross | head -n 1)
		[[ $(dpkg-deb -f "$package" Depends) == *"${owner%%:*} (>= "* ]]
	done
	traces_node root/usr/bin/bputrace
}

@test "the static program records, and reads in a root that holds nothing else" {
	run_make static
	mkdir root
	cp "$ROOT/build/bputrace-static" root/bputrace
	traces_node root/bputrace -d root/bputrace.data
	same "$(chroot root /bputrace replay --no-event | as_tree)" "$(as_tree <output)"
}

@test "the man page formats without warnings, and has every option of --help" {
	needs_command man
	run_make build/reference.man
	run -0 --separate-stderr env MANWIDTH=200 LC_ALL=C man --warnings -l "$ROOT/build/reference.man"
	# shellcheck disable=SC2154
	same "$stderr" ""
	for command in live record top report dump; do
		for option in $("$BPUTRACE" $command --help | grep -oE '^  (-., |    )--[a-z-]+' | grep -oE -- '--.*'); do
			[[ $output == *" $option"[$' =\n']* ]]
		done
	done
}

@test "the command reference is that of the option tables" {
	run_make build/reference.markdown
	diff -u "$ROOT/docs/commands.md" "$ROOT/build/reference.markdown"
}

@test "bash completes commands, each one's options and their values" {
	run_make build/reference.bash
	mkdir traces
	same "$(complete_in_bash rep)" "replay report"
	same "$(complete_in_bash dump --chr)" --chrome
	same "$(complete_in_bash record --chr)" ""
	same "$(complete_in_bash record --exits = u)" uretprobe
	same "$(complete_in_bash replay -d tr)" traces
	[[ " $(complete_in_bash top slee) " == *" sleep "* ]]
	[[ " $(complete_in_bash -p "$$") " == *" $$ "* ]]
}

screen_shows() {
	tmux -S "$PWD/socket" capture-pane -p | grep -q "$1"
}

@test "zsh completes commands, each one's options and their values" {
	needs_command zsh
	needs_command tmux
	run_make build/reference.zsh
	cp "$ROOT/build/reference.zsh" _bputrace
	terminal=(tmux -S "$PWD/socket")
	"${terminal[@]}" new-session -d -x 120 zsh -f 3>&-
	STARTED+=("$("${terminal[@]}" display-message -p '#{pid}')")
	"${terminal[@]}" send-keys "fpath+=$PWD; autoload compinit; compinit -u -D; PS1=ready:" Enter
	eventually screen_shows ^ready:
	"${terminal[@]}" send-keys 'bputrace rec' Tab --exi Tab u Tab
	eventually screen_shows "bputrace record --exits=uretprobe"
}
