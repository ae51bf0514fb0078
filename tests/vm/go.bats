#!/usr/bin/env bats
# Goroutines and Go's stacks, in a stripped program.

load ../e2e/common
load ../e2e/sampling
load guest

# bats test_tags=amd64,arm64
@test "Go's calls are paired by goroutine, and its sampled stacks are whole" {
	GOCACHE=$BATS_SUITE_TMPDIR/go CGO_ENABLED=0 GOARCH=$GUEST \
		go build -ldflags='-s -w' -o goroutines "$PROGRAMS/goroutines.go"
	guest bputrace record -F main.descend -F main.query --no-libcall ./goroutines query 2>summary
	"$BPUTRACE" report --format=csv -f total-min,total-max,call >rows
	IFS=, read -r _ shortest longest calls _ < <(grep '^main.query,' rows)
	same "$calls $(grep '^main.descend,' rows | cut -d, -f4)" "40 $((8 * (1 + 21 + 41 + 61 + 81)))"
	((shortest >= 20000000 && longest <= $(sed -n 's/^longest //p' summary)))
	guest bputrace record -g --freq 199 ./goroutines burn
	at_least 100 main.compute '^runtime.goexit;.*;main.descend;main.burn;main.compute'
}
