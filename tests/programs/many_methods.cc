// Instantiates a good deal of the standard library, and the shapes that a mangled name hides.
#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <sstream>
#include <unordered_map>
#include <vector>

#define TRACED __attribute__((noinline))

volatile long sink;

struct large {
	long words[4];
};

namespace shop
{
namespace
{
TRACED void audit(int code)
{
	sink = code;
}
} // namespace

TRACED int in_namespace(int count, const char *name)
{
	sink = (unsigned char)*name;
	return count + 1;
}

void (*keep_audit)(int) = audit;

struct cart {
	long total;

	TRACED explicit cart(long start);
	TRACED int member(int count);
	TRACED int constant(int count, int unused) const;
	TRACED static int without_this(int count, int unused);
	TRACED large hidden_result(long count);
	TRACED static large hidden_without_this(long count);
};

cart::cart(long start) : total(start)
{
}

int cart::member(int count)
{
	return (int)(total += count);
}

int cart::constant(int count, int) const
{
	return (int)total + count;
}

int cart::without_this(int count, int)
{
	return count * 3;
}

large cart::hidden_result(long count)
{
	return { { total, count, 0, 0 } };
}

large cart::hidden_without_this(long count)
{
	return { { count, count, 0, 0 } };
}

struct branch : virtual cart {
	TRACED explicit branch(int number);
};

branch::branch(int number) : cart(number)
{
	sink = number;
}
} // namespace shop

template class std::deque<std::string>;
template class std::map<int, std::string>;
template class std::unordered_map<long, double>;
template class std::vector<bool>;
template class std::basic_string<char16_t>;
template class std::basic_stringbuf<char16_t>;

std::function<bool(int, int)> sort_by_distance(std::vector<int> &numbers, int centre)
{
	auto nearer = [centre](int a, int b) { return abs(a - centre) < abs(b - centre); };

	std::stable_sort(numbers.begin(), numbers.end(), nearer);
	return nearer;
}
