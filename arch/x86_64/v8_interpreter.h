/* What --js has to know about V8's code on x86-64. */
#pragma once

#include "arch/x86_64/registers.h"

/* As the interpreter enters a function, this holds new.target, or the generator that goes on. */
#define X86_64_V8_GENERATOR_REGISTER X86_64_RDX
/* The condition of the jump that tests the stack for a pending interrupt: jb. */
#define X86_64_V8_INTERRUPT_CONDITION 2
/* xor %eax,%eax; ret */
#define X86_64_RETURN_FALSE "\x31\xc0\xc3"
#define X86_64_RETURN_FALSE_BYTES 3
