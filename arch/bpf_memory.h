/* For each CPU's bpf.h, once that has defined arch_word. */
#pragma once

static __always_inline __u64 arch_read_word(__u64 address)
{
	arch_word word = 0;

	/* This may fault a page in, as the probed instruction is about to. */
	bpf_copy_from_user(&word, sizeof(word), (void *)address);
	return word;
}
