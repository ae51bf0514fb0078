/* In a library, AArch64 reaches a thread's variable by a call through a descriptor. */
__thread int counter;

int count(void);

int count(void)
{
	return ++counter;
}
