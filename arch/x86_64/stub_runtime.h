/* Places in the stub runtime, which only a program that is built for x86-64 has. */
#pragma once

#include <stdint.h>

extern const uint8_t __start_stub_runtime[], __stop_stub_runtime[];
/* It has to lie in the runtime's first page. */
extern const uint8_t stub_runtime_entry[];
extern const uint8_t stub_runtime_trap[];
