/* What this process is allowed to do. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>

#include "user/base/error.h"

bool has_capability(int capability);
/* Gives up all capabilities, unless the user is root. Returns false if that fails. */
bool drop_capabilities(void);
/* Names the capabilities that recording needs and this process lacks. */
MUST_CHECK struct error *privileges_check(void);
/* Every link is a descriptor. This raises the hard limit too, if that is allowed. */
void privileges_raise_file_limit(void);
/* How many descriptors one use may take, such as the links of one process. */
unsigned file_limit_share(void);
/* The kernel's lockdown mode, such as "none". For g_free(). */
char *lockdown_mode(void);
/* The error, with a remedy, for BPF that the kernel has refused with this errno value. */
NEW_ERROR struct error *bpf_load_error(int code);
