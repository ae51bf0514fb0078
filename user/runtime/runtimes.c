#include "user/runtime/runtimes.h"

#include "user/runtime/go/go.h"
#include "user/runtime/python/python.h"
#include "user/runtime/v8/v8.h"

const struct runtime_ops *const runtimes[] = { &runtime_v8, &runtime_go, &runtime_python, NULL };
