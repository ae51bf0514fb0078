/*
 * Keeps probes out of processes for which the CPU keeps a shadow stack, unless the kernel is known
 * to push to it at a probed call. Otherwise the callee's return would kill the process.
 */
#pragma once

#include "user/binary/binary.h"

/* For a program that is about to be launched in our environment. */
MUST_CHECK struct error *cpu_shadow_stacks_check_program(const struct binary *program);
/* Checks every thread before an attach, since a thread can turn one on for itself. */
MUST_CHECK struct error *cpu_shadow_stacks_check_threads(int pid);
/* Judges by the main thread, and by what the C library will do when the process starts. */
MUST_CHECK struct error *cpu_shadow_stacks_check_process(int pid);
