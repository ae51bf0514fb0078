/*
 * Instructions that some kernel gets wrong under a probe, in each place where one could land. A
 * label that starts with "risky" marks each. x86-64 only.
 */
#define NOP5 .byte 0x0f, 0x1f, 0x44, 0, 0
#define JUMP_TO_NEXT .byte 0xe9, 0, 0, 0, 0
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.text
FUNCTION(increment)
	lea 1(%rdi), %rax
	ret
END(increment)

/* As -fpatchable-function-entry=5 makes it. */
FUNCTION(starts_with_nop5)
risky_entry:
	NOP5
	add $2, %rdi
	mov %rdi, %rax
	ret
END(starts_with_nop5)

/* A hook goes on this name. */
FUNCTION(__cxa_begin_catch)
risky_hook:
	NOP5
	ret
END(__cxa_begin_catch)

FUNCTION(resumes_at_nops)
	push %rbx
	.cfi_adjust_cfa_offset 8
	call increment
risky_resume:
	NOP5
	mov %rax, %rdi
	call increment
risky_lea:
	.byte 0x48, 0x8d, 0x64, 0x24, 0
	mov %rax, %rdi
	call starts_with_nop5
risky_nop10:
	.byte 0x66, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
	mov %rax, %rdi
	call increment
risky_jump:
	JUMP_TO_NEXT
	pop %rbx
	.cfi_adjust_cfa_offset -8
	ret
END(resumes_at_nops)

FUNCTION(exchanges)
	mov %rdi, %r8
risky_xchg:
	.byte 0x49, 0x90
risky_pause:
	pause
	ret
END(exchanges)

FUNCTION(jumps_to_next)
	add $10, %rdi
risky_tail_call:
	JUMP_TO_NEXT
END(jumps_to_next)

FUNCTION(next)
	lea 100(%rdi), %rax
	ret
END(next)

	.section .note.GNU-stack, "", @progbits
