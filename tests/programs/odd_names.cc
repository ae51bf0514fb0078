/* Names that are expressions too. Each function is called once. */
#include <string>

namespace
{
int hidden(int value)
{
	return value;
}
} // namespace

struct box {
	int value;
	int operator()(int) const
	{
		return value;
	}
	int operator[](int) const
	{
		return value;
	}
	int operator*() const
	{
		return value;
	}
	int operator*=(int) const
	{
		return value;
	}
	int operator,(int) const
	{
		return value;
	}
	int operator|(int) const
	{
		return value;
	}
	int operator||(int) const
	{
		return value;
	}
	int operator/(int) const
	{
		return value;
	}
	operator const char *() const
	{
		return "";
	}
	operator const char **() const
	{
		return nullptr;
	}
	std::string label() const
	{
		return {};
	}
};

int run()
{
	return 0;
}
int run_again()
{
	return 0;
}

int main()
{
	box one = { 0 };
	auto twice = [](int value) { return 2 * value; };

	one.label();
	return one(1) + one[1] + *one + (one *= 1) + one.operator,(1) + (one | 1) + (one || 1) +
									  one / 1 +
									  *static_cast<
										  const char *>(
										  one) +
									  !!static_cast<
										  const char **>(
										  one) +
									  twice(hidden(0)) + run() +
									  run_again();
}
