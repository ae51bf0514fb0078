/* What BPF code needs to read the kernel: its types, libbpf's helpers, and whether CO-RE works. */
#pragma once

#include "vmlinux/vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/*
 * Without BTF nothing may read a kernel structure or call bpf_loop(). The verifier drops the
 * branches that this constant rules out, so a test of it is all the guard that such code needs.
 */
const volatile bool has_btf;
