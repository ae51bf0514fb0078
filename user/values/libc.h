/* The signatures of common functions of the C library. */
#pragma once

#include "user/values/signature.h"

bool libc_signature(const char *name, const struct abi *abi, struct signature *signature);
