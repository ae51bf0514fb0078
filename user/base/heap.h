/* Tunes malloc for planning, which makes millions of small blocks and reads them in no order. */
#pragma once

/* Keeps freed memory, since fresh pages cost a fault each. */
void heap_keep_freed_memory(void);
/*
 * Asks for huge pages for the heap's next growth. The kernel may compact the host's memory to find
 * them, so this is not for an attach.
 */
void heap_use_huge_pages(void);
