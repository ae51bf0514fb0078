/* A function whose signature an optimiser changes, since it sees every caller. */
volatile int sink;

__attribute__((noinline)) static int reduced(int unused, int constant, int number)
{
	(void)unused;
	sink = number * constant;
	return sink;
}

int main(int argc, char **argv)
{
	(void)argv;
	reduced(111, 222, 332 + argc);
	reduced(111, 222, 443 + argc);
	return 0;
}
