/*
 * A BTF file with only the kernel types that our programs read. For each structure that a program
 * names, libbpf searches all the types that it is given, which takes 2 ms in the kernel's own BTF.
 */
#pragma once

#include <bpf/btf.h>
#include <stdbool.h>

/*
 * Writes the kernel's namesakes of the structures in `own`, and all that they hold by value. That
 * serves relocations of fields and sizes, but not of type ids. Returns false if it cannot.
 */
bool btf_excerpt_write(int fd, const char *kernel_btf_path, const struct btf *own);
