/* Code for bputrace to probe in itself, to see what the kernel makes of an instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct trial_code {
	const volatile uint8_t *site; /* NULL if this CPU has no such instruction */
	uint8_t breakpoint;	      /* what the site starts with once it is probed */
	bool (*run)(void);	      /* passes the site, and says whether all went well */
};

/* A five-byte NOP. It goes well unless the kernel rewrites its breakpoint. */
extern const struct trial_code trial_nop5;
/* A call with the CPU's shadow stack on. It goes well if there is one, and the call pushes to it.
 */
extern const struct trial_code trial_shadow_stack;
