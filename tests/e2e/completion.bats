#!/usr/bin/env bats
# What the generated completions say about an option.

load common

@test "zsh asks for no value after a flag, and offers the word that may follow -g" {
	env -u MAKEFLAGS make -s -C "$ROOT" build/reference.zsh
	grep -qF -- "'*--chrome[Chrome trace event JSON]' " "$ROOT/build/reference.zsh"
	grep -qF -- ']::call-graph:(caller callee)' "$ROOT/build/reference.zsh"
	run -1 grep -F '(null)' "$ROOT/build/reference.zsh"
}
