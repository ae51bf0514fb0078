/* Calls risky_instructions.S, and has a USDT probe on a five-byte NOP beside a usual one. */
#include <stdio.h>
#include <sys/sdt.h>

#include "keep.h"

long starts_with_nop5(long value);
long resumes_at_nops(long value);
long exchanges(long value);
long jumps_to_next(long value);

static KEEP void work(void)
{
	printf("%ld\n", jumps_to_next(exchanges(resumes_at_nops(starts_with_nop5(1)))));
}

int main(void)
{
	work();
	DTRACE_PROBE(risky, nop1);
#undef _SDT_NOP
#define _SDT_NOP five_byte_nop
	__asm__(".macro five_byte_nop\n.byte 0x0f, 0x1f, 0x44, 0, 0\n.endm");
	DTRACE_PROBE(risky, nop5);
	return 0;
}
