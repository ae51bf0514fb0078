/* The programs share their maps, so they form one object. */
#include "bpf/probe.h"
#include "bpf/sampler.h"
#include "bpf/signals.h"
#include "bpf/stack_dump.h"
#include "bpf/tasks.h"
#include "bpf/wakeups.h"

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
