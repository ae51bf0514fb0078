#include "arch/trial_code.h"

#ifdef __x86_64__

#include "arch/x86_64/opcodes.h"

extern const volatile uint8_t trial_nop5_site[], trial_call_site[];
void trial_pass_nop5(void);
bool trial_call_pushes(void);

/*
 * The NOP is aligned because the kernel rewrites none that crosses a page. No return may come
 * between turning the shadow stack on and off, so that is assembly too. Without a shadow stack,
 * rdssp leaves its register as it is.
 */
__asm__(".pushsection .text\n"
	".balign 8\n"
	"trial_pass_nop5:\n"
	"	endbr64\n"
	".balign 8\n"
	"trial_nop5_site:\n"
	"	.byte 0x0f, 0x1f, 0x44, 0, 0\n"
	"	ret\n"
	"trial_call_pushes:\n"
	"	endbr64\n"
	"	xor %r8d, %r8d\n" /* 0 unless it was on already */
	"	xor %r9d, %r9d\n" /* how many bytes the call pushed */
	"	rdsspq %r8\n"
	"	test %r8, %r8\n"
	"	jnz 1f\n"
	"	mov $0x5001, %edi\n" /* ARCH_SHSTK_ENABLE */
	"	mov $1, %esi\n"	     /* ARCH_SHSTK_SHSTK */
	"	mov $158, %eax\n"    /* arch_prctl */
	"	syscall\n"
	"	test %rax, %rax\n"
	"	jnz 4f\n"
	"1:	rdsspq %r9\n"
	"trial_call_site:\n"
	"	call 2f\n"
	"	int3\n" /* the CPU pushes nothing for a call to the next instruction */
	"2:	pop %rax\n"
	"	xor %eax, %eax\n"
	"	rdsspq %rax\n"
	"	sub %rax, %r9\n"
	"	test %r8, %r8\n"
	"	jz 3f\n"
	"	mov %r9, %rax\n"
	"	shr $3, %rax\n"
	"	incsspq %rax\n"
	"	jmp 4f\n"
	"3:	mov $0x5002, %edi\n" /* ARCH_SHSTK_DISABLE */
	"	mov $158, %eax\n"
	"	syscall\n"
	"4:	cmp $8, %r9\n"
	"	sete %al\n"
	"	ret\n"
	".popsection\n");

static bool nop5_stays(void)
{
	trial_pass_nop5();
	return *trial_nop5_site == OPCODE_BREAKPOINT;
}

const struct trial_code trial_nop5 = { trial_nop5_site, OPCODE_BREAKPOINT, nop5_stays };
const struct trial_code trial_shadow_stack = { trial_call_site, OPCODE_BREAKPOINT,
					       trial_call_pushes };

#else

const struct trial_code trial_nop5 = { 0 }, trial_shadow_stack = { 0 };

#endif
