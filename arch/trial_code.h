/* Code for bputrace to probe in itself, to see what the kernel makes of an instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct trial_code {
	const volatile uint8_t *site; /* NULL if this CPU has no such instruction */
	uint8_t breakpoint;	      /* what the site starts with once it is probed */
	bool (*run)(void);	      /* executes the site, and returns whether it behaved */
};

/* A five-byte NOP. run() fails if the kernel rewrites its breakpoint. */
extern const struct trial_code trial_nop5;
/*
 * A call with the shadow stack on. run() fails if there is none, or the call does not push to it.
 */
extern const struct trial_code trial_shadow_stack;
