/* Functions whose signatures an optimiser changes, since it sees every caller. */
volatile int sink;

__attribute__((noinline)) static int reduced(int unused, int constant, int number)
{
	(void)unused;
	sink = number * constant;
	return sink;
}

/* clang describes `limit` as a constant at first, and no caller passes it. */
__attribute__((noinline)) static void reassigns(int number, int limit)
{
	sink = number + limit;
	limit = sink;
	sink = limit * number;
}

int main(int argc, char **argv)
{
	(void)argv;
	reduced(111, 222, 332 + argc);
	reduced(111, 222, 443 + argc);
	reassigns(554 + argc, 666);
	reassigns(554 + argc, 666);
	return 0;
}
