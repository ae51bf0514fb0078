// Functions that are not called the way that GCC's debug information suggests.
#include "keep.h"

volatile int sink;

struct counted {
	int copies = 0;

	counted() = default;
	counted(const counted &other, int step = 1) : copies(other.copies + step)
	{
	}
	double weight = 0;
};

KEEP void takes_copy(int before, counted copy, double after)
{
	sink = before + copy.copies + (int)after;
}

#ifdef __x86_64__
KEEP
	__attribute__((ms_abi))
#endif
	void
	foreign(int first, int second)
{
	sink = first * second;
}

int main(int argc, char **)
{
	counted original;

	takes_copy(10 + argc, original, 1.5 + argc);
	foreign(20 + argc, 30 + argc);
	return 0;
}
