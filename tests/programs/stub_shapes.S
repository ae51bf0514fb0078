/* Code that a compiler would not write, and that a patch could break. stub_state.c calls it. */

#define RED_ZONE_WORDS 15

.macro begin name
	.globl \name
	.type \name, @function
	.balign 16
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

/* Each takes the offset of its slot in struct registers, which lies at `base`. */
.macro each_register operation, base
	.set slot, 0
	.irp name, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
	\operation mov, %\name, \base + slot
	.set slot, slot + 8
	.endr
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation movups, %xmm\number, \base + slot
	.set slot, slot + 16
	.endr
.endm

.macro load instruction, register, address
	\instruction \address(%rip), \register
.endm

.macro store instruction, register, address
	\instruction \register, \address(%rip)
.endm

	.text
/* Fills the red zone, and reads it back after two jumps that have probes. */
begin fill_red_zone
	.set word, 0
	.rept RED_ZONE_WORDS + 1
	.set word, word + 1
	movq $word, -8 * word(%rsp)
	.endr
	jmp pass_on
end fill_red_zone

begin pass_on
	nopl 0(%rax, %rax)
	jmp *next(%rip)
end pass_on

begin read_red_zone
	mov %rax, spare(%rip)
	.set word, 0
	.rept RED_ZONE_WORDS + 1
	mov -8 * word - 8(%rsp), %rax
	mov %rax, red_zone + 8 * word(%rip)
	.set word, word + 1
	.endr
	mov spare(%rip), %rax
	ret
end read_red_zone

/* Makes a call with the registers and flags in `before`, and leaves what it finds in `after`. */
begin round_trip
	.irp name, rbx, rbp, r12, r13, r14, r15
	push %\name
	.cfi_adjust_cfa_offset 8
	.endr
	each_register load, before
	push before + slot(%rip)
	.cfi_adjust_cfa_offset 8
	popf
	.cfi_adjust_cfa_offset -8
	call fill_red_zone
	each_register store, after
	pushf
	.cfi_adjust_cfa_offset 8
	pop after + slot(%rip)
	.cfi_adjust_cfa_offset -8
	cld
	.irp name, r15, r14, r13, r12, rbp, rbx
	pop %\name
	.cfi_adjust_cfa_offset -8
	.endr
	ret
end round_trip

/* The second instruction of each is entered from elsewhere, so a jump must not cover it. */
.macro adds_two name
begin \name
	inc %edi
.L\name:
	inc %edi
	mov %edi, %eax
	ret
end \name
.endm

adds_two entered_from_near

begin jumps_near
	jmp .Lentered_from_near
end jumps_near

adds_two entered_from_far
adds_two entered_by_address
adds_two entered_by_table
	.skip 256, 0xcc

begin jumps_far
	jmp .Lentered_from_far
end jumps_far

begin jumps_by_address
	lea .Lentered_by_address(%rip), %rax
	jmp *%rax
end jumps_by_address

begin jumps_by_table
	jmp *table(%rip)
end jumps_by_table

/* It has no return of its own, and runs on into the next. */
begin falls_through
	inc %edi
	.cfi_endproc
	.size falls_through, . - falls_through
	.type fallen_into, @function
fallen_into:
	.cfi_startproc
	lea 1(%rdi), %eax
	ret
end fallen_into

	.data
	.balign 8
next:	.quad read_red_zone
table:	.quad .Lentered_by_table
spare:	.quad 0

	.section .note.GNU-stack, "", @progbits
