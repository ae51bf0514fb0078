/* Calls that compilers for AArch64 seldom make. Link with --section-start=.far=0x10000000. */
	.arch armv8.5-a

.macro function name
	.global \name
	.type \name, %function
	.balign 4
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro open_frame
	stp x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
.endm

/* As from clang 14, there is no CFI for it. */
.macro close_frame
	ldp x29, x30, [sp], 16
.endm

.macro call_with name, value
	ldr x0, =\value
	bl \name
.endm

	.text
.irp name, is_zero, low_half_is_zero, has_bit_40, lacks_bit_0, is_below_5, is_large, leaf
function \name
	ret
end \name
.endr

function choose
	cbz x0, is_zero
	tbnz x0, 40, has_bit_40
	cbz w0, low_half_is_zero
	tbz w0, 0, lacks_bit_0
	cmp x0, 5
	b.lt is_below_5
	b is_large
end choose

function keeps_link_in_register
	mov x15, x30
	.cfi_register x30, x15
	bl leaf
	bl leaf
	ret x15
end keeps_link_in_register

function reuses_link
	open_frame
	mov x30, 1
	bl leaf
	close_frame
	ret
end reuses_link

function returns_authenticated
	paciasp
	.cfi_negate_ra_state
	open_frame
	bl leaf
	close_frame
	retaa
end returns_authenticated

/* A probe before the store would make it fail for ever. */
function exchanges
	open_frame
	bl leaf
	sub x0, sp, 16
1:	ldxr x1, [x0]
	adr x2, leaf
	stxr w3, x1, [x0]
	cbnz w3, 1b
	close_frame
	ret
end exchanges

function main
	open_frame
	call_with choose, 0
	call_with choose, 1 << 40
	call_with choose, 1 << 32
	call_with choose, 2
	call_with choose, -1 & ~(1 << 40)
	call_with choose, 7
	bl keeps_link_in_register
	bl reuses_link
	bl returns_authenticated
	bl exchanges
	bl far_away
	mov w0, 0
	close_frame
	ret
	.ltorg
end main

	.section .far, "ax"
function far_away
	b leaf
end far_away

	.section .note.GNU-stack, "", %progbits
