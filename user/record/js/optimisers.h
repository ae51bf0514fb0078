/*
 * Keeps each node's JavaScript in the interpreter, for --js. It patches the two functions that V8
 * asks before it compiles. V8's flags would do the same, but a script sees those in
 * process.execArgv, a worker refuses them, and a child that is spawned does not get them.
 */
#pragma once

#include "user/record/source/source.h"

extern const struct source_ops optimisers_source_ops;
