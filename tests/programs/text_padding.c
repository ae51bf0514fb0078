/* Linked into a program, it makes the code large enough to be planned by entries and returns. */
__asm__(".pushsection .text\n.skip 3 << 20, 0xcc\n.popsection");
