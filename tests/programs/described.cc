/* With described_part.c: functions whose lines and values each form of DWARF must give. */
#include "keep.h"

enum color {
	RED,
	GREEN
};
enum mood {
	CALM = 3
};

struct pair {
	float low;
	long high;
};

union number {
	int whole;
	KEEP int plus(int more)
	{
		return whole + more;
	}
};

extern "C" int in_c(const char *text, short count);

namespace shapes
{
KEEP long after_pair(pair both, color tint, long last)
{
	return both.high + tint + last;
}
} // namespace shapes

mood feeling;

int main(int count, char **)
{
	number one = { count };

	feeling = CALM;
	return one.plus(count + 1) + shapes::after_pair({ 1, 2 }, GREEN, count + 6) +
	       in_c("hi", 3) - 120;
}
