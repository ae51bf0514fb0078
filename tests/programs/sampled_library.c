/* A library whose busy function is named by -DWORK=NAME, so that two builds lie alike in memory. */
#include "keep.h"

#ifndef WORK
#define WORK work
#endif

void library_round(void);

KEEP static void WORK(void)
{
	for (int i = 0; i < 200000; i++)
		__asm__ volatile("");
}

void library_round(void)
{
	WORK();
	__asm__ volatile("");
}
