#!/usr/bin/env bats
# Python frames, with Debian's python3.

load ../e2e/common
load guest
load ../e2e/python

# bats test_tags=amd64,arm64
@test "Python functions are named, among the native ones" {
	tree=$("$ROOT/scripts/fetch-debian" "$GUEST" runnable python3-minimal)
	mkdir -p lib/python3.11
	cp "$tree/usr/bin/python3.11" python
	cp -r "$tree/usr/lib/python3.11/encodings" lib/python3.11
	cp "$tree/lib/$TRIPLE"/lib{expat,z}.so.1 lib
	printf '%s\n' 'import time' 'def spin(_):' '  end = time.thread_time() + 1' \
		'  while time.thread_time() < end: pass' 'def order(): [1].sort(key=spin)' 'order()' >order.py
	guest env LD_LIBRARY_PATH=lib PYTHONHOME=./ bputrace record -g --freq 199 -- ./python -S order.py
	all_stacks >stacks
	same "$(callers_of spin)" '* <module> order *'
	grep -qE ';order [^;]*order.py:5;.*;spin [^;]*order.py:2' stacks
}
