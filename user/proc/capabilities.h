/* The capabilities of this process. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>

bool has_capability(int capability);
/* Gives up all of them, unless the user is root. */
void drop_capabilities(void);
