/* Asks the kernel for the name of one of its functions. The tracer runs it for each new address. */
#include "vmlinux/core.h"

static const char format[] = "%ps";

char name[256];

SEC("raw_tp")
int name_address(const __u64 *arguments)
{
	__u64 address = arguments[0];

	return bpf_snprintf(name, sizeof(name), format, &address, sizeof(address)) < 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
