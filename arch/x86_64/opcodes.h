/* The bytes of x86-64 instructions that both the decoder and the stubs need. */
#pragma once

#define PREFIX_CODE_SEGMENT 0x2e
#define PREFIX_OPERAND_SIZE 0x66
#define OPCODE_NOP 0x90
#define OPCODE_ESCAPE 0x0f
#define OPCODE_RETURN 0xc3
#define OPCODE_BREAKPOINT 0xcc
#define OPCODE_CALL 0xe8
#define OPCODE_JUMP 0xe9
#define OPCODE_NEAR_JUMP 0xeb
/* An indirect call or jump, or a push from memory. The ModRM byte says which. */
#define OPCODE_INDIRECT 0xff

#define CALL_BYTES 5
/* A function may keep data in so many bytes beneath its stack pointer. */
#define RED_ZONE_BYTES 128
