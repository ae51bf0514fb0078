/* Tunes malloc() for the start of a recording, where page faults took a quarter of the time. */
#pragma once

/* Has this thread's next megabytes come from huge pages, and be used again once they are freed. */
void heap_expect_growth(void);
