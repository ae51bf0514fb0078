/* What this process is allowed to do. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>

#include "user/base/error.h"

bool has_capability(int capability);
/* Names the capabilities that recording needs and this process lacks. */
MUST_CHECK struct error *privileges_check(void);
/* The kernel's lockdown mode, such as "none". For g_free(). */
char *lockdown_mode(void);
/* For BPF that the kernel has refused with this errno value. */
NEW_ERROR struct error *bpf_load_error(int code);
