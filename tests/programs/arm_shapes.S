/* What sets ARM-mode code apart, with Thumb code in between. */
	.syntax unified

.macro function name, mode=arm
	.balign 4
	.\mode
	.global \name
	.type \name, %function
\name:
.endm

.macro end name
	.size \name, . - \name
.endm

.macro call_with name, value
	mov r0, #\value
	bl \name
.endm

	.text
function leaf
	bx lr
end leaf

function returns_early
	cmp r0, #0
	bxeq lr
	push {r4, lr}
	cmp r0, #1
	popeq {r4, pc}
	bl leaf
	pop {r4, pc}
end returns_early

function calls_if_set
	push {r4, lr}
	cmp r0, #0
	blne leaf
	pop {r4, pc}
end calls_if_set

function jumps_if_set
	push {r4, lr}
	sub sp, sp, #8
	cmp r0, #0
	addne sp, sp, #8
	popne {r4, lr}
	bne leaf
	bl returns_early
	add sp, sp, #8
	pop {r4, pc}
end jumps_if_set

function recurses
	push {lr}
	vpush {d8}
	sub sp, sp, #4
	subs r0, r0, #1
	blne recurses
	add sp, sp, #4
	vpop {d8}
	pop {pc}
end recurses

/* Its literal reads as `bl leaf`. Returns 0 if no probe has replaced that. */
function checks_pool
	push {r4, lr}
	cmp r0, #0
	addne pc, pc, r0
	ldr r0, 1f
	ldr r1, =0xeb000000
	and r0, r0, #0xff000000
	sub r0, r0, r1
	pop {r4, pc}
1:	.word 0xeb000000 | ((leaf - 1b - 8) >> 2 & 0xffffff)
	.ltorg
end checks_pool

function called_from_thumb
	push {r4, lr}
	bl leaf
	pop {r4, pc}
end called_from_thumb

function in_thumb, thumb
	push {r4, lr}
	blx called_from_thumb
	pop {r4, pc}
end in_thumb

/* The linker adds a veneer, since a jump cannot change the mode. */
function jumps_to_thumb
	b in_thumb
end jumps_to_thumb

function main
	push {r4, lr}
	call_with returns_early, 0
	call_with returns_early, 1
	call_with returns_early, 2
	call_with calls_if_set, 0
	call_with calls_if_set, 1
	call_with jumps_if_set, 0
	call_with jumps_if_set, 1
	call_with recurses, 3
	bl in_thumb
	bl jumps_to_thumb
	call_with checks_pool, 0
	pop {r4, pc}
end main

	.section .note.GNU-stack, "", %progbits
