/*
 * The BPF side of the tracer. The programs share their maps, so they form one object.
 *
 * Hits of uprobes (probe.h), task and scheduler events (tasks.h) and stack dumps all go through one
 * ring buffer, whose records are in schema/ring.h. The "tracer" is the bputrace process that reads
 * it. The "keeper" is the parent of a launched command, which can stop ("park") a waiting thread
 * with ptrace. schema/waiting.h describes those waits.
 */
#include "bpf/kernel_calls.h"
#include "bpf/probe.h"
#include "bpf/sampler.h"
#include "bpf/signals.h"
#include "bpf/stack_dump.h"
#include "bpf/tasks.h"
#include "bpf/wakeups.h"

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
