/* Code that compilers seldom make: conditional tail jumps, and data between instructions. */
#include <stdio.h>
#include <stdlib.h>

#include "effects.h"

KEEP long target(void)
{
	return effects;
}

long jump_if(long taken);
long sum_of_table(void);

#define FUNCTION(name, code)                                                           \
	__asm__(".pushsection .text\n.type " #name ", @function\n" #name               \
		":\n.cfi_startproc\n" code ".cfi_endproc\n.size " #name ", . - " #name \
		"\n.popsection")

FUNCTION(jump_if, "xor %eax, %eax\n test %rdi, %rdi\n jne target\n ret\n");
/* The table reads as a call and three returns. */
FUNCTION(sum_of_table, "jmp 2f\n"
		       "1: .byte 0xe8, 0, 1, 0, 0, 0xc3, 0xc3, 0xc3\n"
		       "2: mov 1b(%rip), %rax\n ret\n");

long after_abort(long trouble);
long after_own(long trouble);

KEEP void give_up(void)
{
	abort();
}

/* Every call of these runs the instruction after a call that is never made. */
FUNCTION(after_abort, "test %rdi, %rdi\n je 1f\n call abort@PLT\n 1: nop\n ret\n");
FUNCTION(after_own, "test %rdi, %rdi\n je 1f\n call give_up\n 1: nop\n ret\n");

int main(void)
{
	jump_if(0);
	jump_if(1);
	printf("%lx\n", sum_of_table());
	after_abort(0);
	after_own(0);
	return 0;
}
