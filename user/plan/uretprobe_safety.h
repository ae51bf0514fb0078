/* Which code survives having its return addresses replaced. */
#pragma once

#include "user/plan/module.h"

MUST_CHECK struct error *uretprobes_check_module(struct module *module);
