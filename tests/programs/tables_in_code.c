/* Assembly with data that reads as instructions. A probe in it would change what is printed. */
#include <stdio.h>
#include <stdlib.h>

#define FUNCTION(name, code)                                                           \
	__asm__(".pushsection .text\n.type " #name ", @function\n" #name               \
		":\n.cfi_startproc\n" code ".cfi_endproc\n.size " #name ", . - " #name \
		"\n.popsection")

long after_abort(long trouble);
long beside_a_jump(void);

/* The table follows a call that never returns, and reads as a jump through a register. */
FUNCTION(after_abort, "test %rdi, %rdi\n je 2f\n call abort@PLT\n nop\n"
		      "1: .byte 0xff, 0xe0, 0xc3, 0xc3, 0xc3, 0xc3, 0xc3, 0xc3\n"
		      "2: lea 1b(%rip), %rax\n mov (%rax), %rax\n ret\n");
/* A computed goto makes any address in the function a possible label. */
FUNCTION(beside_a_jump, "lea 2f(%rip), %rax\n jmp *%rax\n"
			"1: .byte 0xff, 0xd0, 0xc3, 0xc3, 0xff, 0xd0, 0xc3, 0xc3\n"
			"2: lea 1b(%rip), %rax\n mov (%rax), %rax\n ret\n");

int main(void)
{
	printf("%lx %lx\n", after_abort(0), beside_a_jump());
	return 0;
}
