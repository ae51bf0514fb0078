// `this`, hidden result pointers and std::string, with and without debug information.
#include <string>

#define TRACED __attribute__((noinline))

volatile long sink;

struct account {
	long balance;

	TRACED explicit account(long start);
	TRACED int deposit(int amount);
	TRACED std::string describe(int width) const;
	TRACED static int fee(int amount, int unused);
};

account::account(long start) : balance(start)
{
}

int account::deposit(int amount)
{
	return (int)(balance += amount);
}

std::string account::describe(int width) const
{
	std::string text((size_t)(width + balance % 2), '#');

	return text;
}

int account::fee(int amount, int)
{
	return amount / 10;
}

TRACED int greet(const std::string &name, const char *title)
{
	return (int)name.size() + *title;
}

TRACED int ignores_first(int, int number)
{
	return number * 3;
}

int main(int argc, char **)
{
	account savings(99 + argc);

	sink = savings.deposit(19 + argc);
	sink = greet(savings.describe(2 + argc), "Dr");
	sink = account::fee(49 + argc, 0);
	sink = ignores_first(6 + argc, 7 + argc);
	return 0;
}
